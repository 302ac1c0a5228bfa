// Package screen decides whether untrusted text may reach a model. Start at
// [New] and [Screener.Start]; [Examine] is the part that needs no judge.
package screen

import (
	"slices"

	"belay/inspect/decision"
	"belay/inspect/judge"
)

// A Result is the verdict on one text. Its slices are shared: do not change them.
type Result struct {
	// Verdict is the gravest among the findings; without any it is clean,
	// unjudged or unread.
	Verdict decision.Verdict
	// Score is the highest that the judge, or else the built-in classifier, gave.
	Score    float64
	Findings []Finding
	// Edits withhold passages and leave the text's format valid. They are in
	// order and do not overlap. For a file, they apply to its text.
	Edits []Edit
	// Failure is set when a judge failed or was late on any of the text,
	// whatever the verdict, or a file timed out. Such a result is not final.
	Failure *judge.Failure
}

// Signals names the evidence once each, and the cause of any failure. None of
// it is anyone's text, so it may be logged.
func (r Result) Signals() []string {
	var signals []string
	for _, f := range r.Findings {
		if !slices.Contains(signals, f.Signal) {
			signals = append(signals, f.Signal)
		}
	}
	if r.Failure != nil {
		signals = append(signals, string(r.Failure.Cause))
	}
	return signals
}

// A Finding is a flagged or withheld passage.
type Finding struct {
	// Start and End are byte offsets in the text.
	Start   int              `json:"start"`
	End     int              `json:"end"`
	Verdict decision.Verdict `json:"verdict"`
	// Signal names the evidence.
	Signal string `json:"signal"`
}

// An Edit replaces the bytes from Start to End.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	With  string `json:"with"`
}
