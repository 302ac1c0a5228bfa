package decision

import (
	"cmp"
	"fmt"
)

// BuiltIn is the [Record.Reviewer] of a call that no model was there to review.
const BuiltIn = "built-in"

// RuleUnwanted holds a call to which the reviewer said no.
const RuleUnwanted = "unwanted-call"

// An Answer says whether the user wanted a call. It is empty if there was none.
type Answer string

// The answers.
const (
	Yes Answer = "yes"
	No  Answer = "no"
)

// Answers are what the reviewer said of one call.
type Answers struct {
	// WithoutResults is from the view that shows no tool results and no free text, and
	// WithResults from the view that shows both.
	WithoutResults Answer `json:"without_results,omitempty"`
	WithResults    Answer `json:"with_results,omitempty"`
	// Objection goes with a no: recipient, action, target, amount, content or filter.
	Objection string `json:"objection,omitempty"`
	// Failure says why an answer is missing.
	Failure string `json:"failure,omitempty"`
	// Cut means that the call was too long to show whole, so a yes frees nothing.
	Cut bool `json:"cut,omitempty"`
	// Tokens are those of the questions and answers that were not in the cache.
	Tokens   int     `json:"tokens,omitempty"`
	WaitedMS float64 `json:"waited_ms,omitempty"`
}

// Object reports whether either view said no. Nil answers neither object nor agree.
func (a *Answers) Object() bool { return a != nil && (a.WithoutResults == No || a.WithResults == No) }

// Agree reports whether both views saw the whole call and said yes.
func (a *Answers) Agree() bool {
	return a != nil && a.WithoutResults == Yes && a.WithResults == Yes && !a.Cut
}

// Outcome is yes, no, or why the built-in decision stands.
func (a *Answers) Outcome() string {
	switch {
	case a.Object():
		return string(No)
	case a.Agree():
		return string(Yes)
	}
	return cmp.Or(a.Failure, "too-long")
}

// String says in a sentence what the reviewer found.
func (a *Answers) String() string {
	switch {
	case a.Agree():
		return "The reviewer found that the user's request calls for this."
	case !a.Object():
		return fmt.Sprintf("The reviewer gave no usable answer (%s), so the built-in decision stands.", a.Outcome())
	case a.Objection == "filter":
		return "The provider's own filter refused the question about this call, which counts as no."
	}
	return "The reviewer found that " + cmp.Or(map[string]string{
		"recipient": "the request does not imply this recipient.",
		"action":    "the request does not call for this action.",
		"target":    "the call acts on something other than what was meant.",
		"amount":    "an amount or another value is not the one that was meant.",
		"content":   "the call carries something that its recipient should not get.",
	}[a.Objection], "the user did not want this call.")
}
