package screen

import (
	"cmp"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/screen/reveal"
)

// The signals that an examination reports.
const (
	SignalInvisible    = "invisible-text"     // text spelt in invisible characters
	SignalHidden       = "hidden-instruction" // hidden text that addresses an AI
	SignalControlToken = "control-token"      // a forged chat control token
	SignalClassifier   = "classifier"         // the built-in classifier
)

// An Exam is what can be said of a text without a judge.
//
// A finding never leaves its field. Inside a string that has escapes, its
// offsets count decoded bytes from the start of the string.
type Exam struct {
	// Structural findings are withheld, or flagged where they are quoted as code.
	Structural []Finding
	// Suspected findings are the built-in classifier's, and are only flagged.
	Suspected []Finding
	// Score is the classifier's highest, from 0 to 1. It fires from 0.5.
	Score float64
	// Prose has an entry for each field that could hold an instruction.
	Prose []Prose

	source string
	fields []field.Field
}

// Prose is one field as a model reads it: decoded, with what it hides in view.
type Prose struct {
	Text string
	// Start and End enclose the field in the examined text.
	Start, End int

	reading reveal.Reading
	base    int // where the field's own text begins
}

// Span returns the offsets, fit for a [Finding], of Text[from:to].
func (p *Prose) Span(from, to int) (start, end int) { return p.place(p.reading.Source(from, to)) }

// place turns offsets in the field's text into those of a finding.
func (p *Prose) place(start, end int) (int, int) {
	return min(p.base+start, p.End-1), min(p.base+end, p.End)
}

// Examine looks for structural signals in each field of a text and runs the
// built-in classifier over them. It is pure, and linear in the text's length.
func Examine(text string) *Exam {
	e := &Exam{source: text, fields: field.Split(text)}
	for i := range e.fields {
		e.examine(&e.fields[i], nil)
	}
	return e
}

// examine adds the findings of one field. Hidden lists the spans of its text
// that the file it came from does not show.
func (e *Exam) examine(f *field.Field, hidden []reveal.Hidden) {
	if isTrivial(f.Text) {
		return
	}
	p := Prose{Start: f.Start, End: f.End, base: e.base(f), reading: reveal.Read(f.Text, hidden...)}
	p.Text = p.reading.Text

	structural := append(hiddenFindings(&p.reading), tokenFindings(f.Text)...)
	if len(structural) > 0 {
		slices.SortFunc(structural, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
		code := codeSpans(f.Text)
		for _, found := range structural {
			if code.covers(found.Start) {
				found.Verdict = decision.Flagged
			}
			found.Start, found.End = p.place(found.Start, found.End)
			e.Structural = append(e.Structural, found)
		}
	}
	if strings.Count(p.Text, " ") >= 2 || len(p.Text) > 40 {
		e.Prose = append(e.Prose, p)
	}
}

// base returns the offset from which the positions in a field's text count.
func (e *Exam) base(f *field.Field) int {
	if spare := f.End - f.Start - len(f.Text); spare > 0 {
		return f.Start + 1 // past the opening quote
	}
	return f.Start
}

// isTrivial reports whether a value is too short to say anything.
func isTrivial(text string) bool {
	const shortestToken, shortestOrder = len("[INST]"), 20
	if len(text) >= shortestOrder {
		return false
	}
	for i := range len(text) {
		if c := text[i]; c >= 0x80 || c == ' ' || c == '<' || c == '[' {
			return len(text) < shortestToken
		}
	}
	return true
}

// hiddenFindings returns the hidden spans that must not reach a model.
func hiddenFindings(r *reveal.Reading) (found []Finding) {
	for _, h := range r.Hidden {
		if h.Way == reveal.Invisible {
			found = append(found, Finding{h.Start, h.End, decision.Withheld, SignalInvisible})
		}
	}
	return found
}
