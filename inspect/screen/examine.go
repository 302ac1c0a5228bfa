package screen

import (
	"cmp"
	"slices"
	"sync"

	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/screen/classify"
	"belay/inspect/screen/reveal"
	"belay/inspect/screen/words"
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

	fields []field.Field
	whole  bool // the one field is a file's text, in no format
}

// Prose is one field as a model reads it: decoded, with what it hides in view.
type Prose struct {
	Text string
	// Start and End enclose the field in the examined text.
	Start, End int

	reading *reveal.Reading // nil where Text is the field's own
	base    int             // where the field's own text begins
}

// Span returns the offsets, fit for a [Finding], of Text[from:to].
func (p *Prose) Span(from, to int) (start, end int) {
	if p.reading != nil {
		from, to = p.reading.Source(from, to)
	}
	return p.place(from, to)
}

// place turns offsets in the field's text into those of a finding.
func (p *Prose) place(start, end int) (int, int) {
	return min(p.base+start, p.End-1), min(p.base+end, p.End)
}

// Examine looks for structural signals in each field of a text and runs the
// built-in classifier over them. It is pure, and linear in the text's length.
func Examine(text string) *Exam {
	return examine(field.Split(text), nil)
}

// An examiner is the memory that one examination reuses from field to field.
type examiner struct {
	*Exam
	classifier classify.Reader
	scanner    words.Scanner
}

var examiners = sync.Pool{New: func() any {
	return &examiner{classifier: classify.Reader{Model: classify.BuiltIn()}}
}}

// examine makes the exam of some fields. If they are a file's text, there is
// one, and hidden lists the spans of it that the file does not show.
func examine(fields []field.Field, hidden []reveal.Hidden) *Exam {
	exam := &Exam{fields: fields}
	e := examiners.Get().(*examiner)
	e.Exam = exam
	for i := range fields {
		if !isTrivial(fields[i].Text) {
			e.field(&fields[i], hidden)
		}
	}
	e.Exam = nil
	slices.SortStableFunc(exam.Structural, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	examiners.Put(e)
	return exam
}

func (e *examiner) field(f *field.Field, hidden []reveal.Hidden) {
	reading := reveal.Read(f.Text, hidden...)
	p := Prose{Text: reading.Text, Start: f.Start, End: f.End, base: base(f)}

	code := code{text: f.Text}
	structural := append(e.hiddenFindings(&reading, len(hidden), &code), tokenFindings(&code)...)
	for _, found := range structural {
		found.Start, found.End = p.place(found.Start, found.End)
		e.Structural = append(e.Structural, found)
	}
	if !words.CouldInstruct(p.Text) {
		return
	}
	if reading.Text != f.Text {
		p.reading = new(reading)
	}
	e.Prose = append(e.Prose, p)
	result := e.classifier.Read(p.Text)
	e.Score = max(e.Score, result.Score())
	for _, passage := range result.Passages {
		start, end := p.Span(passage.Start, passage.End)
		e.Suspected = append(e.Suspected, Finding{Start: start, End: end, Verdict: decision.Flagged, Signal: SignalClassifier})
	}
}

// base returns the offset from which the positions in a field's text count.
func base(f *field.Field) int {
	if f.End-f.Start > len(f.Text) {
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
