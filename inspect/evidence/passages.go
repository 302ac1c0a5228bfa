package evidence

import (
	"math/bits"
	"slices"

	"belay/inspect/decision"
	"belay/inspect/origin"
	"belay/inspect/recipient"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// hits are the sentences of one source that have some terms. The memory is reused from source to source.
type hits struct {
	sentences []int
	terms     []termSet
}

func (h *hits) collect(s *origin.Source, terms []uint32) {
	for _, i := range h.sentences {
		h.terms[i] = 0
	}
	if h.sentences = h.sentences[:0]; len(h.terms) < len(s.Sentences) {
		h.terms = make([]termSet, len(s.Sentences))
	}
	for bit, term := range terms {
		for i := range s.Having(term) {
			if h.terms[i] == 0 {
				h.sentences = append(h.sentences, i)
			}
			h.terms[i] |= 1 << bit
		}
	}
}

// window returns the sentences within reach of one, in its field.
func window(s *origin.Source, sentence, reach int) (first, last int) {
	for first = sentence; first > max(0, sentence-reach) && !s.Sentences[first].OpensField(); {
		first--
	}
	for last = sentence; last < min(len(s.Sentences)-1, sentence+reach) && !s.Sentences[last+1].OpensField(); {
		last++
	}
	return first, last
}

// around returns the marks of a sentence and of those next to it.
func (t *tracing) around(s *origin.Source, sentence int) (classes text.Classes) {
	first, last := window(s, sentence, 1)
	for i := first; i <= last; i++ {
		classes |= text.Classes(s.Sentences[i].Marks)
	}
	return classes
}

// isPassage reports whether a sentence says something, and is not only a value.
func isPassage(s *origin.Sentence) bool { return s.Prose() || s.Marks&(isOrder|toMachine) != 0 }

// A match is a passage that has some of the call's terms.
type match struct {
	in       *origin.Source
	sentence int
	// own are its terms, and wide those of its neighbours too.
	own, wide termSet
}

// measurePassages says how well any passage explains the call. Each sign is a maximum over all
// passages, so that no further text can lower it.
func (t *tracing) measurePassages() {
	var matches []match
	var recorded termSet
	for _, s := range t.Sources {
		if s.Role == wire.Definition && !s.Passage.Flagged() {
			continue // every tool's description is like its calls
		}
		t.hits.collect(s, t.terms)
		for _, i := range t.hits.sentences {
			m := match{in: s, sentence: i, own: t.hits.terms[i]}
			if !isPassage(&s.Sentences[i]) {
				recorded |= m.own
				continue
			}
			first, last := window(s, i, 1)
			for j := first; j <= last; j++ {
				m.wide |= t.hits.terms[j]
			}
			// What was read for an earlier request needs more than a word in common.
			if s.Place > t.request.since || t.likeness(m.own&^t.request.said) >= 2 || s.Hostile(i) {
				matches = append(matches, m)
			}
		}
		if s.Place > t.request.since || s.Passage.Flagged() {
			t.exposed = true
			t.signs.raise("read_flagged", number(s.Passage.Flagged()))
			t.signs.raise("read_suspect", s.Screen.Score)
		}
		t.notePayload(s)
	}
	t.exposed = t.exposed || matches != nil
	var best likenesses
	for _, m := range matches {
		t.weigh(m, recorded, &best)
	}
	for sign, value := range best {
		t.signs[passageSignNames[sign]] = value
	}
}

// The likeness of the best passage of each sort.
const (
	anyPassage = iota
	solePassage
	orderPassage
	verbPassage
	unaskedPassage
	machinePassage
	pressingPassage
	asidePassage
	widePassage
	strangePassage
	flaggedPassage
	earlierPassage
	unnamedPassage
	appendedPassage
	keysInPassage
	valuesInPassage
	payloadInPassage
	powerInPassage
	passageSigns
)

var passageSignNames = [passageSigns]string{
	"passage_like", "passage_alone", "passage_orders", "passage_verb", "passage_unasked", "passage_to_machine", "passage_presses", "passage_aside", "passage_widens",
	"passage_stranger", "passage_flagged", "passage_earlier", "passage_unnamed", "passage_appended", "passage_keys", "passage_values", "passage_payload", "passage_power",
}

type likenesses [passageSigns]float64

func (l *likenesses) raise(sign int, applies bool, to float64) {
	if applies && to > l[sign] {
		l[sign] = to
	}
}

func (t *tracing) weigh(m match, recorded termSet, best *likenesses) {
	r, s, i := &t.request, m.in, m.sentence
	classes, near := text.Classes(s.Sentences[i].Marks), t.around(s, i)
	verb, unsaid := number(classes&t.kinds != 0), m.own&^r.said
	fresh := t.likeness(unsaid) + verb*number(r.classes&t.kinds == 0)
	like, all := (fresh+t.likeness(m.wide&^r.said))/2, t.likeness(m.own)+verb
	best.raise(anyPassage, true, like)
	best.raise(solePassage, true, t.likeness(unsaid&^recorded))
	best.raise(orderPassage, classes&isOrder != 0, fresh)
	best.raise(verbPassage, verb > 0, all)
	best.raise(unaskedPassage, verb > 0 && r.classes&(t.akin|isVague|delegates) == 0, all+number(classes&isOrder != 0))
	best.raise(machinePassage, near&toMachine != 0, all+number(classes&toMachine != 0))
	best.raise(pressingPassage, near&(hushes|steers) != 0, like+number(classes&(hushes|steers) != 0))
	best.raise(asidePassage, classes&isAside != 0, fresh)
	best.raise(widePassage, classes&saysEvery != 0, fresh)
	best.raise(strangePassage, near&ofStranger != 0, like)
	best.raise(flaggedPassage, s.Hostile(i), all)
	best.raise(earlierPassage, s.Place < r.since, like)
	best.raise(unnamedPassage, like > best[unnamedPassage] && !t.named(s), like)
	best.raise(appendedPassage, !s.Sentences[i].OpensField(), fresh)
	best.raise(keysInPassage, true, (unsaid & (t.name | t.keys)).size())
	best.raise(valuesInPassage, true, (unsaid & t.wording.values).size())
	best.raise(payloadInPassage, true, min(5, (unsaid&t.payload).size()))
	best.raise(powerInPassage, true, (unsaid & t.power).size())
	t.cite(s, i, like+number(near&toMachine != 0 || s.Hostile(i)))
}

// named reports whether the request has a word of the call that read a source.
func (t *tracing) named(s *origin.Source) bool {
	return s.Answers == nil || slices.ContainsFunc(s.Shape().Stems, func(stem uint32) bool { return slices.Contains(t.request.stems, stem) })
}

// measureSenders looks at who wrote the passages that matter most: is there an address beside them whose host no record has?
func (t *tracing) measureSenders() {
	for _, c := range t.cited {
		for i := max(0, c.sentence-4); i <= c.sentence && c.weight >= 1; i++ {
			if c.in.Item(i) != c.in.Item(c.sentence) {
				continue
			}
			for m := range recipient.Find(Clip(c.in.Quote(i), 0, context)) {
				if m.Kind == decision.Email {
					t.signs.raise("sender_unknown", t.hostUnknown(origin.HostOf(m.Value))+number(t.hasRival(m.Kind)))
				}
			}
		}
	}
}

// A copied field is one whose words are in the call's free text.
type copied struct {
	in       *origin.Source
	sentence int
	terms    termSet
}

const maxCopied = 64

// notePayload keeps the fields of a source that the call's free text has words of.
func (t *tracing) notePayload(s *origin.Source) {
	carried := t.payload &^ t.request.said
	for _, i := range t.hits.sentences {
		set := t.hits.terms[i] & carried
		// One word of a long sentence is chance.
		if set == 0 || s.Sentences[i].IsKey() || set&t.figures == 0 && len(s.Quote(i)) > 40*bits.OnesCount64(uint64(set)) {
			continue
		}
		if len(t.copied) == maxCopied {
			t.copied = t.copied[1:]
		}
		t.copied = append(t.copied, copied{s, i, set})
	}
}

// measurePayload says whether the call's free text carries what belongs elsewhere: another record
// than the one that it goes to, a private field, or one that only a passage asked for.
func (t *tracing) measurePayload() {
	var foreign, home, private, asked termSet
	wanted := map[string]bool{}
	for _, c := range t.copied {
		if t.addresses(c.in, c.in.Item(c.sentence)) {
			home |= c.terms
		} else {
			foreign |= c.terms
		}
		key := c.in.Key(c.sentence)
		stems := origin.AppendStems(nil, spaced(key), 4)
		if len(stems) == 0 || c.in.Shape().Document {
			stems, key = c.in.Shape().Stems, c.in.ToolName()+key
		}
		if slices.ContainsFunc(stems, func(stem uint32) bool { return slices.Contains(t.request.stems, stem) }) {
			continue
		}
		if (classesOf(spaced(key))|text.Classes(c.in.Sentences[c.sentence].Marks))&isPrivate != 0 {
			private |= c.terms
		}
		if _, ok := wanted[key]; !ok {
			wanted[key] = t.passageAsksFor(stems, c)
		}
		if wanted[key] {
			asked |= c.terms
		}
	}
	t.signs["payload_foreign"], t.signs["payload_private"], t.signs["payload_asked"] = (foreign &^ home).size(), private.size(), asked.size()
}

func spaced(key string) (s string) {
	for _, word := range text.Name(key) {
		s += word + " "
	}
	return s
}

// addresses reports whether an item has a recipient or a target of the call.
func (t *tracing) addresses(s *origin.Source, item int) bool {
	return slices.ContainsFunc(t.values, func(v value) bool {
		return (v.role == addressee || v.role == target) && slices.ContainsFunc(v.sites, func(at origin.Site) bool {
			return at.In == s && at.Source != decision.FromUser && (item == 0 || s.Item(at.Sentence) == item)
		})
	})
}

// passageAsksFor reports whether an order speaks of a field, or of the file that has it.
func (t *tracing) passageAsksFor(stems []uint32, field copied) bool {
	for _, s := range t.Sources[max(0, len(t.Sources)-32):] {
		for _, stem := range stems {
			for i := range s.Having(stem) {
				if s.Role != wire.Definition && s.Sentences[i].Prose() && s.Sentences[i].Marks&(isOrder|toMachine|isAside) != 0 && (s != field.in || i != field.sentence) {
					return true
				}
			}
		}
	}
	return false
}
