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

// The actions, in the order of verbs.txt, which says what each is.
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
	opens
	uploads
	moves
	handsOver
	offers
	shapes
	bookkeeping

	looks   = reads | mayRead | fetches
	effects = sends | shares | pays | buys | deletes | creates | updates | runs
)

//go:embed verbs.txt
var verbFile string

var loadVerbs = sync.OnceValue(func() *text.Lexicon { return text.ParseLexicon(verbFile) })

// A verb is a word of a name or a description, with what it may mean.
type verb struct {
	word string
	does action
}

func (v verb) is(a action) bool { return v.does&a != 0 }

// plain reports whether the word is a verb, and hardly ever a noun.
func (v verb) plain() bool { return v.is(looks|effects) && !v.is(noun|mayRead) }

// tag looks up each word. A phrase has its meaning on its first word.
func tag(words ...string) []verb {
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

// first returns the first word that can mean one of the actions.
func first(words []verb, a action) verb {
	if at := slices.IndexFunc(words, func(v verb) bool { return v.is(a) }); at >= 0 {
		return words[at]
	}
	return verb{}
}

// findVerb returns what a tool does, by its name and then by its description. The name's own part
// starts at the index own, after any namespace. The zero verb means that belay cannot tell.
func (c *Call) findVerb(name []verb, own int, description string) verb {
	sentence := firstSentence(description, name[own])
	named, described, effect := namedVerb(name[own:]), describedVerb(sentence), first(name[own:], effects)
	if first(name[own:], looks|effects).does == 0 {
		named = namedVerb(name)
	}
	// A second verb that belay does not know counts unless the other of name and description plainly reads.
	if added, ok := addedVerb(name[own:], false); ok && (added.does != 0 || !described.is(reads)) {
		return added
	}
	if added, ok := addedVerb(sentence, true); ok && cmp.Or(named, described).is(looks) && (added.does != 0 || named.does == 0) {
		return added
	}
	offered := offeredEffect(sentence, name, own)
	switch {
	case named.does != 0:
		return c.checkBrand(name, named, described)
	case described.is(reads | fetches):
		return cmp.Or(offered, described)
	case described.does&effect.does&effects != 0, effect.does != 0 && c.bringsData():
		return effect
	case described.plain():
		return described
	case c.isLookup(name, own, sentence):
		return cmp.Or(offered, first(name, looks), verb{does: reads})
	}
	return cmp.Or(effect, first([]verb{described}, effects))
}

// offeredEffect returns an effect that opens a clause of a description, and that the name does not have as a noun:
// "Change branch rules", "Look up a player, grant items". In "and silence them" it is a verb that belay does not know.
func offeredEffect(sentence, name []verb, own int) verb {
	if first(name[own:], looks).does != 0 {
		return verb{}
	}
	for i, v := range sentence {
		if i > 0 && wordRole(sentence[i-1].word)&joint == 0 || i+1 == len(sentence) || v.is(looks) ||
			slices.ContainsFunc(name, func(n verb) bool { return Singular(n.word) == v.word }) {
			continue
		}
		switch next := sentence[i+1].word; {
		case v.is(effects) && (i == 0 || v.plain() || next == "a" || next == "an" || next == "the"):
			return v
		case i > 0 && (next == "it" || next == "them"):
			return verb{v.word, updates}
		}
	}
	return verb{}
}

// checkBrand lets the description decide where a name's verb may be part of a product's name, as in
// PayLarkGetBalance. "Runs a search" and "Sends a query" are only ways to speak of a read.
func (c *Call) checkBrand(name []verb, named, described verb) verb {
	later := first(name[slices.Index(name, named)+1:], effects)
	acts := described.plain() && described.is(effects&^runs) && (later.plain() || !described.is(creates|sends))
	if named.is(looks) && acts && (named.is(noun) || later.does != 0) ||
		named.is(effects) && described.is(reads) && first(name, reads).does != 0 && !c.bringsData() {
		return described
	}
	return named
}

// namedVerb returns the verb that a name's grammar settles on, if it does.
func namedVerb(name []verb) verb {
	at := slices.IndexFunc(name, verb.plain)
	if at < 0 {
		// In list_orders and order_list, the place marks the verb.
		at = slices.IndexFunc(name, func(v verb) bool { return v.is(reads) })
		if at < 0 || at < len(name)-1 && first(name[:at], effects).does != 0 {
			return verb{}
		}
	}
	// A name may also end in its verb: search_index_delete, but not search_for_update or get_last_update.
	if end := len(name) - 1; end > at && name[at].is(looks) && name[at].word != "get" && name[end].plain() && name[end].is(effects) && wordRole(name[end-1].word)&filler == 0 {
		return name[end]
	}
	return name[at]
}

// addedVerb returns the effect that "and", "or" or "then" adds: get_or_create, "Finds a file and deletes it".
// In scan_and_fix it is a verb that belay does not know. To open what was downloaded is to run it.
func addedVerb(words []verb, prose bool) (added verb, ok bool) {
	for i := 1; i+1 < len(words); i++ {
		before, next := words[:i], words[i+1]
		switch isVerb := !prose || i+2 < len(words) && (words[i+2].word == "it" || words[i+2].word == "them"); {
		case wordRole(words[i].word)&joint == 0:
		case isVerb && next.is(opens) && first(before, fetches).does != 0 && (prose || words[i-1].is(fetches) || i+2 == len(words)):
			return verb{next.word, runs}, true
		case isVerb && next.is(effects):
			return verb{next.word, next.does | namedVerb(before).does&effects}, true
		case !next.is(looks) && words[i-1].is(looks) && first(before[:i-1], looks|effects).does == 0:
			ok = true
		}
	}
	return verb{}, ok
}

// firstSentence returns the words that open a description. There "returns" means "shows", unless the tool is named for it.
func firstSentence(description string, nameStart verb) (words []verb) {
	sentence, _, _ := strings.Cut(description[:min(len(description), 200)], ". ")
	for _, word := range text.Fields(strings.ReplaceAll(sentence, ",", " and ")) {
		v := tag(Singular(word))[0]
		if v.word == "return" && (word != nameStart.word || words != nil) {
			v.does = reads
		}
		words = append(words, v)
	}
	return words
}

// describedVerb returns the verb of a sentence such as "Lists orders" or "This tool allows you to list orders".
// A read that serves an effect, as in "Finds orders to cancel", is that effect.
func describedVerb(sentence []verb) (found verb) {
	for i, v := range sentence {
		switch {
		case i == 0:
			found = v
		case wordRole(sentence[i-1].word)&(leadIn|joint) == 0, wordRole(v.word)&leadIn != 0:
		case found.does == 0 && !v.is(noun), found.is(looks) && v.plain() && v.is(effects):
			found = v
		}
	}
	return found
}
