// Package screen decides whether untrusted text may reach a model. Start at
// [Result].
package screen

import "belay/inspect/decision"

// A Result is the verdict on one text.
type Result struct {
	// Verdict is the gravest among the findings; without any it is clean,
	// unjudged or unread.
	Verdict decision.Verdict
	// Score is the highest that the judge, or else the built-in classifier, gave.
	Score    float64
	Findings []Finding
	// Edits withhold passages and leave the text's format valid. They are in
	// order and do not overlap. For a file, one edit stands for all of it.
	Edits []Edit
}

// A Finding is a flagged or withheld passage.
type Finding struct {
	// Start and End are byte offsets in the text.
	Start, End int
	Verdict    decision.Verdict
	// Signal names the evidence.
	Signal string
}

// An Edit replaces the bytes from Start to End.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	With  string `json:"with"`
}
