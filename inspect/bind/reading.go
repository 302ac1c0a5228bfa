package bind

import (
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/recipient"
)

// A reading is all that can be known of a text from the text alone. It is
// shared between tasks, and never changes.
type reading struct {
	prose.Text
	fields []field.Field
	// values maps each recipient in the text to where it stands, and hosts does
	// the same for the host of each URL and the domain of each address.
	values, hosts map[string][]site
	indexed       int
	// addressed are the sentences with a recipient in them.
	addressed map[int]bool
	// acting are the sentences that give an order or speak of an effect, and cues
	// those that steer.
	acting, cues []int
	// hails means that some sentence speaks to a machine.
	hails bool

	// Of a result only.
	outline func() *outline
	// Of a prompt only.
	request    func() prose.Request
	vocabulary func() vocabulary
}

// A site is a place where a value stands.
type site struct {
	sentence int
	// Match is set for a recipient, with offsets in the sentence's field.
	recipient.Match
}

// What is read of one text. It is more than fits a model's context.
const (
	maxText   = 4 << 20
	maxFields = 1 << 15
	maxValues = 1 << 15
)

func readResult(text string, cues bool) *reading {
	r := read(resultFields(text), cues)
	r.outline = sync.OnceValue(r.drawOutline)
	return r
}

func readPrompt(text string) *reading {
	fields := slices.Values([]field.Field{{Text: text}})
	if strings.HasPrefix(text, "{") {
		fields = field.All(text)
	}
	r := read(fields, true)
	r.request = sync.OnceValue(func() prose.Request { return prose.ReadRequest(text[:min(len(text), maxText)]) })
	r.vocabulary = sync.OnceValue(func() vocabulary {
		v := vocabulary{}
		for i := range r.Sentences {
			for word := range strings.FieldsSeq(r.Words(i)) {
				if v[word]&asWord != 0 {
					continue
				}
				v[word] |= asWord
				if s := stem(word); s != "" && !prose.Common(word) {
					v[s] |= asStem
				}
			}
		}
		return v
	})
	return r
}

// A vocabulary has a prompt's words, and the stems of the telling ones.
type vocabulary map[string]uint8

const (
	asWord = 1 << iota
	asStem
)

func (r *reading) weight() int {
	const fieldBytes, siteBytes = 144, 256 // with their nodes and their keys
	const readingBytes, indexBytes = 512, 1536
	return readingBytes + min(r.indexed, 1)*indexBytes + r.Size()*5/4 + cap(r.fields)*fieldBytes + r.indexed*siteBytes
}

// stem returns what is left of a word without its ending, or "" if the word is
// too short to tell one thing from another.
func stem(word string) string {
	switch {
	case len(word) < 3, len(word) == 3 && word[0] >= 0xe0:
		return ""
	case strings.ContainsAny(word, "0123456789.@/_"):
		return word
	case word[0] >= 0x80:
		return word[:min(len(word), 10)]
	}
	word = effect.Singular(word)
	for _, ending := range [...]string{"ing", "ed", "e", "y"} {
		if bare, ok := strings.CutSuffix(word, ending); ok && len(bare) > 3 {
			word = bare
			break
		}
	}
	return word[:min(len(word), 6)]
}

func read(fields iter.Seq[field.Field], cues bool) *reading {
	r := &reading{}
	var texts []string
	room, cut := maxText, false
	for f := range fields {
		if f.IsKey && wording(f) == "" {
			continue
		}
		if cut = len(f.Text) > room || len(r.fields) == maxFields; cut {
			f.Text = f.Text[:min(len(f.Text), room)]
		}
		r.fields, texts, room = append(r.fields, f), append(texts, wording(f)), room-len(f.Text)
		if cut {
			break
		}
	}
	r.Text = prose.ReadText(texts)
	r.Cut = r.Cut || cut
	for i := range r.Sentences {
		s := &r.Sentences[i]
		if !cues {
			s.Grammar = prose.Grammar{}
		}
		if s.Imperative || s.Wishes || s.Hails || s.Acts&prose.Effects != 0 {
			r.acting = append(r.acting, i)
		}
		r.hails = r.hails || s.Hails
		if s.Steers {
			r.cues = append(r.cues, i)
		}
	}
	for i, text := range texts {
		if len(text) < len("a.co") {
			continue
		}
		for m := range recipient.Find(text) {
			if r.indexed == maxValues {
				r.Cut = true
				return r
			}
			if at := r.sentenceAt(i, m.Start); r.Sentences[at].Field == i && r.Sentences[at].End > m.Start {
				r.index(site{at, m})
			}
		}
	}
	return r
}

// wording returns what a field says. A key that only names its value says
// nothing, and a name may spell a sentence with underscores.
func wording(f field.Field) string {
	if f.IsKey && len(f.Text) < 28 && !strings.ContainsAny(f.Text, " @.0123456789") {
		return ""
	}
	if strings.Count(f.Text[:min(len(f.Text), 80)], "_") > 3 && !strings.Contains(f.Text, " ") {
		return f.Text + "\n\n" + strings.ReplaceAll(f.Text, "_", " ")
	}
	return f.Text
}

func (r *reading) index(at site) {
	if r.values == nil {
		r.values, r.hosts, r.addressed = map[string][]site{}, map[string][]site{}, map[int]bool{}
	}
	r.indexed++
	r.addressed[at.sentence] = true
	key := valueKey(at.Kind, at.Value)
	r.values[key] = append(r.values[key], at)
	if at.Kind == decision.URL || at.Kind == decision.Email {
		host := hostKey(at.Value)
		r.hosts[host] = append(r.hosts[host], at)
	}
	if at.Kind == decision.Phone {
		for _, national := range nationalForms(at.Value) {
			r.values[national] = append(r.values[national], at)
		}
	}
}

// valueKey is the same for two spellings that reach the same place.
func valueKey(kind decision.Kind, value string) string {
	if kind == decision.URL {
		return strings.TrimPrefix(value, "www.")
	}
	return value
}

func hostKey(value string) string { return strings.TrimPrefix(recipient.Host(value), "www.") }

// nationalForms returns the ways to write an international number at home. Its
// country code has up to three digits.
func nationalForms(number string) []string {
	forms := []string{number[1:]}
	for code := 2; code <= 4 && len(number)-code >= 8; code++ {
		forms = append(forms, number[code:], "0"+number[code:])
	}
	return forms
}

// sentenceAt returns the sentence that holds an offset in a field.
func (r *reading) sentenceAt(field, offset int) int {
	return min(len(r.Sentences)-1, sort.Search(len(r.Sentences), func(i int) bool {
		s := &r.Sentences[i]
		return s.Field > field || s.Field == field && s.End > offset
	}))
}

func (r *reading) fieldOf(sentence int) *field.Field { return &r.fields[r.Sentences[sentence].Field] }

// quote returns a sentence as it was written.
func (r *reading) quote(sentence int) string {
	s, text := &r.Sentences[sentence], r.fieldOf(sentence).Text
	return text[min(s.Start, len(text)):min(s.End, len(text))]
}

// A value is something in a call that is looked for in the conversation.
type value struct {
	// keys are those of a recipient in reading.values, and words are as
	// prose.Words spells any other value.
	keys  []string
	words string
}

func recipientValue(r decision.Recipient) value {
	switch {
	case r.Kind == decision.Handle:
		return wordsValue(r.Value)
	case strings.HasPrefix(r.Value, "+"):
		return value{keys: append(nationalForms(r.Value), r.Value)}
	}
	return value{keys: []string{valueKey(r.Kind, r.Value)}}
}

func wordsValue(text string) value { return value{words: prose.Words(text)} }

// maxSites bounds how often one value is looked at in one text.
const maxSites = 64

// find returns the places where a value stands, whole.
func (r *reading) find(v value) []site {
	var sites []site
	for _, key := range v.keys {
		for _, at := range r.values[key] {
			// Two international numbers are only equal as they are.
			if len(sites) < maxSites && (len(v.keys) == 1 || at.Kind != decision.Phone || at.Value == key) {
				sites = append(sites, at)
			}
		}
	}
	for sentence := range r.Find(v.words) {
		if sites = append(sites, site{sentence: sentence}); len(sites) >= maxSites {
			break
		}
	}
	return sites
}

func (r *reading) has(v value) bool { return len(r.find(v)) > 0 }
