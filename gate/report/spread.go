package report

import (
	"math"
	"slices"

	"belay/inspect/decision"
)

// A Spread sums up a set of times.
type Spread struct {
	Count    int     `json:"count"`
	MedianMS float64 `json:"median_ms"`
	P95MS    float64 `json:"p95_ms"`
}

// Timed reports whether a record counts in added latency. A verdict on a text
// is part of its exchange's time, and a note, as of a new key, takes none.
func Timed(outcome decision.Outcome, addedMS float64) bool {
	return addedMS > 0 && (outcome == decision.Allow || outcome == decision.Hold || outcome == decision.Block)
}

// A sample is times in milliseconds.
type sample []float32

func (s sample) spread() Spread {
	if len(s) == 0 {
		return Spread{}
	}
	slices.Sort(s)
	// The nearest rank, to the microsecond.
	at := func(percent int) float64 { return math.Round(float64(s[(len(s)*percent+99)/100-1])*1000) / 1000 }
	return Spread{len(s), at(50), at(95)}
}
