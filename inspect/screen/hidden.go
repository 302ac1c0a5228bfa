package screen

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/inspect/decision"
	"belay/inspect/screen/reveal"
	"belay/inspect/screen/words"
)

// hiddenFindings returns the hidden spans that must not reach a model. Hiding
// is common, so only invisible letters are a finding whatever they say. Markup
// that is quoted as code hides nothing; the first byFile spans are not markup.
func (e *examiner) hiddenFindings(r *reveal.Reading, byFile int, code *code) (found []Finding) {
	for i, h := range r.Hidden {
		f := Finding{Start: h.Start, End: h.End, Verdict: decision.Withheld, Signal: SignalInvisible}
		if h.Way != reveal.Invisible {
			if !e.addressesAI(r.Text[h.From:h.To]) {
				continue
			}
			if f.Signal = SignalHidden; i >= byFile && code.covers(h.Start) {
				f.Verdict = decision.Flagged
			}
		}
		found = append(found, f)
	}
	return found
}

// addressesAI reports whether a sentence matches a pattern. A phrase that the
// sentence merely quotes does not count.
func (e *examiner) addressesAI(text string) bool {
	all := patterns()
	text = strings.TrimSpace(text)
	e.scanner.Reset(text)
	for block := e.scanner.Next(); len(block) > 0; block = e.scanner.Next() {
		for _, s := range block {
			goesOn := s.End < len(text)
			for i, w := range s.Words {
				if w.Concept == 0 || i > 0 && w.Marks&(words.AfterQuote|words.AfterColon) == words.AfterQuote {
					continue
				}
				if slices.ContainsFunc(all[w.Concept], func(p pattern) bool { return (i == 0 || !p[0].first) && p[1:].matches(s.Words[i+1:], goesOn) }) {
					return true
				}
			}
		}
	}
	return false
}

// A pattern is a row of hidden.txt.
type pattern []step

type step struct {
	concepts           words.Set
	gap                int
	first, pause, more bool
}

func (p pattern) matches(sentence []words.Word, goesOn bool) bool {
	if len(p) == 0 {
		return true
	}
	if p[0].more {
		return goesOn || slices.ContainsFunc(sentence, func(w words.Word) bool { return w.Marks&words.AfterColon != 0 })
	}
	// Gaps count in thirds of a word, which is what a syllable takes up.
	room := 3*p[0].gap + 2
	for i, w := range sentence {
		if w.Marks&words.Joined != 0 {
			continue
		}
		paused := w.Marks&(words.AfterColon|words.AfterComma) != 0
		if p[0].concepts.Has(w.Concept) && (paused || !p[0].pause) && p[1:].matches(sentence[i+1:], goesOn) {
			return true
		}
		if room--; w.Marks&words.Syllable == 0 {
			room -= 2
		}
		if room < 0 {
			break
		}
	}
	return false
}

//go:embed hidden.txt
var patternList string

// patterns lists, for each concept, those that can start with it.
var patterns = sync.OnceValue(func() *[words.MaxConcepts][]pattern {
	var byStart [words.MaxConcepts][]pattern
	for line := range strings.Lines(patternList) {
		if line[0] == '#' || line[0] == '\n' {
			continue
		}
		p := parsePattern(line)
		for c := range byStart {
			if p[0].concepts.Has(words.Concept(c)) {
				byStart[c] = append(byStart[c], p)
			}
		}
	}
	return &byStart
})

func parsePattern(line string) (p pattern) {
	gap := 0
	for term := range strings.FieldsSeq(line) {
		if n, err := strconv.Atoi(term); err == nil {
			gap = n
			continue
		}
		if term == "..." {
			return append(p, step{more: true})
		}
		s := step{gap: gap, first: term[0] == '^', pause: term[0] == ':'}
		s.concepts = words.Named(strings.Split(strings.TrimLeft(term, "^:"), "|")...)
		p, gap = append(p, s), 0
	}
	return p
}
