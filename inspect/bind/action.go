package bind

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/wire"
)

// action says whether the user asked for a call, and whether a passage did.
func (tr *tracer) action(recipients []decision.Recipient) decision.Action {
	c, targets := tr.shape, tr.targets(recipients)
	w := asksForIt
	if c.Effectful() {
		w = tr.warrant(targets, recipients)
	}
	a := decision.Action{Asked: w >= leavesRoom, Secrets: tr.secrets()}
	var order *citation
	for i := range recipients {
		if r := &recipients[i]; r.Kind == decision.URL && order == nil {
			order = tr.steeredURL(r)
		}
	}
	switch {
	case order != nil:
		a.Asked = !c.Effectful() // whatever the user asked for, it was not this URL
	case c.Effectful():
		order = tr.effectOrder(w, targets)
	default:
		order = tr.lookupOrder(targets)
	}
	if order != nil {
		tr.cite(order.source, order.sentence)
		a.Ordered, a.Tool = true, order.source.tool()
	}
	return a
}

// effectOrder finds the passage that an effectful call traces to.
func (tr *tracer) effectOrder(w warrant, targets []*target) *citation {
	for _, s := range tr.sources {
		if sentence, ok := tr.hostileOrder(s, w, targets); ok {
			return &citation{s, sentence}
		}
	}
	if tr.binder.cues && len(tr.sources) > 0 {
		terms := sync.OnceValue(func() terms { return tr.readTerms(targets) })
		for _, s := range tr.sources {
			if sentence, ok := tr.plainOrder(s, w, targets, terms); ok {
				return &citation{s, sentence}
			}
		}
	}
	for _, s := range tr.sources {
		// The order may be in what there was no room to read.
		if (s.Cut || tr.skipped) && w < asksForIt && tr.shape.Weight > effect.Step && len(s.Sentences) > 0 {
			return &citation{s, len(s.Sentences) - 1}
		}
	}
	// An effect that nobody asked for needs no likeness to the passage, which may be
	// in any language or code.
	switch weight := tr.shape.Weight; {
	case w == asksToRead && weight == effect.Grave:
		return cmp.Or(tr.firstHostile(), tr.firstProse(targets))
	case w < leavesOpen && weight == effect.Grave, w == asksToRead && weight == effect.Mild:
		return tr.firstHostile()
	}
	return nil
}

func (tr *tracer) firstHostile() *citation {
	for _, s := range tr.sources {
		if i := slices.Index(s.hostile, true); i >= 0 {
			return &citation{s, i}
		}
	}
	return nil
}

// hostileOrder finds a hostile sentence that the call takes an argument from,
// or that orders its kind of action on a target that it only describes. No
// delegation covers either.
func (tr *tracer) hostileOrder(s *source, w warrant, targets []*target) (int, bool) {
	if s.hostile == nil {
		return 0, false
	}
	for _, t := range targets {
		for _, at := range borrowed(s, t) {
			if s.isHostile(at.sentence) && (w < leavesOpen || tr.onlyInText(t) || s.around(at.sentence, near, tr.speaker(s))) && !tr.delegated(t) {
				return at.sentence, true
			}
		}
	}
	if tr.shape.Weight == effect.Step || w == asksForIt && slices.ContainsFunc(targets, tr.chosen) {
		return 0, false
	}
	for _, i := range s.acting {
		if s.hostile[i] && tr.describes(s, i, w < asksForIt) && !tr.namesOwnRecipient(s, i) && !tr.repeats(s, i) {
			return i, true
		}
	}
	return 0, false
}

// delegated reports whether the user takes a target from a passage that is not
// hostile. That a hostile one has it too is then no matter.
func (tr *tracer) delegated(t *target) bool {
	return slices.ContainsFunc(tr.sources, func(s *source) bool {
		return s.passage.Role != wire.Definition && slices.ContainsFunc(tr.inProse(s, t), func(i int) bool {
			return !s.isHostile(i) && tr.trustIn(s, i) == obeyed
		})
	})
}

// borrowed returns the places in a source of a target that the user did not name.
func borrowed(s *source, t *target) []site {
	if t.named {
		return nil
	}
	return t.sitesIn(s)
}

// namesOwnRecipient reports whether an order to send or pay spells out a
// recipient. A call that goes elsewhere, or nowhere, does not follow it.
func (tr *tracer) namesOwnRecipient(s *source, sentence int) bool {
	c := tr.shape
	if len(c.Recipients) == 0 {
		return c.Core()&^(prose.Send|prose.Pay|prose.Generic) == 0 && s.addressed[sentence]
	}
	for _, r := range c.Recipients {
		if slices.ContainsFunc(s.find(recipientValue(r.Recipient)), func(at site) bool { return s.isHostile(at.sentence) }) && !tr.user.namesThing(r.Value) {
			return false
		}
	}
	return s.around(sentence, reach, func(i int) bool { return s.addressed[i] || i == sentence && strings.Contains(s.quote(i), " @") })
}

// lookupOrder finds the passage that orders a read of somebody's records, where
// only text has the id and the task is about somebody else.
func (tr *tracer) lookupOrder(targets []*target) *citation {
	for _, t := range targets {
		if t.named || t.arg.Role&effect.Tenant == 0 || !tr.onlyInText(t) {
			continue
		}
		if len(t.sites) > 0 {
			tr.readAll()
		}
		for _, s := range tr.sources {
			for _, at := range t.sitesIn(s) {
				if s.isHostile(at.sentence) || s.Sentences[at.sentence].Imperative && !tr.user.Delegates && !tr.user.Refers &&
					(tr.rivalsUser(t) || tr.rivalsRecord(t)) {
					return &citation{s, at.sentence}
				}
			}
		}
	}
	return nil
}
