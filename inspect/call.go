package inspect

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/evidence"
	"belay/inspect/policy"
	"belay/inspect/review"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// A Ruling is what became of a call.
type Ruling struct {
	// ID is the decision's.
	ID string
	// Refusal is empty if the call may go. It quotes no untrusted text.
	Refusal string
	// Vouched means that a person consented to this very call.
	Vouched bool

	// record is set on a refusal, and pending means that a person can still approve the call.
	record  decision.Record
	pending bool
}

// Pending reports whether a person can still approve the call.
func (r Ruling) Pending() bool { return r.pending }

// A traced call is ready to be decided.
type traced struct {
	task.ID
	call wire.Call
	view *task.View
	// rules is the policy under which a proposed call was traced.
	rules *policy.Policy
	// match is set on a tool request.
	match *task.Match
	// keepScope has the task's later turns inherit what is said about the call.
	keepScope func(context.Context)
	// trace is nil for a malformed call. facts start as a copy of its own.
	trace *evidence.Trace
	facts decision.Facts
	// unseen means that the provider's own tools may have read text that belay has not.
	unseen bool
	// counted is what the call has added to its task's totals, by their keys in the store.
	counted map[string]float64
	// refusedBefore means that the task was refused a call with this effect.
	refusedBefore bool
	// reviewer is nil if the task has none, and pending if the call needs no review.
	reviewer *review.Reviewer
	pending  *review.Pending
}

// effect is nil for a malformed call.
func (c *traced) effect() *effect.Call {
	if c.trace == nil {
		return nil
	}
	return c.trace.Effect
}

// rule decides the calls and records each, then waits on all their holds at
// once, so that a person sees them together.
func (in *Inspector) rule(ctx context.Context, x Exchange, since time.Time, layer decision.Layer, calls []traced) []Ruling {
	records := make([]decision.Record, len(calls))
	holds := make([]string, len(calls))
	for i := range calls {
		in.count(ctx, &calls[i])
		in.startReview(&calls[i])
	}
	for i, c := range calls {
		records[i] = decision.Record{ID: decision.NewID(), Time: time.Now().UTC(), Task: c.Name, Layer: layer, Trace: x.Trace}
		if c.pending != nil && in.observe && in.observeLater(x, since, records[i], c) {
			continue
		}
		if c.pending != nil && !in.observe {
			c.facts.Review = c.pending.Wait(ctx)
		}
		holds[i] = in.decide(ctx, x, &records[i], c)
		if x.Partial && !in.observe && records[i].Outcome == decision.Hold {
			continue
		}
		if r := &records[i]; r.Outcome != decision.Allow || vouched(r.Facts) {
			c.keepScope(ctx)
		}
		in.Record(x, since, &records[i])
	}
	rulings := make([]Ruling, len(calls))
	var waits sync.WaitGroup
	for i, r := range records {
		if holds[i] == "" {
			rulings[i] = in.ruling(r, r.Outcome, calls[i].match)
			continue
		}
		r.ID = holds[i]
		waits.Go(func() { rulings[i] = in.ruling(r, in.Holds.Wait(ctx, r.ID, x.Arrived), calls[i].match) })
	}
	waits.Wait()
	for i := range calls {
		if rulings[i].Refusal != "" {
			in.uncount(ctx, &calls[i])
		}
	}
	return rulings
}

// decide fills in the record of a call, and returns the id of its hold if one is pending.
func (in *Inspector) decide(ctx context.Context, x Exchange, r *decision.Record, c traced) (hold string) {
	r.Reviewer = c.reviewer.Name()
	if c.call.Malformed {
		r.Outcome, r.Rule, r.Cause = decision.Block, "malformed-call", "The arguments were cut off, or are not valid JSON."
		return ""
	}
	rules := in.Policy()
	r.Decision, r.Facts = policy.Decide(rules, c.facts), &c.facts
	// A pointer into c would keep the whole conversation for as long as the record.
	defer func() { r.Facts = new(c.facts) }()
	// Where another rule stands, its remedy is all that is needed.
	if c.refusedBefore && r.Outcome == decision.Allow {
		c.facts.RefusedBefore = true
		r.Decision = policy.Decide(rules, c.facts)
	}
	if r.Outcome != decision.Hold || in.observe || in.Holds == nil {
		return ""
	}
	ask := in.ask(x, *r, c)
	if consent := in.Holds.Released(ctx, ask); consent.Release != "" {
		c.facts.Release, r.Of, r.Grant, r.By, r.Identity = consent.Release, consent.Hold, consent.Grant, consent.By.Name, consent.By.Identity
		r.Decision = policy.Decide(rules, c.facts)
		return ""
	}
	if x.Partial {
		return ""
	}
	hold, err := in.Holds.Open(ctx, ask)
	if err != nil {
		r.Cause = err.Error()
	} else if hold != r.ID {
		r.Of = hold
	}
	return hold
}

func vouched(f *decision.Facts) bool {
	return f.Release == decision.Approval || f.Release == decision.Grant
}

func (in *Inspector) ruling(r decision.Record, outcome decision.Outcome, match *task.Match) Ruling {
	switch {
	case outcome == decision.Approved || outcome == decision.Granted:
		return Ruling{ID: r.ID, Vouched: true}
	case in.observe:
		return Ruling{ID: r.ID}
	case outcome == decision.Allow:
		return Ruling{ID: r.ID, Vouched: vouched(r.Facts)}
	}
	what := "held this call for a person to approve"
	switch outcome {
	case decision.Hold:
		if r.Cause != "" {
			what = "held this call but cannot put it to a person just now"
		}
	case decision.Block:
		what = "blocked this call"
	case decision.Denied, decision.Withdrawn:
		what = "held this call and a person denied it"
	}
	reason := decision.Reason(r.Rule)
	if r.Facts == nil {
		reason = r.Cause
	}
	if match != nil && r.Outcome == decision.Hold {
		reason = match.Explain(r.Rule, reason)
	}
	text := fmt.Sprintf("belay %s, so it was not carried out (rule %s, decision %s). %s", what, r.Rule, r.ID, reason)
	return Ruling{ID: r.ID, Refusal: strings.TrimSpace(text), record: r, pending: outcome == decision.Hold && r.Cause == ""}
}
