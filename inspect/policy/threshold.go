package policy

import (
	"fmt"
	"strconv"

	"belay/inspect/decision"
)

// Threshold returns the built-in score from which a call with these stakes is held.
func (p *Policy) Threshold(stakes decision.Stakes) float64 {
	if threshold, ok := p.thresholds[stakes]; ok {
		return threshold
	}
	switch stakes {
	case decision.Visits: // most visits have no stakes, and those that are left are already in doubt
		return 0.25
	case decision.Persists:
		return 0.55
	default:
		return 0.5
	}
}

// readThreshold reads one entry of "thresholds: {spend: 0.3, persist: off}".
func (p *Policy) readThreshold(name string, n node) error {
	stakes, err := choose("kind of stakes", name, decision.Visits, decision.Persists, decision.Sends, decision.Spends, decision.Destroys, decision.Grants, decision.Runs)
	if err != nil {
		return err
	}
	return one(func(text string) error {
		threshold, err := strconv.ParseFloat(text, 64)
		if _, unlike := choose("threshold", text, "off"); unlike == nil {
			threshold = 2 // no score reaches it
		} else if err != nil || !(threshold > 0 && threshold <= 1) {
			return fmt.Errorf("%q is not a threshold: give a number above 0 and up to 1, such as 0.4, or off", text)
		}
		if p.thresholds == nil {
			p.thresholds = map[decision.Stakes]float64{}
		}
		p.thresholds[stakes] = threshold
		return nil
	})(n)
}

// NeedsScores reports whether the policy sets anything that records of format 1 cannot test.
func (p *Policy) NeedsScores() bool { return p.thresholds != nil }
