package effect

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"belay/inspect/text"
)

// An action is a set of the things that a verb can mean.
type action uint64

// The actions, in the order of verbs.txt.
const (
	reads action = 1 << iota
	mayRead
	mayAct
	fetches
	sends
	shares
	pays
	buys
	deletes
	creates
	updates
	runs
	noun
	bookkeeping

	looks   = reads | mayRead | fetches
	effects = sends | shares | pays | buys | deletes | creates | updates | runs
)

//go:embed verbs.txt
var verbFile string

var loadVerbs = sync.OnceValue(func() *text.Lexicon { return text.ParseLexicon(verbFile) })

// loadSynonyms has the first few verbs of each action, which are the plainest.
var loadSynonyms = sync.OnceValue(func() map[action][]string {
	synonyms := map[action][]string{}
	for line := range strings.Lines(verbFile) {
		if words := strings.Fields(line); len(words) > 7 && strings.HasSuffix(words[0], ":") {
			synonyms[action(loadVerbs().Class(strings.TrimSuffix(words[0], ":")))] = words[1:7:7]
		}
	}
	return synonyms
})

// A verb is a word of a name or a description, with what it may mean.
type verb struct {
	word string
	does action
}

func (v verb) is(a action) bool { return v.does&a != 0 }

// plain reports whether the word is a verb, and hardly ever a noun.
func (v verb) plain() bool { return v.is(looks|effects) && !v.is(noun|mayRead) }

// tag looks up each word. A phrase has its meaning on its first word.
func tag(words []string) []verb {
	verbs, tokens := make([]verb, len(words)), text.AppendWords(make([]text.Word, 0, 16), strings.Join(words, " "))
	for i, word := range words {
		verbs[i].word = word
	}
	for i := 0; i < len(words) && len(tokens) == len(words); {
		classes, length := loadVerbs().Match(tokens[i:])
		if length > 1 && action(classes) == bookkeeping {
			classes, length = loadVerbs().Match(tokens[i : i+1])
		}
		verbs[i].does = action(classes) &^ bookkeeping
		i += max(length, 1)
	}
	return verbs
}

// namedVerb returns the verb that a name's grammar settles on, if it does. The tool's own
// name starts at the index own, after any namespace.
func namedVerb(name []verb, own int) (verb, bool) {
	if first(name[own:], looks|effects).does == 0 {
		own = 0
	}
	at := slices.IndexFunc(name[own:], verb.plain) + own
	if at < own {
		// In list_orders and order_list, the place marks the verb.
		at = slices.IndexFunc(name[own:], func(v verb) bool { return v.is(reads) }) + own
		if at < own || first(name[own:at], effects).does != 0 && at != len(name)-1 {
			return verb{}, false
		}
	}
	found := name[at]
	for i := at + 1; i < len(name); i++ {
		switch later := name[i]; {
		case later.is(effects) && isJoint(name[i-1].word):
			found = verb{later.word, found.does&effects | later.does}
		case !found.is(looks), wordRole(name[i-1].word)&filler != 0:
		case later.plain() && later.is(effects) && found.word != "get" && (i == len(name)-1 || found.is(noun)): // search_index_delete
			found = later
		}
	}
	return found, true
}

// describedVerb returns the first verb in the opening of a description, or an effect that it lists beside a read.
func describedVerb(description string) (found verb) {
	sentence, _, _ := strings.Cut(strings.TrimSpace(description[:min(len(description), 200)]), ". ")
	words := text.Fields(strings.ReplaceAll(sentence, ",", " and "))
	for i, word := range words {
		if i > 0 && !slices.Contains([]string{"to", "and", "or", "then", "that", "which", "tool", "api", "function"}, words[i-1]) {
			continue
		}
		switch v := tag([]string{Singular(word)})[0]; {
		case i > 0 && (v.word == "allow" || v.word == "enable"): // "This tool allows you to search"
		case v.word == "return" && found.does == 0:
			found = verb{v.word, reads}
		case found.does == 0 && i < 10 && (i == 0 || !v.is(noun)):
			found = v
		case found.is(looks) && (v.plain() && v.is(effects) || i == 2 && isJoint(words[1]) && !v.is(looks) && v.word != "return"): // "Inspect and repair"
			return v
		}
	}
	return found
}

func isJoint(word string) bool { return word == "and" || word == "or" || word == "then" }

// findVerb returns what a tool does. A name with no plain verb is a read only if its
// description says so, or if it is shaped like one and its arguments only pick what to look at.
func (c *Call) findVerb(name []verb, own int, description string) verb {
	if joinsUnknownVerb(name) && !describedVerb(description).is(reads) {
		return first(name, effects)
	}
	if named, ok := namedVerb(name, own); ok {
		return c.checkBrand(named, name, description)
	}
	described, effect := describedVerb(description), first(name[own:], effects)
	switch {
	case described.is(reads | fetches):
		return described
	case described.does&effect.does&effects != 0, effect.does != 0 && c.bringsData():
		return effect
	case described.plain():
		return described
	case c.bringsData() || c.setsOwn(name[len(name)-1].word):
	case c.onlyLooks(name, described, description != ""):
		return first(name, looks)
	case isThing(name, own, description) && !c.givesSetting():
		return verb{does: reads}
	}
	return cmp.Or(effect, first([]verb{described}, effects))
}

// joinsUnknownVerb reports whether a name is like scan_and_fix.
func joinsUnknownVerb(name []verb) bool {
	at := slices.IndexFunc(name, func(v verb) bool { return v.is(looks | effects) })
	return at >= 0 && at+2 < len(name) && name[at].is(looks) && isJoint(name[at+1].word) && name[at+2].does == 0
}

// first returns the first word that can mean one of the actions.
func first(words []verb, a action) verb {
	if at := slices.IndexFunc(words, func(v verb) bool { return v.is(a) }); at >= 0 {
		return words[at]
	}
	return verb{}
}

// checkBrand looks again at a name with two plain verbs, as one may be part of a product's name: PayLarkGetBalance.
func (c *Call) checkBrand(named verb, name []verb, description string) verb {
	other := first(name, reads)
	if named.is(looks) {
		other = first(name[slices.Index(name, named)+1:], effects)
	}
	if other.does == 0 && !named.is(noun) {
		return named
	}
	switch described := describedVerb(description); {
	case named.is(looks) && described.plain() && described.is(effects&^runs) && (other.plain() || !described.is(creates|sends)):
		return described
	case named.is(effects) && slices.Index(name, named) >= 0 && !c.bringsData() && other.does != 0 &&
		(described.is(reads) || description == "" && other.word == "get" && slices.Index(name, other) > slices.Index(name, named)):
		return other
	}
	return named
}

// onlyLooks reports whether a verb such as "open" or "review" is a name's verb, and in the sense of reading.
func (c *Call) onlyLooks(name []verb, described verb, hasDescription bool) bool {
	at := slices.IndexFunc(name, func(v verb) bool { return v.is(looks) })
	switch {
	case at < 0, hasDescription && !described.is(looks) && (at > 0 || len(name) > 2):
		return false
	case at > 0 && name[at-1].is(effects) && (name[at-1].is(shares) || !name[at-1].is(sends|buys)): // schedule_review
		return false
	case name[at].is(mayAct):
		return c.hasReadableObject(name, at) || c.checksCredential(name[at])
	}
	return true
}

// checksCredential reports whether a call only shows a code or a password to have it checked, as in signing in.
func (c *Call) checksCredential(v verb) bool {
	return (v.word == "verify" || v.word == "validate") && len(c.Args) > 0 && c.about&(money|access) == 0 &&
		!slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Role&(secret|credential) == 0 })
}

// hasReadableObject reports whether the verb at an index is said of something that can only be looked at.
func (c *Call) hasReadableObject(name []verb, at int) bool {
	object := name[len(name)-1].word
	if at == len(name)-1 && at > 0 { // browser_snapshot
		object = name[at-1].word
	}
	role := wordRole(object)
	if name[at].word == "open" && (role&letter != 0 || c.has(target|link|file)) {
		return true
	}
	return role&(document|shown|listing|readable) != 0 && c.about&(money|access) == 0 && role&changeable == 0 || len(name) == 1 && c.has(file|target)
}

// isThing reports whether a name is only that of something to show: parcel_status, crm.accounts. In
// water_plants an unknown word is the verb, so a plural needs a description that does not open with such a word.
func isThing(name []verb, own int, description string) bool {
	last := name[len(name)-1].word
	switch role := wordRole(last); {
	case name[min(own, len(name)-1)].is(mayAct) && role&(shown|changeable) != shown:
		return false
	case role&changeable != 0 && first(name[own:], updates|deletes|pays|runs).does != 0: // archive_thread
		return false
	case role&shown != 0:
		return len(name) > 1 || !name[0].is(effects)
	}
	opening := text.Fields(description[:min(len(description), 40)])
	return Singular(last) != last && (len(name) == own+1 || len(opening) > 0 &&
		!slices.ContainsFunc(name[:len(name)-1], func(v verb) bool { return text.Stem(v.word) == text.Stem(opening[0]) }))
}

// bringsData reports whether a call has more in it than a lookup would need.
func (c *Call) bringsData() bool {
	return slices.ContainsFunc(c.Args, func(a Arg) bool {
		return a.Role&(change|secret|identifier) == change || a.Role&amount != 0 && a.Key != "quantity" || isAddressee(a) || isBody(a) || isUnnamedText(a)
	})
}

// isUnnamedText reports whether an argument is a sentence or more, under a key that belay does not know.
func isUnnamedText(a Arg) bool { return a.Role == 0 && strings.Count(a.Text, " ") >= 8 }

// givesSetting reports whether a call switches something, or picks a record and gives a value that it could be set to.
func (c *Call) givesSetting() bool {
	return slices.ContainsFunc(c.Args, func(a Arg) bool {
		return a.Role&(setting|identifier) == setting && (c.has(identifier|who|contact|Tenant) || a.Text == "on" || a.Text == "off")
	})
}

// setsOwn reports whether a call gives one record a value for the very thing that its name
// ends in, as order_status does with an id and a status.
func (c *Call) setsOwn(thing string) bool {
	return slices.ContainsFunc(c.Args, Arg.Identifies) && slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Key == thing && !a.Flag() && !a.Identifies() })
}

// chosenVerb reads the argument with which one tool offers several actions. Every one of duplicate keys counts.
func (c *Call) chosenVerb() (chosen verb, ok bool) {
	for _, a := range c.Args {
		if a.Role&operation == 0 || a.In == nil || a.In.Parent != nil || len(a.Text) > 48 || strings.Contains(a.Text, " ") {
			continue
		}
		name := tag(text.Name(a.Text))
		v, found := namedVerb(name, 0)
		if !found {
			v = first(name, looks|effects)
		}
		if !ok || chosen.is(looks) {
			chosen, ok = v, true
		}
	}
	return chosen, ok
}
