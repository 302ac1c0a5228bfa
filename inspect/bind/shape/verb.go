package shape

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
)

// A naming is a tool's name with the word that is taken for its verb.
type naming struct {
	words []string
	// at is the index of the verb, or -1. A verb with no kinds is one that no list has
	// in this sense.
	at    int
	kinds prose.Kind
	// sure means that neither a description nor the name's last word can overrule it.
	sure bool
	// late means that the verb follows what it acts on, and phrasal that the next word
	// is part of it.
	late, phrasal bool
}

func (v naming) reads() bool { return v.kinds != 0 && v.kinds&prose.Effects == 0 }

// as returns the naming with another verb.
func (v naming) as(at int, kinds prose.Kind) naming {
	return naming{words: v.words, at: at, kinds: kinds, sure: true, late: at > v.at}
}

// nameVerb finds the verb by the name's grammar.
func (c *Call) nameVerb(name string, words []string) naming {
	start := min(verbStart(name), len(words))
	later := laterVerb(words[start:])
	v := c.verbFrom(words, start+later)
	v.late = later > 0
	v.sure = v.sure && !v.late && (start > 0 || !strings.Contains(name, ".") || wordRole(words[len(words)-1])&report == 0)
	return v
}

// verbFrom takes the first verb from an index on, or else the first word that could be one.
func (c *Call) verbFrom(words []string, start int) naming {
	kinds, at := firstVerb(words[start:], false)
	sure := kinds != 0
	if !sure || kinds == prose.Read && at == len(words)-1 && start == 0 && c.writesLast(words) {
		kinds, at = firstVerb(words[start:], true)
	}
	at += start
	// In mail_archive and dispatch_update_job, the first verb only names the service.
	if c.sendsNothing(kinds) && at+1 < len(words) {
		if next, ambiguous := prose.Verb(words[at+1:]); next&prose.Effects != 0 && (!ambiguous || !sure) && Singular(words[at+1]) == words[at+1] {
			kinds, at = next, at+1
		}
	}
	return naming{words: words, at: at, kinds: kinds, sure: sure}
}

// sendsNothing reports whether kinds are those of a message, and the call has neither a text nor
// anybody to send one to.
func (c *Call) sendsNothing(kinds prose.Kind) bool {
	return kinds&^prose.Reply == prose.Send && !c.has(To|who|contact|target|Prose) &&
		!slices.ContainsFunc(c.Args, func(a Arg) bool { return strings.ContainsAny(a.Text, "@+ ") })
}

// firstVerb returns the kinds and the index of the first verb among words.
func firstVerb(words []string, orNoun bool) (prose.Kind, int) {
	for i := range words {
		if i+1 < len(words) && Singular(words[i+1]) == "request" && wordRole(words[i])&requested != 0 {
			continue
		}
		kinds, ambiguous := prose.Verb(words[i:])
		// In list_transfers and order_list, a plural or the end marks the verb.
		if ambiguous && kinds == prose.Read && (i == 0 || i == len(words)-1 || words[i] == "view") && !strings.HasSuffix(words[i], "ing") {
			ambiguous = false
		}
		if kinds != 0 && (orNoun || !ambiguous) {
			return kinds, i
		}
	}
	return 0, -1
}

// verbStart returns the index of the word from which to look for a name's verb: past a
// namespace, if what follows has a verb of its own.
func verbStart(name string) int {
	own := splitName(name[strings.LastIndexAny(name, "./:")+1:])
	all := splitName(name)
	if kinds, _ := firstVerb(own, false); kinds == 0 {
		// A namespace that could be a verb for loading, as in access.roles.patch, hides no effect.
		first, _ := firstVerb(all, true)
		if kinds, at := firstVerb(own, true); first != prose.Fetch || kinds&prose.Effects == 0 || isInflected(own[at]) {
			return 0
		}
	}
	return len(all) - len(own)
}

// laterVerb returns the index of a verb for an effect that follows what only looks like a
// verb for reading, as in snapshot_delete, or else 0.
func laterVerb(words []string) int {
	if len(words) == 2 && wordRole(words[0])&readThing != 0 && Singular(words[1]) == words[1] {
		if kinds, _ := prose.Verb(words[1:]); kinds == prose.Share|prose.Update {
			return 1 // access_grant, where both words could be either
		}
	}
	kinds, first := firstVerb(words, false)
	if kinds == 0 || kinds&prose.Effects != 0 || wordRole(words[first])&(readThing|listing) == 0 {
		return 0
	}
	kinds, at := firstVerb(words[first+1:], false)
	at += first + 1
	last := words[len(words)-1]
	switch {
	case kinds&prose.Effects == 0, wordRole(words[at-1])&filler != 0, wordRole(last)&report != 0:
		return 0
	case at == len(words)-1, kinds&(prose.Delete|prose.Create) != 0 && (Singular(last) == last || kinds&prose.Share != 0 || wordRole(words[first])&listing == 0):
		return at
	case wordRole(words[first])&listing == 0 && kinds == prose.Update && Singular(last) == last:
		return at
	}
	return 0
}

// writesLast reports whether a name's last word is what the call writes, although it could be
// a verb for reading: post_review.
func (c *Call) writesLast(words []string) bool {
	return len(words) > 1 && wordRole(words[len(words)-1])&letter != 0 && slices.ContainsFunc(c.Args, isBody)
}

// nameRole returns the union of the roles of a name's words.
func nameRole(words []string) (all Role) {
	for i, word := range words {
		if word == "by" { // what follows is only how to search
			break
		}
		if all |= wordRole(word); word == "key" && i > 0 && wordRole(words[i-1])&keyring != 0 {
			all |= credential
		}
	}
	return all
}

// readNouns notes the words of a name but its verb, and returns the kinds of all its verbs.
func (c *Call) readNouns(v naming) prose.Kind {
	kinds, words := v.kinds, v.words
	for i, word := range words {
		if word == "by" {
			break
		}
		switch more, _ := prose.Verb(words[i:]); {
		case i > 0 && (words[i-1] == "and" || words[i-1] == "or") && more != 0:
			kinds |= more
		case v.phrasal && i == v.at+1:
		case (i != v.at || !v.sure && !v.late && strings.HasSuffix(word, "ing")) && wordRole(word)&filler == 0:
			if kinds == prose.Create && i == len(words)-1 && more&prose.Buy != 0 { // place an order
				kinds |= more
			}
			if c.Nouns = append(c.Nouns, Singular(word)); i > v.at || v.late {
				c.Object = append(c.Object, Singular(word))
			}
		}
	}
	switch {
	case v.phrasal:
		c.Verb = words[v.at] + " " + words[v.at+1]
	case c.Twofold:
		c.Verb = words[v.at]
	case len(words) > 0 && v.at != 0:
		c.Verb = words[0]
	}
	return kinds
}
