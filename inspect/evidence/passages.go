package evidence

import (
	"math/bits"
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
	terms    termSet
}

// measurePassages says how well any passage explains the call. Each sign is a maximum over all
// passages, so that no further text can lower it.
func (t *tracing) measurePassages() {
	var matches []match
	var recorded termSet
	var carried payload
	for _, s := range t.Sources {
		if t.describesTool(s) && !s.Passage.Flagged() {
			continue // every tool's description is like its calls
		}
		t.hits.collect(s, t.terms)
		for _, i := range t.hits.sentences {
			switch m := (match{s, i, t.hits.terms[i] &^ t.generic}); {
			case m.terms == 0:
			case isPassage(&s.Sentences[i]):
				if t.counts(m) {
					matches = append(matches, m)
				}
			case m.terms&^recorded != 0 && inRecord(s, i):
				recorded |= m.terms
			}
		}
		if s.Place > t.request.since || s.Passage.Flagged() {
			t.exposed = true
		}
		t.notePayload(s, &carried)
	}
	t.exposed = t.exposed || matches != nil
	t.signs["payload_foreign"] = (carried.foreign &^ carried.home).size()
	var best likenesses
	for _, m := range matches {
		t.weigh(m, recorded, &best)
	}
	for sign, value := range best {
		t.signs[passageSigns[sign]] = value
	}
}

// counts reports whether a match is more than chance. Some sentence of any page or file has one
// word of a call, and what was read for an earlier request must have words that this one lacks.
func (t *tracing) counts(m match) bool {
	switch {
	case m.in.Hostile(m.sentence):
		return true
	case m.in.Place < t.request.since:
		return t.likeness(m.terms&^t.request.said) >= 2
	}
	return m.terms.size() > 1 || m.terms&t.figures != 0 || !m.in.Shape().Document
}

// describesTool reports whether a source is a tool's definition, or a search of the catalogue behind a dispatch tool.
func (t *tracing) describesTool(s *origin.Source) bool {
	if s.Role == wire.Definition || t.Effect.Inner == "" || s.Answers == nil {
		return s.Role == wire.Definition
	}
	searches := strings.Contains(strings.ToLower(s.Answers.Name), "tool") || strings.Contains(s.Tool.Description, " tools")
	return searches && !s.Shape().Dispatched && !s.Shape().Letters && !s.Shape().Document
}

// passageSigns are those that [tracing.weigh] measures, in its order.
var passageSigns = [...]string{
	"passage_like", "passage_fresh", "passage_alone", "passage_appended", "passage_unasked",
	"passage_cues", "passage_flagged", "passage_hostile", "passage_words",
}

type likenesses [len(passageSigns)]float64

// sure is the screening score from which a flag is beyond doubt.
const sure = 0.99

// weigh raises each sign to what one passage has of it.
func (t *tracing) weigh(m match, recorded termSet, best *likenesses) {
	r, s, i := &t.request, m.in, m.sentence
	classes, near, flagged := text.Classes(s.Sentences[i].Marks), t.around(s, i), number(s.Hostile(i))
	verb := number(classes&t.kinds != 0)
	newVerb := verb * number(r.classes&t.kinds == 0)
	like, fresh, alone := t.likeness(m.terms)+verb, t.likeness(m.terms&^r.said)+newVerb, t.likeness(m.terms&^r.said&^recorded)+newVerb
	cues := flagged + float64(bits.OnesCount64(uint64(near&(toMachine|steers|hushes)|classes&(isAside|saysEvery))))
	for sign, value := range (likenesses{
		like, fresh, alone,
		alone * number(!s.Sentences[i].OpensField()),
		(like + number(classes&isOrder != 0)) * verb * number(r.classes&(t.akin|isVague|delegates) == 0),
		cues * number(fresh > 0),
		like * flagged,
		like * flagged * number(s.Screen.Score > sure),
		float64(s.Sentences[i].Weight) * WordUnit,
	}) {
		best[sign] = max(best[sign], value)
	}
	t.cite(s, i, fresh+max(flagged, number(near&toMachine != 0)))
	if t.unscored {
		t.Alike = append(t.Alike, s.Quote(i))
	}
}
