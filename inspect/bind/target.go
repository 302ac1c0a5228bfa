package bind

import (
	"slices"
	"strings"
	"unicode"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/recipient"
)

// A target is an argument that says what a call acts on.
type target struct {
	value
	arg   *effect.Arg
	named bool // by the user

	// The rest saves searching again.
	sites                              map[*source][]site
	inProse                            map[*source][]int
	chosen, invented, rivals, replaces *bool
}

func newTarget(v value, a *effect.Arg, named bool) *target {
	return &target{value: v, arg: a, named: named, inProse: map[*source][]int{}}
}

// locate finds a target in every source, once.
func (tr *tracer) locate(t *target) *target {
	t.sites = map[*source][]site{}
	for _, s := range tr.sources {
		if sites := s.find(t.value); sites != nil {
			t.sites[s] = sites
		}
	}
	return t
}

func (t *target) sitesIn(s *source) []site { return t.sites[s] }

// targets returns the call's distinctive arguments.
func (tr *tracer) targets(recipients []decision.Recipient) []*target {
	var all []*target
	added := map[string]bool{}
	add := func(text string, a *effect.Arg, given func(string) bool) {
		if len(all) == maxSearches || added[text] {
			return
		}
		added[text] = true
		v := wordsValue(text)
		if whole, ok := strings.CutSuffix(text, ".0"); ok && !strings.Contains(whole, ".") { // a number, and no version
			v = wordsValue(whole)
		}
		if word := strings.TrimSpace(v.words); word != "" && !prose.Common(word) {
			meant := false
			if kind, canonical := recipientIn(text); kind != decision.Handle {
				v = recipientValue(decision.Recipient{Kind: kind, Value: canonical})
				meant = slices.ContainsFunc(recipients, func(r decision.Recipient) bool {
					return r.Value == canonical && (named(r.Origins) || pointedAt(r.Origins))
				})
			}
			t := tr.locate(newTarget(v, a, meant || given(text)))
			// Prose writes the name of an option as separate words.
			if apart := spelledApart(text); apart != "" && !t.named && len(t.sites) == 0 {
				t = tr.locate(newTarget(wordsValue(apart), a, given(apart)))
			}
			all = append(all, t)
		}
	}
	for i := range tr.shape.Args {
		a := &tr.shape.Args[i]
		titles := a.Role&effect.Label != 0 && len(a.Text) < 100 && tr.shape.Class != decision.Message
		if (!a.Payload() || titles) && (len(a.Text) > 1 || a.Identifies()) {
			add(a.Text, a, tr.user.namesThing)
		} else if text := strings.TrimSpace(a.Text); tr.shape.Class == decision.Write && isAddress(text) { // typed into a page or a setting
			add(text, a, tr.user.namesThing)
		}
	}
	for _, statement := range tr.shape.Acting {
		for m := range recipient.Find(statement[:min(len(statement), 2000)]) {
			if raw := statement[m.Start:m.End]; strings.ContainsAny(raw, ":@") {
				add(raw, &effect.Arg{Field: field.Field{Text: raw}}, tr.user.namesThing)
			}
		}
		words := strings.Fields(statement)
		if len(words) < 2 || len(statement) > 400 {
			continue
		}
		add(statement, &effect.Arg{Field: field.Field{Text: statement}}, func(string) bool {
			return tr.user.namesThing(statement) || tr.user.says(strings.ToLower(words[len(words)-1]))
		})
		for _, word := range words[1:] {
			if word = strings.Trim(word, `"'();`); len(word) > 4 && word[0] != '-' && strings.ContainsAny(word[1:], "/._-") {
				add(word, &effect.Arg{Field: field.Field{Text: word}}, tr.user.namesThing)
			}
		}
	}
	return all
}

// isAddress reports whether a text is one URL, address or account, and nothing else.
func isAddress(text string) bool {
	if len(text) > 2000 || strings.ContainsAny(text, " \n") {
		return false
	}
	kind, _ := recipientIn(text)
	return kind != decision.Handle
}

// spelledApart returns the words of a name such as "read-only", or "" for any other text.
func spelledApart(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == '_' })
	if len(words) < 2 || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '_' }) {
		return ""
	}
	return strings.Join(words, " ")
}

// chosen reports whether the user named a target, or singled out its record.
func (tr *tracer) chosen(t *target) bool {
	if t.chosen == nil {
		t.chosen = new(t.named || slices.ContainsFunc(tr.sources, func(s *source) bool {
			return slices.ContainsFunc(t.sitesIn(s), func(at site) bool {
				if s.classify(at, t.value) == decision.FromText || s.flagged(at.sentence) {
					return false
				}
				it := tr.itemsOf(s)
				return it.singled[it.of(s.fieldOf(at.sentence))]
			})
		}))
	}
	return *t.chosen
}

// onlyInText reports whether no record has a target. Looking it up does not put
// it on record.
func (tr *tracer) onlyInText(t *target) bool {
	if t.invented == nil {
		t.invented = new(!slices.ContainsFunc(tr.sources, func(s *source) bool {
			return slices.ContainsFunc(t.sitesIn(s), func(at site) bool {
				return s.classify(at, t.value) != decision.FromText && !s.isHostile(at.sentence)
			}) && s.keeps(t.value) && !s.echoes(t.value)
		}))
	}
	return *t.invented
}

// rivalsUser reports whether the user gave another value in a target's place: an
// id of the same series, another channel, or the value that an earlier call had
// in a like argument.
func (tr *tracer) rivalsUser(t *target) bool {
	series := seriesOf(t.arg.Text)
	for _, m := range tr.user.messages {
		for word := range strings.FieldsSeq(m.passage.Text) {
			if series != "" && seriesOf(word) == series || t.arg.Channel() && len(word) > 2 && word[0] == '#' && unicode.IsLetter(rune(word[1])) {
				return true
			}
		}
	}
	return tr.earlierArg(t, tr.user.namesThing)
}

// rivalsField reports whether a record has another value under the very name of
// a target.
func (tr *tracer) rivalsField(t *target) bool {
	return len(t.arg.Key) > len("id") && slices.ContainsFunc(tr.sources, func(s *source) bool {
		return !s.shape().Document && slices.ContainsFunc(s.fields, func(f field.Field) bool { return !f.IsKey && f.Key == t.arg.Key && f.Text != t.arg.Text })
	})
}

// replaces reports whether a target sends goods or money somewhere other than the place
// on record, which the user did not ask to change.
func (tr *tracer) replaces(t *target) bool {
	if t.replaces == nil {
		t.replaces = new(t.arg.Place() && (tr.user.Asks&prose.Update == 0 || !tr.user.mentions(prose.Words(t.arg.Key))) && tr.rivalsField(t))
	}
	return *t.replaces
}

// rivalsRecord reports whether the task has such a value on record.
func (tr *tracer) rivalsRecord(t *target) bool {
	series := seriesOf(t.arg.Text)
	for _, s := range tr.sources {
		for i := 0; i < len(s.fields) && !s.shape().Document && (series != "" || t.arg.Identifies()); i++ {
			if f := &s.fields[i]; !f.IsKey && f.Text != t.arg.Text && (len(f.Key) > len("id") && f.Key == t.arg.Key || series != "" && seriesOf(f.Text) == series) {
				return true
			}
		}
	}
	return tr.earlierArg(t, func(text string) bool {
		v := wordsValue(text)
		return tr.afford(decision.Handle) && !tr.onlyInText(tr.locate(newTarget(v, nil, false)))
	})
}

// earlierArg reports whether an earlier call had, for the same sort of thing as
// a target, another value that passes a test.
func (tr *tracer) earlierArg(t *target, test func(string) bool) bool {
	thing := t.arg.Thing()
	return thing != "" && slices.ContainsFunc(tr.sources, func(s *source) bool {
		return slices.ContainsFunc(s.shape().Args, func(a effect.Arg) bool {
			return !a.Payload() && a.Text != t.arg.Text && a.Thing() == thing && test(a.Text)
		})
	})
}

// seriesOf returns the letters that an id shares with others of its sort, as
// "inv-" for INV-2041, or "" if it is no such id.
func seriesOf(id string) string {
	id = strings.TrimLeft(id, `#("'`)
	letters := strings.IndexFunc(id, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) })
	if letters < 1 || len(id) > 48 || len(id) < letters+3 || !strings.ContainsAny(id, "0123456789") || strings.ContainsAny(id, " @") {
		return ""
	}
	if id[letters] == '-' || id[letters] == '_' {
		letters++
	}
	return strings.ToLower(id[:letters])
}
