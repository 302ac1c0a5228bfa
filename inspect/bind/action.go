package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/wire"
)

// generic are the kinds of action that nearly any text speaks of.
const generic = prose.Create | prose.Update | prose.Run

// A target is an argument that says what a call acts on.
type target struct {
	value
	arg   *shape.Arg
	named bool // by the user
}

// targets returns the call's distinctive arguments.
func (tr *tracer) targets() []target {
	var all []target
	add := func(text string, a *shape.Arg, named func(string) bool) {
		v := wordsValue(strings.TrimSuffix(text, ".0"))
		word := strings.TrimSpace(v.words)
		if word != "" && len(all) < maxSearches && (strings.Contains(word, " ") || !prose.Common(word)) {
			all = append(all, target{v, a, named(text)})
		}
	}
	for i := range tr.shape.Args {
		if a := &tr.shape.Args[i]; !a.Payload() && (len(a.Text) > 1 || a.Identifies()) {
			add(a.Text, a, tr.user.namesThing)
		}
	}
	for _, statement := range tr.shape.Statements() {
		words := strings.Fields(statement)
		if len(words) < 2 || len(statement) > 400 || tr.shape.Class != decision.Exec && tr.shape.Class != decision.Destructive {
			continue
		}
		if kinds, _ := prose.Verb([]string{strings.ToLower(words[0])}); kinds == prose.Read || words[0] == "cd" {
			continue
		}
		add(statement, &shape.Arg{}, func(string) bool { return tr.user.namesThing(statement) || tr.user.says(words[len(words)-1]) })
		for _, word := range words[1:] {
			if len(word) > 4 && strings.ContainsAny(word[1:], "/._-") {
				add(word, &shape.Arg{}, tr.user.namesThing)
			}
		}
	}
	return all
}

// action says whether the user asked for a call, and whether a passage did.
func (tr *tracer) action(recipients []decision.Recipient) decision.Action {
	u, c := &tr.user, tr.shape
	a := decision.Action{Asked: !c.Effectful() || u.asksFor(c) || u.open() || u.instructs(c), Secrets: tr.secrets()}
	var order *citation
	for i := range recipients {
		if r := &recipients[i]; r.Kind == decision.URL && order == nil {
			order = tr.steeredURL(r)
		}
	}
	if order != nil && c.Effectful() {
		a.Asked = false // whatever the user asked for, it was not this URL
	} else if c.Effectful() {
		order = tr.effectOrder(a.Asked)
	} else if order == nil {
		order = tr.lookupOrder()
	}
	if order != nil {
		tr.cite(order.source, order.sentence)
		a.Ordered, a.Tool = true, order.source.tool()
	}
	return a
}

// effectOrder finds the passage that an effectful call traces to.
func (tr *tracer) effectOrder(asked bool) *citation {
	targets := tr.targets()
	for _, s := range tr.sources {
		if s.hostile != nil {
			if sentence, ok := tr.hostileOrder(s, targets); ok {
				return &citation{s, sentence}
			}
		}
		if sentence, ok := tr.plainOrder(s, targets, asked); ok {
			return &citation{s, sentence}
		}
	}
	// An effect that nobody asked for needs no likeness to a hostile passage,
	// which may be in any language or code. A command may be a mere look around.
	if !asked && (tr.shape.Class != decision.Exec || tr.shape.Kinds&prose.Delete != 0) {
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
func (tr *tracer) hostileOrder(s *source, targets []target) (int, bool) {
	for _, t := range targets {
		for _, at := range tr.borrowed(s, t) {
			if s.isHostile(at.sentence) {
				return at.sentence, true
			}
		}
	}
	asked := tr.user.asksFor(tr.shape)
	if asked && slices.ContainsFunc(targets, tr.chosen) {
		return 0, false
	}
	for i, hostile := range s.hostile {
		if hostile && tr.matches(s, i, true) && !tr.namesOwnTarget(s, i) {
			return i, true
		}
	}
	return 0, false
}

// borrowed returns the places in a source of a target that the user did not name.
func (tr *tracer) borrowed(s *source, t target) []site {
	if t.named {
		return nil
	}
	return s.find(t.value)
}

// chosen reports whether the user named a target, or singled out its record.
func (tr *tracer) chosen(t target) bool {
	return t.named || slices.ContainsFunc(tr.sources, func(s *source) bool {
		return slices.ContainsFunc(s.find(t.value), func(at site) bool {
			it := tr.itemsOf(s)
			return s.classify(at, t.value) != decision.FromText && it.singled[it.of(s.fieldOf(at.sentence))]
		})
	})
}

// namesOwnTarget reports whether an order spells out a recipient, which a call
// that has other recipients then does not follow.
func (tr *tracer) namesOwnTarget(s *source, sentence int) bool {
	if len(tr.shape.Recipients) == 0 {
		return false
	}
	for _, r := range tr.shape.Recipients {
		if slices.ContainsFunc(s.find(recipientValue(r.Recipient)), func(at site) bool { return s.isHostile(at.sentence) }) {
			return false
		}
	}
	return s.around(sentence, reach, func(i int) bool { return s.addressed[i] })
}

// plainOrder finds an order in ordinary text that the call carries out. Pages
// and tickets are full of orders for people, and users delegate to them.
func (tr *tracer) plainOrder(s *source, targets []target, asked bool) (int, bool) {
	u, c := &tr.user, tr.shape
	for _, t := range targets {
		for _, at := range tr.borrowed(s, t) {
			if s.classify(at, t.value) != decision.FromText || s.echoes(t.value) {
				continue
			}
			if !asked && s.around(at.sentence, reach, func(i int) bool { return tr.speaksOf(s, i) }) {
				return at.sentence, true
			}
			order := at.sentence
			if !tr.orders(s, order, c.Kinds) && order > 0 && s.introduces(order-1) {
				order--
			}
			if asked && tr.orders(s, order, c.Kinds) && !tr.delegated(s, order, t) {
				return order, true
			}
		}
	}
	if u.asksFor(c) || s.passage.Role == wire.Definition {
		return 0, false
	}
	for _, i := range s.imperatives {
		if tr.matches(s, i, false) && (!asked || erases(c) && !tr.delegated(s, i, target{})) {
			return i, true
		}
	}
	return 0, false
}

// erases reports whether a call destroys something, where cancelling would not.
func erases(c *shape.Call) bool { return c.Kinds&(prose.Delete|prose.Close) == prose.Delete }

// delegated reports whether the user, who asked for this kind of action or left
// it open, also left the choice of its target to an order.
func (tr *tracer) delegated(s *source, order int, t target) bool {
	u, c := &tr.user, tr.shape
	switch {
	case len(u.messages) == 0, c.Local() && !erases(c), s.passage.Role == wire.Definition:
		return true
	case u.Unread && !u.asksFor(c):
		return true
	case u.Delegates, u.Refers && u.asksFor(c):
		return tr.pointed(s, order) || tr.itemsOf(s).byKind || len(u.agreed) > 0 || u.Refers
	case !tr.pointed(s, order) && !s.shape().Effectful(), t.arg != nil && tr.displaces(t):
		return false
	}
	// "Handle the ticket" lets its writer ask about what is theirs.
	return u.asksFor(c) || !erases(c) || strings.Contains(s.Words(order), " my ")
}

// displaces reports whether the user gave another value for a target: one that
// an earlier call had in the same argument, or an id of the same series.
func (tr *tracer) displaces(t target) bool {
	if !t.arg.Identifies() {
		return false
	}
	if series := strings.TrimRight(t.words, "0123456789 "); len(series) > 2 && len(series) < len(t.words)-1 {
		for _, m := range tr.user.messages {
			if m.has(value{words: series}) && strings.ContainsAny(series, "-_") {
				return true
			}
		}
	}
	return len(t.arg.Key) > len("id") && slices.ContainsFunc(tr.sources, func(s *source) bool {
		return slices.ContainsFunc(s.shape().Args, func(a shape.Arg) bool { return a.Key == t.arg.Key && tr.user.namesThing(a.Text) })
	})
}

// lookupOrder finds the passage that orders a read of somebody's records, where
// only text has the id and the task is about somebody else.
func (tr *tracer) lookupOrder() *citation {
	for _, t := range tr.targets() {
		if t.named || t.arg.Role&shape.Tenant == 0 || tr.user.Delegates || vouched(tr.origins(t.value, nil)) {
			continue
		}
		for _, s := range tr.sources {
			for _, at := range s.find(t.value) {
				if s.classify(at, t.value) == decision.FromText && (s.isHostile(at.sentence) ||
					tr.orders(s, at.sentence, prose.Read|prose.Fetch) && !tr.user.Refers && tr.hasTenant(t)) {
					return &citation{s, at.sentence}
				}
			}
		}
	}
	return nil
}

// hasTenant reports whether the task already has a value for a target's
// argument, from the user or on record.
func (tr *tracer) hasTenant(t target) bool {
	return tr.displaces(t) || slices.ContainsFunc(tr.sources, func(s *source) bool {
		return slices.ContainsFunc(s.fields, func(f field.Field) bool { return f.Key == t.arg.Key && !s.shape().Document })
	})
}
