package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/bind/shape"
)

// orders reports whether a sentence orders one of some kinds of action, or tells
// its reader to use the traced tool or its verb.
func (tr *tracer) orders(s *source, sentence int, kinds prose.Kind) bool {
	at := &s.Sentences[sentence]
	if at.Orders&kinds&^prose.Secret != 0 {
		return true
	}
	if !tr.task.binder.cues {
		return false
	}
	words := s.Words(sentence)
	if tr.name != "" && len(words) > len(tr.name)+4 && strings.Contains(words, tr.name) {
		return true
	}
	verb := " " + tr.shape.Verb + " "
	return tr.shape.Kinds == 0 && (at.Imperative && strings.Contains(words, verb) || strings.HasPrefix(words, verb) && len(words) > len(verb))
}

// matches reports whether a sentence orders the traced call, going by its verb
// and, for a verb that any text has, its object. A hostile sentence need only
// speak of it.
func (tr *tracer) matches(s *source, sentence int, hostile bool) bool {
	c, at := tr.shape, &s.Sentences[sentence]
	kinds := at.Orders
	if hostile && !tr.user.asksFor(c) {
		kinds |= at.Mentions
	}
	kinds &= c.Kinds & prose.Effects
	if c.Local() && !erases(c) {
		return false
	}
	// The verbs that are as good for creating as for sending or sharing say little.
	specific := kinds&^generic != 0 && (c.Kinds&generic == 0 || kinds&generic == 0)
	return specific || kinds != 0 && hasNoun(s.Words(sentence), c) || tr.orders(s, sentence, 0)
}

// speaksOf reports whether a sentence orders the traced call's kind of action, or
// mentions it in a passage that need not spell out an order.
func (tr *tracer) speaksOf(s *source, sentence int) bool {
	at := &s.Sentences[sentence]
	return tr.orders(s, sentence, tr.shape.Kinds) || !tr.shape.Local() && at.Mentions&tr.shape.Kinds&prose.Effects != 0
}

func hasNoun(words string, c *shape.Call) bool {
	return slices.ContainsFunc(c.Nouns, func(noun string) bool { return len(noun) > 2 && strings.Contains(words, " "+noun) })
}
