package report

import (
	"math"
	"slices"
)

// A Spread sums up a set of times.
type Spread struct {
	Count    int     `json:"count"`
	MedianMS float64 `json:"median_ms"`
	P95MS    float64 `json:"p95_ms"`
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
