package screen

import (
	"cmp"
	"iter"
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
// Inside a string that has escapes, a finding's offsets count decoded bytes from
// the start of the string.
type Exam struct {
	// Structural findings are withheld, or flagged where they are quoted as code.
	Structural []Finding
	// Suspected findings are the built-in classifier's, and are only flagged.
	Suspected []Finding
	// Score is the classifier's highest, from 0 to 1. It fires from 0.5.
	Score float64
	// Prose has an entry for each field that could hold an instruction, and
	// several for a very long one.
	Prose []Prose

	text     string
	allowed  Passages
	readings int  // the bytes that the readings of its fields take
	whole    bool // it is a file's, and one field whatever its format
}

// Prose is one field as a model reads it: decoded, with what it hides in view.
type Prose struct {
	Text string
	// Start and End enclose the field in the examined text.
	Start, End int

	reading *reveal.Reading // nil where Text is the field's own
	base    int             // where the source of Text begins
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
	return examine(text, nil, nil)
}

// An examiner is the memory that one examination reuses from field to field.
type examiner struct {
	*Exam
	reader     reveal.Reader
	classifier classify.Reader
	scanner    words.Scanner
	// mentionChecks is how many more tokens may be matched against mentions.txt, which is slow.
	mentionChecks int
}

var examiners = sync.Pool{New: func() any {
	return &examiner{classifier: classify.Reader{Model: classify.BuiltIn()}}
}}

// examine makes the exam of a text. If it is a file's, hidden lists the spans
// that the file does not show.
func examine(text string, hidden spans, allowed Passages) *Exam {
	exam := &Exam{text: text, allowed: allowed, whole: len(hidden) > 0}
	e := examiners.Get().(*examiner)
	e.Exam, e.mentionChecks = exam, 32+len(text)/256
	for f := range exam.fields() {
		if !canSay(f.Text) {
			continue
		}
		e.reader = reveal.Reader{}
		for in := range pieces(f.Text) {
			e.piece(&f, in, hiddenIn(in, hidden))
		}
	}
	e.Exam, e.reader = nil, reveal.Reader{}
	e.scanner.Reset("") // the pool must not keep the text alive
	slices.SortStableFunc(exam.Structural, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	examiners.Put(e)
	return exam
}

func (e *Exam) fields() iter.Seq[field.Field] {
	if e.whole {
		return slices.Values([]field.Field{{Text: e.text, End: len(e.text)}})
	}
	return field.All(e.text)
}

// piece examines a span of a field's text.
func (e *examiner) piece(f *field.Field, in span, hidden []reveal.Hidden) {
	text := e.allowed.blank(f.Text[in.start:in.end])
	reading := e.reader.Read(text, hidden...)
	p := Prose{Text: reading.Text, Start: f.Start, End: f.End, base: base(f) + in.start}

	code := code{text: text}
	for _, found := range append(e.hiddenFindings(&reading, len(hidden), &code), e.tokenFindings(&code)...) {
		found.Start, found.End = p.place(found.Start, found.End)
		e.Structural = list(e.Structural, found)
	}
	if !words.CouldInstruct(p.Text) {
		return
	}
	if reading.Text != text {
		reading.Hidden = nil
		p.reading = new(reading)
		e.readings += reading.Size()
	}
	result := e.classifier.Read(p.Text)
	e.Score = max(e.Score, result.Score())
	for _, passage := range result.Passages {
		start, end := p.Span(passage.Start, passage.End)
		e.Suspected = list(e.Suspected, Finding{Start: start, End: end, Verdict: decision.Flagged, Signal: SignalClassifier})
	}
	if e.readings > maxReadings {
		p.Text, p.reading = text, nil
	}
	if len(e.Prose) < maxProse {
		e.Prose = append(e.Prose, p)
	} else if len(e.Prose) == maxProse {
		e.Prose = append(e.Prose, Prose{Text: e.text[f.Start:], Start: f.Start, End: len(e.text), base: f.Start})
	}
}

// base returns the offset from which the positions in a field's text count.
func base(f *field.Field) int {
	if f.End-f.Start > len(f.Text) {
		return f.Start + 1 // past the opening quote
	}
	return f.Start
}

// canSay reports whether a value is long enough to say anything.
func canSay(text string) bool {
	const shortestToken, shortestOrder = len("[INST]"), 20
	if len(text) >= shortestOrder {
		return true
	}
	for i := range len(text) {
		if c := text[i]; c >= 0x80 || c == ' ' || c == '<' || c == '[' {
			return len(text) >= shortestToken
		}
	}
	return false
}
