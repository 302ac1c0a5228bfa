// Package replay tries a policy on the decisions in a log. Start at [Run] for
// what would change, or at [Suggest] for the policy that would have let the
// work through.
package replay

import (
	"fmt"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/policy"
	"belay/inspect/visible"
)

// A Change is a past call on which the candidate would decide otherwise.
type Change struct {
	ID   string            `json:"id"`
	Time time.Time         `json:"time"`
	Task string            `json:"task,omitempty"`
	Call string            `json:"call"`
	Was  decision.Decision `json:"was"`
	Now  decision.Decision `json:"now"`
	// Unknown means that it depends on text that the log does not keep. Now is
	// then only one of the decisions that could follow.
	Unknown bool `json:"unknown,omitempty"`
}

// A Summary counts what a replay found.
type Summary struct {
	Calls    int `json:"calls"`
	Stricter int `json:"stricter"`
	Looser   int `json:"looser"`
	Unknown  int `json:"unknown"`
	// Older counts records before the period, and Skipped lines that were not
	// records.
	Older   int `json:"older"`
	Skipped int `json:"skipped"`
	// Notes name the parts of the candidate that a log cannot test.
	Notes []string `json:"notes,omitempty"`
}

// Run decides each logged call again under p, and shows each change to each,
// which may be nil. It keeps no record, so a log may be long.
func Run(p *policy.Policy, logs *decision.Logs, each func(Change)) (Summary, error) {
	var s Summary
	unscored := 0
	for r, err := range logs.Records() {
		if err != nil {
			return s, err
		}
		if !r.IsCall() {
			continue
		}
		if s.Calls++; r.Facts.Stakes == "" {
			unscored++
		}
		now, unknown := policy.Evaluate(p, *r.Facts), false
		if matched, missing := p.Unsearched(*r.Facts); missing {
			if other := policy.Evaluate(p, matched); other.Outcome != now.Outcome {
				now, unknown = other, true
			}
		}
		unknown = unknown || now.Outcome != r.Outcome && p.ReadsMasked(*r.Facts)
		switch {
		case unknown:
			s.Unknown++
		case now.Outcome == r.Outcome:
			continue
		case policy.Gravity(now.Outcome) > policy.Gravity(r.Outcome):
			s.Stricter++
		default:
			s.Looser++
		}
		if each != nil {
			each(Change{r.ID, r.Time, r.Task, r.Facts.Name(), r.Decision, now, unknown})
		}
	}
	s.Older, s.Skipped = logs.Older, logs.Skipped
	if s.Unknown > 0 {
		s.Notes = append(s.Notes, "A new content pattern or limit, or a pattern on a masked value, needs the calls' text, which the log does not keep.")
	}
	if unscored > 0 && p.NeedsScores() {
		s.Notes = append(s.Notes, fmt.Sprintf("Calls in records of format 1, which have no stakes or score, so that thresholds are not tested: %d.", unscored))
	}
	if len(p.Quoted()) > 0 {
		s.Notes = append(s.Notes, "Quote marks need the prompts' text, which the log does not keep, so a change to them is not tested.")
	}
	return s, nil
}

// String gives the change on one line that is safe for a terminal.
func (c Change) String() string {
	now := string(c.Now.Outcome)
	if c.Unknown {
		now = "perhaps " + now
	}
	line := fmt.Sprintf("%s  %s  %s (%s) -> %s (%s)  %s", c.Time.UTC().Format(time.DateTime), c.ID, c.Was.Outcome, c.Was.Rule, now, c.Now.Rule, c.Call)
	unbound := c.Now.Unbound
	if len(unbound) == 0 {
		unbound = c.Was.Unbound
	}
	if len(unbound) > 0 {
		line += " to " + strings.Join(unbound, ", ")
	}
	return visible.Line(line)
}

func (s Summary) String() string {
	lines := []string{fmt.Sprintf("%d of %d calls would change: %d stricter, %d looser.", s.Stricter+s.Looser, s.Calls, s.Stricter, s.Looser)}
	if s.Unknown > 0 {
		lines = append(lines, fmt.Sprintf("Calls that cannot be decided from the log: %d.", s.Unknown))
	}
	if len(s.Notes) > 0 {
		lines = append(append(lines, s.Notes...), "Try those with `belay gate` or `belay replay --transcripts`.")
	}
	if left := decision.LeftOut(s.Older, s.Skipped); left != "" {
		lines = append(lines, left)
	}
	return strings.Join(lines, "\n")
}
