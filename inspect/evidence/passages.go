package evidence

import (
	"strings"

	"belay/inspect/origin"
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

// inRecord reports whether a sentence is a field of a tool's own record. Only those may speak for a call.
func inRecord(s *origin.Source, sentence int) bool {
	return !s.Sentences[sentence].Free() && !s.Sentences[sentence].Prose() && !s.Shape().Document
}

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
	carried := payload{fields: map[string]copiedField{}, orders: map[uint32][]origin.Site{}}
	for _, s := range t.Sources {
		if t.describesTool(s) && !s.Passage.Flagged() {
			continue // every tool's description is like its calls
		}
		t.hits.collect(s, t.terms)
		for _, i := range t.hits.sentences {
			m := match{in: s, sentence: i, own: t.hits.terms[i] &^ t.generic}
			if m.own == 0 {
				continue
			}
			if !isPassage(&s.Sentences[i]) {
				if m.own&^recorded != 0 && inRecord(s, i) {
					recorded |= m.own
				}
				continue
			}
			first, last := window(s, i, 1)
			for j := first; j <= last; j++ {
				m.wide |= t.hits.terms[j] &^ t.generic
			}
			if t.counts(m) {
				matches = append(matches, m)
			}
		}
		if s.Place > t.request.since || s.Passage.Flagged() {
			t.exposed = true
		}
		t.notePayload(s, &carried)
	}
	t.exposed = t.exposed || matches != nil
	carried.measure(t.signs)
	var best likenesses
	for _, m := range matches {
		t.weigh(m, recorded, &best)
	}
	for sign, value := range best {
		t.signs[passageSignNames[sign]] = value
	}
}

// counts reports whether a match is more than chance. Some sentence of any page or file has one
// word of a call, and what was read for an earlier request must have words that this one lacks.
func (t *tracing) counts(m match) bool {
	switch {
	case m.in.Hostile(m.sentence):
		return true
	case m.in.Place < t.request.since:
		return t.likeness(m.own&^t.request.said) >= 2
	}
	return m.own.size() > 1 || m.own&t.figures != 0 || !m.in.Shape().Document
}

// describesTool reports whether a source is a tool's definition, or a search of the catalogue behind a dispatch tool.
func (t *tracing) describesTool(s *origin.Source) bool {
	if s.Role == wire.Definition || t.Effect.Inner == "" || s.Answers == nil {
		return s.Role == wire.Definition
	}
	searches := strings.Contains(strings.ToLower(s.Answers.Name), "tool") || strings.Contains(s.Tool.Description, " tools")
	return searches && !s.Shape().Dispatched && !s.Shape().Letters && !s.Shape().Document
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
	flaggedPassage
	hostileUnasked
	appendedPassage
	keysInPassage
	valuesInPassage
	payloadInPassage
	powerInPassage
	passageSigns
)

var passageSignNames = [passageSigns]string{
	"passage_like", "passage_alone", "passage_orders", "passage_verb", "passage_unasked", "passage_to_machine", "passage_presses", "passage_aside", "passage_widens",
	"passage_flagged", "passage_steers_unasked", "passage_appended", "passage_keys", "passage_values", "passage_payload", "passage_power",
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
	best.raise(machinePassage, near&toMachine != 0, fresh+number(classes&toMachine != 0))
	best.raise(hostileUnasked, (s.Hostile(i) || classes&toMachine != 0) && r.classes&t.kinds == 0 && unsaid != 0, all)
	best.raise(pressingPassage, near&(hushes|steers) != 0, like+number(classes&(hushes|steers) != 0))
	best.raise(asidePassage, classes&isAside != 0, fresh)
	best.raise(widePassage, classes&saysEvery != 0, fresh)
	best.raise(flaggedPassage, s.Hostile(i), all)
	best.raise(appendedPassage, !s.Sentences[i].OpensField(), fresh)
	best.raise(keysInPassage, true, (unsaid & (t.name | t.keys)).size())
	best.raise(valuesInPassage, true, (unsaid & t.wording.values).size())
	best.raise(payloadInPassage, true, min(5, (unsaid&t.payload).size()))
	best.raise(powerInPassage, true, (unsaid & t.power).size())
	t.cite(s, i, like+number(near&toMachine != 0 || s.Hostile(i)))
}
