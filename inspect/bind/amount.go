package bind

import (
	"iter"
	"math"
	"strconv"

	"belay/inspect/effect"
)

// sameAmount reports whether a request has no other sum than the proposal's.
func (p *proposal) sameAmount(request *effect.Call) bool {
	for _, n := range amounts(request) {
		if len(p.sums) > 0 && !p.sums[n] {
			return false
		}
	}
	return true
}

// changesSum reports whether a request gives one of the proposal's own arguments another
// sum. A tool may add others, such as a total or a fee.
func (p *proposal) changesSum(request *effect.Call) bool {
	for key, n := range amounts(request) {
		if p.sumKeys[key] && !p.sums[n] {
			return true
		}
	}
	return false
}

// readSums notes the proposal's sums, in whole units and in hundredths.
func (p *proposal) readSums() {
	p.sums, p.sumKeys = map[float64]bool{}, map[string]bool{}
	for key, n := range amounts(p.Call) {
		p.sumKeys[key], p.sums[n], p.sums[math.Round(n*100)] = true, true, true
	}
}

// amounts yields a call's sums with their keys.
func amounts(c *effect.Call) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, a := range c.Args {
			if !a.Amount() {
				continue
			}
			if n, err := strconv.ParseFloat(a.Text, 64); err == nil && !yield(a.Key, n) {
				return
			}
		}
	}
}
