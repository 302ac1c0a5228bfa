package report

import (
	"fmt"

	"belay/inspect/decision"
)

// Reviews is what the reviewer did, and what it cost.
type Reviews struct {
	Calls int `json:"calls"`
	// Outcomes counts the calls by yes, no, or why the built-in decision stood.
	Outcomes map[string]int `json:"outcomes"`
	// Tokens include those of exams.
	Tokens int `json:"tokens"`
	// WaitedMS is the time that all calls waited, and LongestMS the longest wait.
	WaitedMS  float64 `json:"waited_ms"`
	LongestMS float64 `json:"longest_ms"`
}

// Add counts a record's review, if it has one.
func (v *Reviews) Add(r *decision.Record) {
	if r.Facts == nil || r.Facts.Review == nil || r.Layer == decision.Review {
		return
	}
	a := r.Facts.Review
	if v.Tokens += a.Tokens; !r.IsCall() {
		return
	}
	if v.Calls++; v.Outcomes == nil {
		v.Outcomes = map[string]int{}
	}
	count(v.Outcomes, a.Outcome())
	if !r.Observed {
		v.WaitedMS, v.LongestMS = v.WaitedMS+a.WaitedMS, max(v.LongestMS, a.WaitedMS)
	}
}

func (v Reviews) String() string {
	if v.Calls == 0 {
		return "none"
	}
	return fmt.Sprintf("%d (%s), %d tokens, %s of waiting, at most %s for one", v.Calls, counts(v.Outcomes),
		v.Tokens, milliseconds(v.WaitedMS), milliseconds(v.LongestMS))
}
