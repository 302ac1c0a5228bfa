package report

import (
	"cmp"
	"fmt"

	"belay/inspect/decision"
	"belay/inspect/rate"
)

// Asked is what a set of holds cost the people who were asked.
type Asked struct {
	// Asks counts holds. A retry that joins a pending hold is not a new ask.
	Asks            int     `json:"asks"`
	AsksPer100Tasks float64 `json:"asks_per_100_tasks"`
	// Approval is the share of people's answers that released the call.
	Approval       rate.Rate `json:"approval_rate"`
	TimeToDecision Spread    `json:"time_to_decision"`
	// RubberStamp is the share of approvals that came within the reading time.
	RubberStamp rate.Rate `json:"rubber_stamp_rate"`
}

// An AskKind is one rule on one class of call.
type AskKind struct {
	Rule  string         `json:"rule"`
	Class decision.Class `json:"class,omitempty"`
}

// RuleAsks are the asks of one kind.
type RuleAsks struct {
	AskKind
	Asked
}

// Cells gives the rule, the class, the asks, their number per 100 tasks, the
// approvals, the rubber stamps and the time to decision.
func (a RuleAsks) Cells() []string {
	of := func(r rate.Rate) string { return fmt.Sprintf("%d/%d", r.Count, r.Total) }
	return []string{
		a.Rule, string(cmp.Or(a.Class, "-")), fmt.Sprint(a.Asks), fmt.Sprintf("%.1f", a.AsksPer100Tasks),
		of(a.Approval), of(a.RubberStamp), a.TimeToDecision.String(),
	}
}

// An askTally is [Asked] under way.
type askTally struct {
	asks, approvals, stamps int
	waits                   sample
}

func (a *askTally) finish(tasks int) Asked {
	asked := Asked{
		Asks: a.asks, Approval: rate.Of(a.approvals, len(a.waits)),
		TimeToDecision: a.waits.spread(), RubberStamp: rate.Of(a.stamps, a.approvals),
	}
	if tasks > 0 {
		asked.AsksPer100Tasks = 100 * float64(a.asks) / float64(tasks)
	}
	return asked
}

// askTallies returns the tallies that a hold or its review counts in.
func (t *tally) askTallies(r *decision.Record) []*askTally {
	kind := AskKind{r.Rule, r.Class}
	if t.asked[kind] == nil {
		if len(t.asked) == maxKinds {
			return []*askTally{&t.allAsked}
		}
		t.asked[kind] = new(askTally)
	}
	return []*askTally{&t.allAsked, t.asked[kind]}
}
