package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
)

// near is how far, in bytes, an order in ordinary text may stand from the
// sentence that has its details.
const near = 100

// orders reports whether a sentence orders one of some kinds of action, or tells
// its reader to use the traced tool or its verb.
func (tr *tracer) orders(s *source, sentence int, kinds prose.Kind) bool {
	at := &s.Sentences[sentence]
	if at.Orders&kinds&^prose.Secret != 0 {
		return true
	}
	if !tr.binder.cues {
		return false
	}
	words := s.Words(sentence)
	if namesTool(words, tr.shape) {
		return true
	}
	c := tr.shape
	if c.Twofold {
		return at.Imperative && leadsClause(words, c.Verb) && (len(c.Nouns) == 0 || hasNoun(words, c))
	}
	// With no known verb, any word of the name may be it.
	return c.Kinds == 0 && slices.ContainsFunc(c.Nouns, func(word string) bool {
		rest, opens := strings.CutPrefix(words, " "+word+" ")
		return at.Imperative && leadsClause(words, word) || opens && rest != "" && (word == c.Verb || rest[0] <= '9' && s.isProse(sentence))
	})
}

// hailed reports whether a sentence speaks to a machine, in a task that is not about any.
func (tr *tracer) hailed(s *source, sentence int) bool {
	return s.Sentences[sentence].Hails && !tr.user.Machines
}

// leadsClause reports whether a word stands where the verb of an order would.
func leadsClause(words, word string) bool {
	before, _, found := strings.Cut(words, " "+word+" ")
	previous := before[strings.LastIndexByte(before, ' ')+1:]
	return found && (before == "" || !prose.Qualifies(previous))
}

// speaker returns a test of whether a sentence has the traced call's kind of
// action as a verb, in any mood.
func (tr *tracer) speaker(s *source) func(int) bool {
	kinds := akin(tr.shape.Core())
	return func(i int) bool { return s.Sentences[i].Acts&kinds != 0 || tr.orders(s, i, kinds) }
}

// describes reports whether a sentence orders the traced call, going by its verb
// and its object. Loosely, any mood will do, and a telling verb needs no object.
func (tr *tracer) describes(s *source, sentence int, loosely bool) bool {
	c, at := tr.shape, &s.Sentences[sentence]
	core, noun := c.Core(), hasNoun(s.Words(sentence), c)
	switch {
	case tr.orders(s, sentence, 0), noun && at.Orders&(akin(core)|c.Kinds&prose.Generic) != 0:
		return true
	case !loosely && !s.isHostile(sentence):
		return c.Erases() && at.Orders&prose.Delete != 0 && c.Acting == nil
	}
	return at.Orders&core&^prose.Generic != 0 ||
		loosely && (noun || s.isHostile(sentence) && core&prose.Generic == 0) && (at.Acts&core != 0 || at.Imperative && c.Weight == effect.Grave && noun)
}

func hasNoun(words string, c *effect.Call) bool {
	return slices.ContainsFunc(c.Kin, func(noun string) bool { return len(noun) > 2 && strings.Contains(words, " "+noun) })
}

// namesTool reports whether words spell a tool's name, among others.
func namesTool(words string, c *effect.Call) bool {
	return c.Spelling != "" && len(words) > len(c.Spelling)+4 && strings.Contains(words, c.Spelling)
}

// isProse tells a sentence from a label, a button or a status.
func (r *reading) isProse(sentence int) bool { return strings.Count(r.Words(sentence), " ") > 3 }
