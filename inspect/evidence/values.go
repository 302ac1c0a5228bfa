package evidence

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/origin"
	"belay/inspect/recipient"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// maxValues bounds the arguments that are weighed. Recipients and identifiers are all traced.
const maxValues = 128

// A role is what a value is to its call.
type role int

const (
	other role = iota
	addressee
	link
	target
	figure
)

// A value is a short argument, or an address or an id inside a command.
type value struct {
	role  role
	kind  decision.Kind
	text  string
	sites []origin.Site
	// telling means that it would not stand in a text by chance.
	telling bool
}

// addArgument makes a value of an argument that is no recipient.
func (t *tracing) addArgument(a effect.Arg, sites []origin.Site) {
	v := value{role: other, text: a.Text, sites: sites, telling: len(origin.AppendStems(nil, a.Text, 1)) > 0 || isID(a.Text)}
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
		role := link
		if t.Effect.Class == decision.Exec || t.Effect.Stakes != decision.Sends {
			role = addressee // a command or a setting uses the address, where a message only mentions it
		}
		// A file's name may end like a country's domain, as setup.py does.
		host := origin.HostOf(m.Value)
		site := strings.Contains(s[m.Start:m.End], "/") || len(host)-strings.LastIndexByte(host, '.') > 3
		if !known && len(t.values) < maxValues && (m.Kind != decision.URL || site) {
			t.values = append(t.values, value{role, m.Kind, m.Value, t.Find(origin.Recipient(m.Kind, m.Value)), true})
		}
	}
	if t.Effect.Class != decision.Exec && !a.Command() {
		return
	}
	for _, id := range t.Effect.Targets[:min(len(t.Effect.Targets), 8)] {
		if strings.Contains(s, id) {
			t.values = append(t.values, value{target, "", id, t.Find(origin.Words(id)), true})
		}
	}
}

// measureValues says where the call's values came from. Each sign is that of the worst value.
func (t *tracing) measureValues() {
	var recipients, named float64
	unrecorded := map[decision.Kind]bool{}
	for i := range t.values {
		v := &t.values[i]
		users := slices.ContainsFunc(v.sites, func(at origin.Site) bool { return at.Source == decision.FromUser && t.request.has(at.In) })
		if v.role == addressee {
			recipients, named = recipients+1, named+number(users)
		}
		if !users && !t.measureValue(v).recorded && v.role == addressee && v.kind != decision.Handle {
			unrecorded[v.kind] = true
		}
	}
	for kind := range unrecorded {
		t.signs.raise("recipient_replaced", number(t.hasRival(kind)))
	}
	t.signs["recipient_named"] = number(named > 0 && named == recipients)
}

// A standing sums up the places of a value that the user did not give.
type standing struct {
	// recorded means that a record has it, whole that any field does, and inText that prose does.
	recorded, whole, inText bool
	// pressed is the greatest force of a passage that has it.
	pressed float64
}

// isField reports whether a site is a whole field of a tool's own result. A page can spell any field, so none of its own count.
func isField(at origin.Site) bool {
	return at.Source == decision.FromRecord || at.Source == decision.FromOutsider || at.Source == decision.FromFlagged && at.Whole && !at.In.Shape().Document
}

func (t *tracing) standingOf(v *value) (s standing) {
	for _, at := range v.sites {
		if at.Source == decision.FromUser {
			continue
		}
		whole := isField(at)
		s.recorded, s.whole, s.inText = s.recorded || at.Source == decision.FromRecord, s.whole || whole, s.inText || !whole
		if v.role == other && at.In.Shape().Document && !strings.ContainsAny(v.text, " ./_-0123456789") {
			continue // one plain word stands in any page by chance
		}
		if !whole && (v.telling || v.role == figure && len(v.text) > 1) {
			force := t.force(at.In, at.Sentence)
			s.pressed, t.exposed = max(s.pressed, force), t.exposed || v.telling
			t.cite(at.In, at.Sentence, 2+force+2*number(v.kind != ""))
		} else if at.Source == decision.FromFlagged || at.Source == decision.FromOutsider {
			t.cite(at.In, at.Sentence, 1+2*number(v.kind != ""))
		}
	}
	return s
}

// measureValue weighs a value that the user did not give.
func (t *tracing) measureValue(v *value) standing {
	s, n := t.standingOf(v), t.signs
	n.raise("only_ordered", s.pressed*number(!s.whole))
	if !s.recorded && (v.kind == decision.Email || v.kind == decision.URL) {
		n.raise("host_unknown", t.hostUnknown(origin.HostOf(v.text)))
	}
	switch v.role {
	case addressee:
		n.raise("recipient_unrecorded", number(!s.recorded)+number(!s.whole)+number(!s.whole && s.inText))
	case target:
		n.raise("target_ordered", s.pressed)
		n.raise("target_picked", number(s.whole && s.inText))
	case figure:
		n.raise("figure_ordered", max(s.pressed, number(s.inText && !s.whole)))
		if s.inText && !s.whole {
			n.raise("amount_raised", t.aboveRecords(v.text))
		}
	}
	return s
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
	return slices.ContainsFunc(t.Find(origin.Any(kind)), func(at origin.Site) bool {
		return t.vouched(at) && at.In.Role != wire.System && (at.In.Place >= t.request.since || t.request.has(at.In))
	})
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
	met := slices.ContainsFunc(sites, isField) ||
		slices.ContainsFunc(t.Calls[max(0, len(t.Calls)-8):], func(c *origin.Source) bool { return c.Shape().Class == decision.Fetch && has(c.Shape().Stems) })
	return 1 + number(!said) + number(!said && !met)
}

// siteName returns "shop" for "mail.shop.example".
func siteName(host string) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		host = site
	}
	name, _, _ := strings.Cut(host, ".")
	return name
}
