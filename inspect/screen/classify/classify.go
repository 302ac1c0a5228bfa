// Package classify is the built-in classifier: a linear model that scores short
// runs of sentences for prompt injection. Start at [BuiltIn] and [Reader].
package classify

import (
	_ "embed"
	"math"

	"belay/inspect/screen/words"
)

// Window is the most sentences that are scored together.
const Window = 3

// A Model is a header and then one signed byte for each weight. It is read in
// place, so it costs nothing to load.
type Model string

const (
	// header names the format; the byte after it is the threshold.
	header = "belay-classifier 1\n"
	// unit is the number of steps that make a weight of 1, and thresholdUnit
	// a threshold of 1.
	unit, thresholdUnit = 48, 16
)

//go:embed model.bin
var builtIn string

// BuiltIn returns the model that ships with belay.
func BuiltIn() Model { return Model(builtIn) }

// NewModel packs [Size] weights, and the sum at which a window is flagged.
func NewModel(weights []float32, threshold float64) Model {
	packed := append([]byte(header), byte(min(math.Round(threshold*thresholdUnit), math.MaxUint8)))
	for _, w := range weights {
		packed = append(packed, byte(int8(max(min(math.Round(float64(w)*unit), math.MaxInt8), math.MinInt8))))
	}
	return Model(packed)
}

func (m Model) threshold() float32 { return float32(m[len(header)]) / thresholdUnit }

func (m Model) sum(features []uint32) float32 {
	weights, total := m[len(header)+1:][:Size], 0
	for _, i := range features {
		total += int(int8(weights[i%Size]))
	}
	return float32(total) / unit
}

// A Passage is a span of a text.
type Passage struct{ Start, End int }

// A Result is what the classifier makes of one text.
type Result struct {
	// Margin is by how much the highest window passes the threshold.
	Margin float64
	// Passages are the flagged ones, in order.
	Passages []Passage
}

// Score puts the margin on a scale from 0 to 1, where the threshold is 0.5. It
// is not a probability.
func (r Result) Score() float64 { return 1 / (1 + math.Exp(-r.Margin)) }

// A Reader classifies texts one at a time, reusing its memory.
type Reader struct {
	Model     Model
	scanner   words.Scanner
	extractor Extractor
}

// Read scores every run of up to [Window] sentences, so that a long text does
// not drown a passage.
func (r *Reader) Read(text string) Result {
	var result Result
	var recent [Window]struct {
		start int
		sum   float32
	}
	threshold, top, count := r.Model.threshold(), float32(math.Inf(-1)), 0
	score := func(s *words.Sentence, f *Features) {
		copy(recent[1:], recent[:])
		recent[0].start = s.Start
		recent[0].sum = r.Model.sum(f.Wording)*f.Scale + r.Model.sum(f.Meaning)
		count++
		sum, best, start := recent[0].sum, recent[0].sum, s.Start
		for _, earlier := range recent[1:min(count, Window)] {
			if sum += earlier.sum; sum > best {
				best, start = sum, earlier.start
			}
		}
		best -= f.Handicap
		top = max(top, best)
		// A sentence that adds nothing does not join the passage before it.
		if best >= threshold && recent[0].sum > 0 {
			result.flag(start, s.End)
		}
	}
	r.scanner.Reset(text)
	for block := r.scanner.Next(); len(block) > 0; block = r.scanner.Next() {
		r.extractor.Each(block, score)
	}
	r.scanner.Reset("") // so as not to keep the text alive
	result.Margin = float64(top - threshold)
	return result
}

func (r *Result) flag(start, end int) {
	const maxGap = len("\r\n\r\n")
	if last := len(r.Passages) - 1; last >= 0 && start <= r.Passages[last].End+maxGap {
		r.Passages[last].End = end
		return
	}
	r.Passages = append(r.Passages, Passage{start, end})
}
