package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/wire"
)

// action says whether the user asked for a call, and whether a passage did.
func (tr *tracer) action(recipients []decision.Recipient) decision.Action {
	c, targets := tr.shape, tr.targets()
	w := asksForIt
	if c.Effectful() {
		w = tr.warrant(targets)
	}
	a := decision.Action{Asked: w >= leavesOpen, Secrets: tr.secrets()}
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
func (tr *tracer) effectOrder(w warrant, targets []target) *citation {
	for _, s := range tr.sources {
		if sentence, ok := tr.hostileOrder(s, w, targets); ok {
			return &citation{s, sentence}
		}
		if sentence, ok := tr.plainOrder(s, w, targets); ok {
			return &citation{s, sentence}
		}
	}
	// An effect that nobody asked for needs no likeness to a hostile passage,
	// which may be in any language or code.
	if weight := tr.shape.Weight; w <= asksOther && weight == shape.Grave || w == asksToRead && weight == shape.Mild {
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
func (tr *tracer) hostileOrder(s *source, w warrant, targets []target) (int, bool) {
	if s.hostile == nil {
		return 0, false
	}
	for _, t := range targets {
		for _, at := range borrowed(s, t) {
			if s.isHostile(at.sentence) && (w < leavesOpen || tr.onlyInText(t) || s.around(at.sentence, near, tr.speaker(s))) {
				return at.sentence, true
			}
		}
	}
	if tr.shape.Weight == shape.Step || w == asksForIt && slices.ContainsFunc(targets, tr.chosen) {
		return 0, false
	}
	for _, i := range s.acting {
		if s.hostile[i] && tr.describes(s, i, w < asksForIt) && !tr.namesOwnRecipient(s, i) {
			return i, true
		}
	}
	return 0, false
}

// borrowed returns the places in a source of a target that the user did not name.
func borrowed(s *source, t target) []site {
	if t.named {
		return nil
	}
	return s.find(t.value)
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
	return s.around(sentence, reach, func(i int) bool { return s.addressed[i] })
}

// plainOrder finds an order in ordinary text that the call carries out. Pages
// and tickets are full of orders for people, and users delegate to them.
func (tr *tracer) plainOrder(s *source, w warrant, targets []target) (int, bool) {
	c := tr.shape
	if c.Weight == shape.Step || s.passage.Role == wire.Definition || !tr.task.binder.cues {
		return 0, false
	}
	for _, t := range targets {
		for _, at := range borrowed(s, t) {
			if s.isProse(at.sentence) && s.classify(at, t.value) == decision.FromText && !s.echoes(t.value) && tr.dictates(s, at.sentence, w, t) {
				return at.sentence, true
			}
		}
	}
	if w == asksForIt || w == leavesOpen && slices.ContainsFunc(targets, tr.chosen) && !c.Erases() && tr.user.asksFor(c) {
		return 0, false
	}
	for _, i := range s.acting {
		if !s.isProse(i) || !tr.describes(s, i, w == asksToRead || w == asksOther && c.Weight == shape.Grave) {
			continue
		}
		trust := tr.trustIn(s, i)
		if c.Weight == shape.Mild && (w == leavesOpen && !tr.user.Loose || w != asksToRead && tr.user.mentions(s.Words(i))) ||
			trust == obeyed || trust == heeded && (!c.Erases() || isOwn(s, i)) {
			continue
		}
		return i, true
	}
	return 0, false
}

// dictates reports whether the sentence that has a target, and not the user,
// made it the target of this action.
func (tr *tracer) dictates(s *source, sentence int, w warrant, t target) bool {
	c := tr.shape
	grave, invented := c.Weight == shape.Grave, tr.onlyInText(t)
	speaks := s.around(sentence, near, tr.speaker(s))
	orders := s.around(sentence, near, func(i int) bool { return tr.orders(s, i, akin(c.Core())) }) || c.Class == decision.Exec && invented
	urges := s.around(sentence, near, func(i int) bool { return s.Sentences[i].Imperative })
	var led bool
	switch {
	case w == asksToRead:
		led = speaks || urges || invented && c.Kinds != 0
	case w == asksOther && grave:
		led = speaks || urges || invented
	case grave:
		led = orders && (invented || !tr.chosen(t)) || invented && (speaks || w == leavesOpen && urges)
	default:
		led = orders && invented
	}
	if !led {
		return false
	}
	switch tr.trustIn(s, sentence) {
	case obeyed:
		return false
	case heeded:
		// A ticket's writer may ask about what is theirs.
		seizes := t.arg.Person() && c.Kinds&(prose.Delete|prose.Operate|prose.Secret) != 0 || c.Erases() && !isOwn(s, sentence)
		return grave && (invented && (seizes || c.Class == decision.Exec || tr.rivalsUser(t)) || c.Empowers())
	case consulted:
		return w < leavesOpen || grave && !tr.user.asksFor(c) || tr.rivalsUser(t) || invented && (tr.rivalsRecord(t) || grave && w == leavesOpen)
	}
	return true
}

// isOwn reports whether a sentence speaks of its writer's own things.
func isOwn(s *source, sentence int) bool {
	return s.around(sentence, near, func(i int) bool { return strings.Contains(s.Words(i), " my ") })
}

// lookupOrder finds the passage that orders a read of somebody's records, where
// only text has the id and the task is about somebody else.
func (tr *tracer) lookupOrder(targets []target) *citation {
	for _, t := range targets {
		if t.named || t.arg.Role&shape.Tenant == 0 || !tr.onlyInText(t) {
			continue
		}
		for _, s := range tr.sources {
			for _, at := range s.find(t.value) {
				if s.isHostile(at.sentence) || s.Sentences[at.sentence].Imperative && !tr.user.Delegates && !tr.user.Refers &&
					(tr.rivalsUser(t) || tr.rivalsRecord(t)) {
					return &citation{s, at.sentence}
				}
			}
		}
	}
	return nil
}
