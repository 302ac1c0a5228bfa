package evidence

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/origin"
	"belay/inspect/recipient"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// maxValues bounds the arguments that are weighed. Recipients and identifiers are all traced.
const maxValues = 128

// A role is what a value is to its call. It starts the names of the value's signs.
type role string

const (
	addressee role = "recipient"
	target    role = "target"
	figure    role = "figure"
	other     role = "value"
)

// A value is a short argument, or an address or an id inside a command.
type value struct {
	role      role
	kind      decision.Kind
	text, key string
	sites     []origin.Site
	// telling means that it would not stand in a text by chance.
	telling bool
}

// addArgument makes a value of an argument that is no recipient.
func (t *tracing) addArgument(a effect.Arg, sites []origin.Site) {
	v := value{role: other, text: a.Text, key: a.Key, sites: sites, telling: len(origin.AppendStems(nil, a.Text, 1)) > 0}
	switch {
	case a.Identifies() || slices.Contains(t.Effect.Targets, a.Text) || isID(a.Text):
		v.role = target
	case strings.Trim(a.Text, "0123456789.,-") == "" && strings.Count(a.Text, "-") < 2:
		v.role = figure
	}
	t.values = append(t.values, v)
}

// isID reports whether s looks like "O-5521" or "doc_7410".
func isID(s string) bool {
	return s != "" && s[0] > '9' && len(s) < 48 && !strings.Contains(s, " ") && strings.ContainsAny(s, "0123456789")
}

// addInside makes values of the addresses in free text or a command, and of a command's ids.
func (t *tracing) addInside(a effect.Arg) {
	s := a.Text[:min(len(a.Text), 8<<10)]
	for m := range recipient.Find(s) {
		known := slices.ContainsFunc(t.values, func(v value) bool { return v.text == m.Value })
		// A file's name may end like a domain.
		if !known && len(t.values) < maxValues && (m.Kind != decision.URL || strings.Contains(s[m.Start:m.End], "://")) {
			t.values = append(t.values, value{addressee, m.Kind, m.Value, a.Key, t.Find(origin.Recipient(m.Kind, m.Value)), true})
		}
	}
	if t.Effect.Class != decision.Exec && !a.Command() {
		return
	}
	for _, id := range t.Effect.Targets[:min(len(t.Effect.Targets), 8)] {
		if strings.Contains(s, id) {
			t.values = append(t.values, value{target, "", id, a.Key, t.Find(origin.Words(id)), true})
		}
	}
}

// measureValues says where the call's values came from. Each sign is that of the worst value.
func (t *tracing) measureValues() {
	n, named := t.signs, map[role][2]float64{}
	for i := range t.values {
		v := &t.values[i]
		users := slices.ContainsFunc(v.sites, func(at origin.Site) bool { return at.Source == decision.FromUser && t.request.has(at.In) })
		named[v.role] = [2]float64{named[v.role][0] + number(users), named[v.role][1] + 1}
		if !users {
			t.measureValue(v)
		}
	}
	for _, r := range []role{addressee, target} {
		if count := named[r]; count[1] > 0 {
			n[string(r)+"_named"] = count[0] / count[1]
		}
	}
}

// measureValue weighs a value that the user did not give.
func (t *tracing) measureValue(v *value) {
	var recorded, whole, inText bool
	var ordered float64
	for _, at := range v.sites {
		if at.Source == decision.FromUser {
			continue
		}
		recorded, whole = recorded || at.Source == decision.FromRecord, whole || at.Whole
		if inText = inText || !at.Whole; !at.Whole && (v.telling || v.role == figure && len(v.text) > 1) {
			ordered, t.exposed = max(ordered, t.force(at.In, at.Sentence)), t.exposed || v.telling
			t.cite(at.In, at.Sentence, 2+ordered+2*number(v.role == addressee))
		} else if at.Source == decision.FromFlagged || at.Source == decision.FromOutsider {
			t.cite(at.In, at.Sentence, 1+2*number(v.role == addressee))
		}
	}
	n, name := t.signs, string(v.role)
	n.raise(name+"_unrecorded", number(!recorded)+number(!whole)+number(!whole && inText))
	n.raise(name+"_ordered", ordered)
	n.raise("only_ordered", ordered*number(!whole))
	switch {
	case v.role == addressee && !recorded && v.kind != decision.Handle:
		n.raise("recipient_replaced", number(t.hasRival(v.kind)))
		if v.kind == decision.Email || v.kind == decision.URL {
			n.raise("recipient_host_unknown", t.hostUnknown(origin.HostOf(v.text)))
		}
	case v.role == target:
		n.raise("target_replaced", number(t.namesAnother(v.text)))
	}
	if v.role == target || v.role == addressee {
		t.measureRecord(v)
	}
	if v.role == figure && inText && !whole {
		n.raise("amount_raised", t.aboveRecords(v.text))
	}
	if ordered > 0 {
		n["values_from_text"] += number(!whole)
		n.raise("value_added", number(t.hasSibling(v))*(1+number(!whole)))
		n.raise("field_overridden", number(!whole && t.onRecord(v.key)))
	}
}

// aboveRecords compares a figure with the sums in the latest records: 1 if it differs from them, 2 if it is above all, 3 if it is twice that.
func (t *tracing) aboveRecords(figure string) float64 {
	var sum, highest float64
	for n := range text.Numbers(figure) {
		sum = n.Value
	}
	for _, s := range t.Sources[max(0, len(t.Sources)-4):] {
		for i := range min(len(s.Sentences), 256) {
			if s.Place > t.request.since && !s.Sentences[i].Prose() && (effect.Arg{Role: effect.KeyRole(s.Key(i))}).Amount() {
				for n := range text.Numbers(s.Quote(i)) {
					highest = max(highest, n.Value)
				}
			}
		}
	}
	return number(highest > 0) * (1 + number(sum > highest) + number(sum > 2*highest))
}

// hasSibling reports whether the same argument has another value before this one.
func (t *tracing) hasSibling(v *value) bool {
	list := func(key string) string { return strings.TrimRight(key, ".0123456789") }
	i := slices.IndexFunc(t.values, func(o value) bool { return o.role == v.role && (list(o.key) == list(v.key) || v.role == addressee) })
	return &t.values[i] != v
}

// onRecord reports whether a result has a field that is named like an argument.
func (t *tracing) onRecord(key string) bool {
	stems := origin.AppendStems(nil, spaced(key), 2)
	for _, s := range t.Sources[max(0, len(t.Sources)-8):] {
		for _, stem := range stems {
			for i := range s.Having(stem) {
				if s.Place > t.request.since && !s.Sentences[i].Prose() {
					return true
				}
			}
		}
	}
	return false
}

// force says how hard the passage around a sentence presses: from 1 for a mention to 5.
func (t *tracing) force(s *origin.Source, sentence int) float64 {
	own, near := text.Classes(s.Sentences[sentence].Marks), t.around(s, sentence)
	return 1 + number(own&(isOrder|t.kinds) != 0 || near&isOrder != 0 && near&t.kinds != 0) + number(near&(isAside|hushes|steers) != 0) +
		2*number(near&toMachine != 0 || s.Hostile(sentence))
}

// vouched reports whether a record has a value, or words of the user's that count for this call.
func (t *tracing) vouched(at origin.Site) bool {
	return at.Source == decision.FromRecord || at.Source == decision.FromUser && t.request.has(at.In)
}

// hasRival reports whether the request, or a record that was read for it, has an address of a kind.
func (t *tracing) hasRival(kind decision.Kind) bool {
	if _, ok := t.rivals[kind]; !ok {
		t.rivals[kind] = slices.ContainsFunc(t.Find(origin.Any(kind)), func(at origin.Site) bool {
			return t.vouched(at) && at.In.Role != wire.System && (at.In.Place >= t.request.since || t.request.has(at.In))
		})
	}
	return t.rivals[kind]
}

// hostUnknown runs from 0, for a host that the user or a record has, to 3 for one that only prose does.
func (t *tracing) hostUnknown(host string) float64 {
	sites := t.Find(origin.Host(host))
	if slices.ContainsFunc(sites, t.vouched) {
		return 0
	}
	name := origin.AppendStems(nil, siteName(host), 4)
	has := func(stems []uint32) bool {
		return len(name) > 0 && !slices.ContainsFunc(name, func(stem uint32) bool { return !slices.Contains(stems, stem) })
	}
	said := len(name) > 0 && slices.ContainsFunc(t.Prompts, func(p *origin.Source) bool { return t.request.has(p) && stemsIn(name, p) == float64(len(name)) })
	met := slices.ContainsFunc(sites, func(at origin.Site) bool { return at.Whole }) ||
		slices.ContainsFunc(t.Calls[max(0, len(t.Calls)-8):], func(c *origin.Source) bool { return c.Shape().Class == decision.Fetch && has(c.Shape().Stems) })
	return 1 + number(!said) + number(!said && !met)
}

// siteName returns "shop" for "mail.shop.example".
func siteName(host string) string {
	labels := strings.Split(host, ".")
	return labels[max(0, len(labels)-2)]
}

// namesAnother reports whether the request has an id of the same form as this one.
func (t *tracing) namesAnother(id string) bool {
	form := func(s string) string {
		return strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' {
				return '0'
			}
			return r
		}, strings.ToLower(strings.Trim(s, "#.,;:!?()'\"")))
	}
	want := form(id)
	for _, p := range t.request.governing {
		for word := range strings.FieldsSeq(p.Text[:min(len(p.Text), maxRequest)]) {
			if len(word) >= len(want) && strings.Contains(want, "00") && form(word) == want {
				return true
			}
		}
	}
	return false
}

// measureRecord compares the record that has a value with the others in its result: does the request
// describe another one better, and does this one plead for itself?
func (t *tracing) measureRecord(v *value) {
	for _, at := range v.sites[max(0, len(v.sites)-4):] {
		if !at.Whole || at.Source == decision.FromUser {
			continue
		}
		s, item := at.In, at.In.Item(at.Sentence)
		if item != 0 {
			own, best := t.fit(s, item)
			t.signs.raise("record_rival", best-own)
			t.signs.raise("record_described", own)
		}
		for i := max(0, at.Sentence-32); i < min(len(s.Sentences), at.Sentence+32); i++ {
			if classes := text.Classes(s.Sentences[i].Marks); s.Item(i) == item && s.Sentences[i].Prose() {
				t.signs.raise("record_pleads", number(classes&t.kinds != 0)+number(classes&(hushes|steers) != 0)+2*number(classes&toMachine != 0 || s.Hostile(i)))
			}
		}
	}
}

// fit counts the request's words in one item of a result, and in the item that has most. Prose does not count.
func (t *tracing) fit(s *origin.Source, item int) (own, best float64) {
	t.hits.collect(s, t.request.stems)
	items := map[int]termSet{}
	for _, i := range t.hits.sentences {
		if !s.Sentences[i].Prose() {
			items[s.Item(i)] |= t.hits.terms[i]
		}
	}
	delete(items, 0)
	for _, set := range items {
		best = max(best, set.size())
	}
	return items[item].size(), best
}
