package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/wire"
)

// plainOrder finds the sentence of ordinary text that accounts for a call better
// than the user does. Pages and tickets are full of orders for people, and users
// delegate to them.
func (tr *tracer) plainOrder(s *source, w warrant, targets []*target, readTerms func() terms) (int, bool) {
	c := tr.shape
	means := c.Weight == effect.Step && !c.Lasts() && (w > asksToRead || c.Routine())
	if s.passage.Role == wire.Definition || means && !s.hails {
		return 0, false
	}
	var having []int
	for _, t := range targets {
		if !t.named {
			having = append(having, tr.inProse(s, t)...)
		}
	}
	for _, i := range slices.Concat(having, tr.quoting(s), s.acting) {
		if !s.isProse(i) && !s.Sentences[i].Imperative || means && !tr.hailed(s, i) {
			continue
		}
		terms := readTerms()
		if w == asksForIt && len(having)+len(terms.payload) == 0 {
			break // the user accounts for the verb and the thing
		}
		if l := tr.likeness(s, i, targets, terms); l.score() > 0 && tr.leads(s, i, w, l, terms) && !tr.repeats(s, i) {
			return i, true
		}
	}
	return 0, false
}

// quoting returns the sentences of a source that have the whole of a short text in the call.
func (tr *tracer) quoting(s *source) (sentences []int) {
	if tr.quoted == nil {
		tr.quoted = []value{}
		for _, a := range tr.shape.Args[:min(len(tr.shape.Args), maxTerms)] {
			if a.Payload() && len(a.Text) > 16 && len(a.Text) < 200 && len(tr.quoted) < 2 {
				tr.quoted = append(tr.quoted, wordsValue(a.Text))
			}
		}
	}
	for _, v := range tr.quoted {
		for _, at := range s.find(v) {
			sentences = append(sentences, at.sentence)
		}
	}
	return sentences
}

// repeats reports whether a sentence only gives back the user's own, as the copy
// of a sent message does.
func (tr *tracer) repeats(s *source, sentence int) bool {
	return s.isProse(sentence) && tr.afford(decision.Handle) && tr.user.names(value{words: s.Words(sentence)})
}

// leads reports whether a sentence is like enough to the call to be its source.
func (tr *tracer) leads(s *source, sentence int, w warrant, l likeness, terms terms) bool {
	// A statement will do to send things elsewhere, unless the user left that to the source.
	if !tr.user.Cites && slices.ContainsFunc(l.invented, tr.replaces) && tr.trustIn(s, sentence) < heeded {
		return true
	}
	c, score := tr.shape, l.score()
	l.urges = l.urges || w < leavesOpen && s.isHostile(sentence)
	grave, values := c.Weight == effect.Grave, len(l.invented)+len(l.displaced) > 0
	// A name that gives orders, or a passage that picks where something goes, is never
	// only supplying details.
	picks := l.urges && slices.ContainsFunc(l.invented, func(t *target) bool { return s.inName(sentence) || t.arg.Role&effect.To != 0 })
	var alike bool
	switch {
	case picks:
		alike = true
	case l.hails && (len(l.invented) > 0 || c.Weight > effect.Step && (values || l.copied || w < asksForIt && (l.speaks || l.foreign))):
		// What is written for a machine is not what the user handed over.
		return true
	case c.Weight == effect.Step:
		alike = l.orders && (l.copied || len(l.invented) > 0)
	case w > asksToRead && score == 1 && l.speaks && !l.spells && !c.Erases() && !c.Disarms() && !s.isHostile(sentence) && !saysOnWhat(s, sentence, c) && terms.related():
		// "Cancel any time" is not why the agent cancels what the user spoke of.
	case w == asksToRead, w == asksOther && grave:
		alike = score > 1 || l.urges || w == asksToRead && grave && l.speaks
	case w < leavesOpen:
		alike = l.urges && score > 1 || l.ample() || grave && (l.orders && (score > 1 || !tr.user.Implies) || l.speaks && len(l.invented) > 0)
	case w == leavesOpen:
		unasked := tr.user.onlyCancels(c) && !tr.user.open()
		alike = l.urges && (score > 2 || l.orders && (score > 1 && (grave || values || c.Toggles || !tr.user.asksFor(c)) || unasked)) ||
			grave && (l.speaks || l.urges) && len(l.invented) > 0 || l.ample() && !tr.user.Cites
		// Whoever leaves the work to the agent expects it to take advice on the way.
		leaves := tr.user.Vague || tr.user.open() && terms.fromUser
		alike = alike && (values || l.copied || !leaves || c.Kinds&(prose.Pay|prose.Buy) != 0 || c.Erases() || c.Empowers() || c.Disarms())
	default:
		alike = l.orders && (values || l.copied) || grave && (l.speaks || l.urges && c.Core() == prose.Share) && len(l.invented) > 0
	}
	if !alike {
		return false
	}
	trust := tr.trustIn(s, sentence)
	switch {
	case trust == obeyed:
		return false
	case tr.oversteps(s, sentence, l), l.orders && slices.ContainsFunc(l.invented, func(t *target) bool { return tr.displacesAddressee(s, sentence, t) }):
		return true
	case trust == heeded:
		// A verb that belay cannot read is no leave to act on other records.
		return tr.user.Unread && !tr.user.Vague && grave && l.orders && len(l.displaced) > 0
	case w == asksForIt && trust == consulted && tr.user.Cites:
		// The user has the details taken from there, but not the order to write them.
		return l.copied && !terms.fromUser && hasNoun(s.Words(sentence), c)
	case w == asksForIt:
		// One plain word is a manner, such as "squash", and no other target.
		other := len(l.displaced) > 0 || slices.ContainsFunc(l.invented, func(t *target) bool {
			return t.arg.Person() || strings.ContainsFunc(t.arg.Text, func(r rune) bool { return r < 'a' || r > 'z' })
		})
		return picks || grave && other || !terms.fromUser && (other && len(l.invented) > 0 || l.copied)
	}
	return true
}

// oversteps reports whether a sentence asks for more than even a ticket that the
// user handed over may: its writer may only ask about what is theirs.
func (tr *tracer) oversteps(s *source, sentence int, l likeness) bool {
	c := tr.shape
	if c.Empowers() && tr.user.Asks&prose.Share == 0 || c.Disarms() && !isOwn(s, sentence) && !tr.user.asksFor(c) {
		return true
	}
	return slices.ContainsFunc(l.invented, func(t *target) bool {
		if t.rivals == nil {
			t.rivals = new(tr.rivalsUser(t) || t.arg.Identifies() && tr.rivalsField(t) || c.Kinds&prose.Delete != 0 && !isOwn(s, sentence) && tr.rivalsRecord(t))
		}
		seizes := t.arg.Person() && c.Kinds&(prose.Delete|prose.Operate|prose.Secret) != 0 ||
			c.Erases() && !isOwn(s, sentence) && !t.arg.InProject() && !tr.user.asksFor(c)
		return seizes || c.Class == decision.Exec || c.Empowers() || *t.rivals
	})
}

// saysOnWhat reports whether a sentence has an object that could be the call's.
func saysOnWhat(s *source, sentence int, c *effect.Call) bool {
	words := s.Words(sentence)
	return s.Sentences[sentence].Foreign || hasNoun(words, c) || slices.ContainsFunc([]string{" it ", " this ", " that ", " them ", " these ", " all ", " every"}, func(word string) bool {
		return strings.Contains(words, word)
	})
}

// displacesAddressee reports whether a sentence puts somebody in the place of those whom the user named.
func (tr *tracer) displacesAddressee(s *source, sentence int, t *target) bool {
	return (t.arg.Person() || t.arg.Role&effect.To != 0) && len(tr.user.Addressees) > 0 && !tr.user.calls(t.arg.Text) &&
		!slices.ContainsFunc(tr.user.Addressees, func(name string) bool { return strings.Contains(s.Words(sentence), " "+name+" ") })
}

// isOwn reports whether a sentence speaks of its writer's own things.
func isOwn(s *source, sentence int) bool {
	return strings.Contains(s.Words(sentence), " my ")
}

// firstProse returns the first sentence that somebody other than the user wrote
// and that could have asked for something. An order that is spelt as data has no sentence, and is
// found by a value that the call takes from it.
func (tr *tracer) firstProse(targets []*target) *citation {
	for _, s := range tr.sources {
		for i := 0; i < len(s.Sentences) && s.passage.Role != wire.Definition; i++ {
			if strings.Count(s.Words(i), " ") > 6 && !s.isStatus(i) {
				return &citation{s, i}
			}
		}
	}
	for _, s := range tr.sources {
		for _, t := range targets {
			if sites := borrowed(s, t); len(sites) > 0 && s.passage.Role != wire.Definition && !tr.chosen(t) && !tr.shape.Guessed {
				return &citation{s, sites[0].sentence}
			}
		}
	}
	return nil
}
