package task

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/inspect/digest"
	"belay/inspect/effect"
	"belay/inspect/field"
	"belay/inspect/wire"
)

// The bounds on open calls. The oldest go first.
const (
	openFor      = 5 * time.Minute
	maxOpen      = 1024
	maxOpenBytes = 24 << 20
)

// maxPrompts bounds the arguments of one call that are remembered.
const maxPrompts = 64

// An openCall is a proposal that has no result yet.
type openCall struct {
	ID       ID
	Proposal proposal
	// Token is the name that a task token gave the task, if any.
	Token string
	// After is the history that the model answered with the call.
	After   digest.Sum
	Expires time.Time
	// Written means that the model wrote the call in its text, where no one ruled on it.
	Written bool
	// Refused means that the agent was not given the call. A request that looks like
	// it must not borrow another task's release.
	Refused bool
	// Spent are the effects that the call has covered.
	Spent []uint64

	task *Task
}

type openCalls struct {
	mu    sync.Mutex
	calls []*openCall
}

// Release notes that a proposed call was delivered to the agent. It is open
// until its result shows up, or for five minutes.
func (tr *Tracker) Release(ctx context.Context, t *Task, call wire.Call) {
	tr.open.add(tr.newOpenCall(t, call), tr.now())
	// An argument may become the prompt of another agent.
	left := maxPrompts
	for f := range field.All(call.Args) {
		if len(f.Text) >= minPrint {
			tr.remember(ctx, wire.Assistant, f.Text, t, t)
			if left--; left == 0 {
				break
			}
		}
	}
}

// Refuse notes that a proposed call was kept from the agent. A request that carries
// it out all the same is judged in its task, with no release.
func (tr *Tracker) Refuse(_ context.Context, t *Task, call wire.Call) {
	o := tr.newOpenCall(t, call)
	o.Refused = true
	tr.open.add(o, tr.now())
}

// releaseWritten opens the call that a model wrote in its text, if any.
func (tr *Tracker) releaseWritten(t *Task, text string) {
	if call, ok := writtenCall(text); ok && t != nil && len(t.tools) == 0 {
		o := tr.newOpenCall(t, *call)
		o.Written = true
		tr.open.add(o, tr.now())
	}
}

func (tr *Tracker) newOpenCall(t *Task, call wire.Call) *openCall {
	return &openCall{
		ID: t.id, Proposal: readProposal(call, effect.Of(call, toolNamed(t.tools, call.Name))),
		Token: t.bound.Task, After: t.after, Expires: tr.now().Add(openFor), task: t.kept(),
	}
}

func (c *openCalls) add(o *openCall, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, o)
	first, size := len(c.calls)-1, o.task.size
	for ; first > 0 && len(c.calls)-first < maxOpen; first-- {
		older := c.calls[first-1]
		if older.task != c.calls[first].task {
			size += older.task.size
		}
		if size > maxOpenBytes || now.After(older.Expires) {
			break
		}
	}
	c.calls = slices.Delete(c.calls, 0, first)
}

func (c *openCalls) expire(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = slices.DeleteFunc(c.calls, func(o *openCall) bool { return now.After(o.Expires) })
}

// take returns the open call that a request fits best. It is certain unless another
// task's call fits as well. A call covers each effect once, so that one approval is not
// good for a second payment: a repeat is judged in the same task, on its own origins.
func (c *openCalls) take(r *request, now time.Time) (o *openCall, certain, covers bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var best []*openCall
	top := 0.0
	for _, o := range c.calls {
		if fit := o.fit(r); now.After(o.Expires) {
			continue
		} else if fit > top {
			best, top = append(best[:0], o), fit
		} else if fit == top && fit > 0 {
			best = append(best, o)
		}
	}
	if len(best) == 0 {
		return nil, false, false
	}
	o = choose(best, r)
	certain = o.Refused || !slices.ContainsFunc(best, func(other *openCall) bool {
		// Written calls were never ruled on, so their tasks may differ on them.
		return other.After != o.After && (other.Proposal.Exact != o.Proposal.Exact || o.Written)
	})
	if covers = o.covers(r) && (certain || top > fitsLoosely); covers && r.effect != 0 && o.Proposal.sameAmount(r.Call) {
		o.Spent = append(o.Spent, r.effect)
	}
	return o, certain, covers
}

func (o *openCall) covers(r *request) bool {
	return !o.Refused && !o.Written && !slices.Contains(o.Spent, r.effect)
}

// choose picks among calls that fit equally well. The very call that was released may
// go, whoever else was refused it, but a request that may be a refused call is that call.
func choose(calls []*openCall, r *request) *openCall {
	for _, o := range calls {
		if o.Refused && !slices.ContainsFunc(calls, func(other *openCall) bool { return other.covers(r) && other.Proposal.Exact == o.Proposal.Exact }) {
			return o
		}
	}
	if i := slices.IndexFunc(calls, func(o *openCall) bool { return o.covers(r) }); i >= 0 {
		return calls[i]
	}
	return calls[len(calls)-1]
}

// close ends the calls of the reply that parts begin with, which answered a history.
// Two conversations with the same bytes have a call each, so a result closes only one.
func (c *openCalls) close(after digest.Sum, parts []wire.Part) {
	var answered []uint64
	for _, p := range parts {
		if p.Role == wire.Assistant && p.Call != nil {
			answered = append(answered, exact(*p.Call))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, spent := range []bool{true, false} {
		c.calls = slices.DeleteFunc(c.calls, func(o *openCall) bool {
			if o.After != after || o.Refused || spent != (len(o.Spent) > 0) {
				return false
			}
			i := slices.Index(answered, o.Proposal.Exact)
			if i >= 0 {
				answered = slices.Delete(answered, i, i+1)
				o.task.movedOn.Store(true)
			}
			return i >= 0 || o.Written
		})
	}
}
