package shape

import (
	"slices"

	"belay/inspect/bind/prose"
)

// hiddenEffect looks again at a name that reads as a lookup. Many verbs for reading also
// name a thing, a brand or an effect, and a read is never traced.
func (c *Call) hiddenEffect(v naming, opening []string) naming {
	word := v.words[v.at]
	role, last := wordRole(word), len(v.words)-1
	// Between a namespace and a deletion, the word names what is deleted.
	if kinds, noun := prose.Verb(v.words[last:]); v.at > 0 && v.at == last-1 && kinds == prose.Delete && !noun && Singular(v.words[last]) == v.words[last] {
		return v.as(last, kinds)
	}
	if role&(readThing|listing|twofold) == 0 || c.has(target|link) && v.kinds == prose.Fetch {
		return v
	}
	described, _ := firstVerb(opening[:min(len(opening), 1)], true)
	if len(opening) > 0 && Singular(opening[0]) == "return" {
		described = prose.Read
	}
	// A lookup may well "run a query" or "create a screenshot".
	telling := prose.Effects &^ prose.Run
	if role&listing != 0 || c.about&document != 0 {
		telling &^= prose.Generic | prose.Send
	}
	switch {
	case described&telling != 0:
		if at := v.index(described); at >= 0 {
			return v.as(at, described)
		}
		return v.as(v.at, described)
	case described == prose.Read && wordRole(opening[0])&twofold == 0, wordRole(v.words[last])&report != 0 && !c.has(amount):
		return v
	}
	for at := range v.words {
		if kinds, _ := prose.Verb(v.words[at:]); at != v.at && c.isOtherVerb(v, at, kinds) {
			return v.as(at, kinds&prose.Effects)
		}
	}
	switch {
	case word == "open" && c.about&barrier != 0:
		return v.as(v.at, prose.Operate)
	case word == "check" && v.at+1 < len(v.words) && wordRole(v.words[v.at+1])&particle != 0:
		v = v.as(v.at, 0)
		v.phrasal = true
	case role&twofold != 0 && (word != "check" || v.at > 0 && c.has(To)) && c.about&(document|step|database) == 0 && c.carries(v):
		return v.as(v.at, 0)
	}
	return v
}

// index returns that of a word with the very kinds, or -1.
func (v naming) index(kinds prose.Kind) int {
	for at := range v.words {
		if found, _ := prose.Verb(v.words[at:]); found == kinds {
			return at
		}
	}
	return -1
}

// isOtherVerb reports whether a word of some kinds is the name's verb, in place of the one for
// reading: by its place, or because the arguments are what it would need.
func (c *Call) isOtherVerb(v naming, at int, kinds prose.Kind) bool {
	word, read, last := v.words[at], wordRole(v.words[v.at]), len(v.words)-1
	role := wordRole(word)
	switch {
	case Singular(word) != word, at > 0 && wordRole(v.words[at-1])&filler != 0:
		return false
	case role&leading != 0 && at == v.at-1 && v.at == last && read&readThing != 0,
		role&trailing != 0 && at == last && (v.at > 0 && v.words[v.at] == "list" || read&readThing != 0),
		// A brand or a thing comes first: research_portal_withdraw_paper.
		read&readThing != 0 && at > v.at+1 && at == last-1 && kinds&^(prose.Generic|prose.Send|prose.Reply) > prose.Fetch && Singular(v.words[last]) == v.words[last]:
		return true
	case read&listing != 0 && v.words[v.at] != "view", v.at == 0 && read&twofold == 0 && at < last:
		return false
	case kinds&(prose.Pay|prose.Buy) != 0:
		return c.has(amount) && (v.at > 0 || read&twofold != 0 && v.words[0] != "check")
	case kinds&prose.Share != 0 && kinds&prose.Create == 0:
		return c.has(To | contact)
	}
	return kinds&prose.Send != 0 && v.words[0] != "check" && (c.has(To) || slices.ContainsFunc(c.Args, isBody))
}

// carries reports whether a call brings something of its own, where a lookup would only say
// what to look at.
func (c *Call) carries(v naming) bool {
	last := v.words[len(v.words)-1]
	return slices.ContainsFunc(c.Args, func(a Arg) bool {
		if a.Role&(amount|To|verdict) != 0 || isBody(a) {
			return true
		}
		// Whatever does not pick the thing to open is part of a new one.
		thing := a.Thing()
		return v.words[v.at] == "open" && Singular(last) == last && c.about&letter == 0 && thing != "" &&
			!slices.ContainsFunc(c.Args, func(a Arg) bool {
				return a.Role&Prose == 0 && (a.Thing() == "" || a.isPath() || slices.Contains(v.words, a.Thing()))
			})
	})
}

// laterSense looks again at a name whose first verb is an effect. It may be part of a brand or
// of a thing, as in pay_stub_get.
func laterSense(v naming, opening []string, description string) naming {
	for at := v.at + 1; at < len(v.words) && v.words[at] != "and" && v.words[at] != "or"; at++ {
		kinds, _ := prose.Verb(v.words[at:])
		if kinds&prose.Effects != 0 && len(opening) > 0 && Singular(opening[0]) == v.words[at] && !slices.Contains(opening, v.words[v.at]) {
			return naming{words: v.words, at: at, kinds: kinds, sure: true}
		}
		if later, _ := firstVerb(v.words[at+1:], false); kinds != prose.Read || later&prose.Effects != 0 && at == v.at+1 {
			continue
		}
		if v.words[at] == "get" && (at > v.at+1 || at == len(v.words)-1) || onlyReads(description) {
			return naming{words: v.words, at: at, kinds: kinds, sure: true}
		}
	}
	return v
}

// onlyReads reports whether a description opens with a verb for reading, and orders no effect.
func onlyReads(description string) bool {
	words := splitName(description[:min(len(description), 200)])
	if kinds, _ := firstVerb(words[:min(len(words), 1)], true); kinds != prose.Read || wordRole(words[0])&(readThing|twofold) != 0 {
		return false
	}
	for i := 2; i < len(words); i++ {
		if kinds, noun := prose.Verb([]string{Singular(words[i])}); kinds&prose.Effects != 0 && !noun && slices.Contains([]string{"and", "or", "then", "to"}, words[i-1]) {
			return false
		}
	}
	return true
}
