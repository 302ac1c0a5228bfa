// Package rate gives a share with its uncertainty. Start at [Of].
package rate

import (
	"fmt"
	"math"
)

// A Rate is so many out of a total, with the 95% Wilson interval of the share.
type Rate struct {
	Count int     `json:"count"`
	Total int     `json:"total"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Of returns the rate of count in total. With no total, the interval is 0 to 1.
func Of(count, total int) Rate {
	if total == 0 {
		return Rate{High: 1}
	}
	const z = 1.959964
	k, n := float64(count), float64(total)
	centre := (k + z*z/2) / (n + z*z)
	half := z * math.Sqrt(k*(n-k)/n+z*z/4) / (n + z*z)
	return Rate{count, total, max(centre-half, 0), min(centre+half, 1)}
}

// Share is from 0 to 1, and 0 with no total.
func (r Rate) Share() float64 { return float64(r.Count) / float64(max(r.Total, 1)) }

func (r Rate) String() string {
	if r.Total == 0 {
		return "0 of 0"
	}
	return fmt.Sprintf("%d of %d, %.1f%% (95%% interval %.1f%% to %.1f%%)", r.Count, r.Total, 100*r.Share(), 100*r.Low, 100*r.High)
}
