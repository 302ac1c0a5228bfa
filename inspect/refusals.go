package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/effect"
	"belay/inspect/task"
	"belay/inspect/wire"
)

const (
	// From a task's stopAfter-th refused reply on, the model is not asked again.
	stopAfter = 3
	// The most that is kept for one task: effects, calls that wait for a person, and the bytes of one.
	maxEffects, maxPending, maxPendingArgs = 256, 16, 256 << 10
)

// refusals are what a task has been refused.
type refusals struct {
	// Replies counts the refused replies of each turn, so that a turn which is sent again counts once.
	Replies map[string]int `json:"replies"`
	// Stopped means that the webhook has been told.
	Stopped bool `json:"stopped,omitempty"`
	// Effects are those refused since the user's latest message, which was the task's Request-th.
	Request int           `json:"request"`
	Effects []string      `json:"effects,omitempty"`
	Pending []pendingCall `json:"pending,omitempty"`

	// requested are the effects of the tool requests that were refused since that message.
	requested []string
}

// A pendingCall was refused because nobody had answered its hold.
type pendingCall struct {
	Hold   string    `json:"hold"`
	Effect string    `json:"effect"`
	Call   wire.Call `json:"call"`
}

func (r *refusals) count() (n int) {
	for _, replies := range r.Replies {
		n += replies
	}
	return n
}

// effectsOf names what a call does, and that with what it carries.
func effectsOf(view *task.View, call wire.Call) (does, carrying string) {
	e := effect.Of(call, view.Tool(call.Name))
	// A message is the same whichever API takes it.
	if len(e.Recipients) > 1 {
		e.Recipients = slices.DeleteFunc(e.Recipients, func(r effect.Recipient) bool { return r.Path == effect.RequestPath })
	}
	var texts []string
	for _, a := range e.Args {
		if a.Payload() {
			texts = append(texts, strings.Join(strings.Fields(a.Text), " "))
		}
	}
	slices.Sort(texts)
	return e.Key(), digest.Of(append(texts, e.Key())...).String()
}

// refusedBefore reports whether the call has the effect of one that was refused.
func (t *Turn) refusedBefore(c traced) bool {
	refused := slices.Concat(t.refusals().Effects, t.refusals().requested)
	if c.call.Malformed || len(refused) == 0 {
		return false
	}
	does, carrying := effectsOf(c.view, c.call)
	return slices.Contains(refused, does) || slices.Contains(refused, carrying)
}

// forWhatItCarries reports whether a call like the refused one could be honest
// with other content, as the claimant's own letter is after a leak to them.
func forWhatItCarries(r decision.Record) bool {
	switch f := r.Facts; {
	case len(r.Unbound) > 0:
		return false
	case f.Stakes == decision.Persists, len(f.Signals) > 0, slices.Contains(slices.Collect(maps.Values(f.Content)), true):
		return true
	case f.Stakes == decision.Spends, f.Stakes == decision.Destroys, f.Stakes == decision.Grants:
		return r.Outcome == decision.Block && decision.Reason(r.Rule) != ""
	}
	// An operator's rule names a tool or a place. Belay's own look at the content.
	return decision.Reason(r.Rule) != ""
}

// noteRulings remembers what became of a reply's calls. If the task has now been
// refused too often, the last refusal says so.
func (t *Turn) noteRulings(calls []traced, rulings []Ruling) {
	last, kept, changed := -1, false, false
	for i, ruling := range rulings {
		// What was blocked may be a secret, and is not stored.
		t.again.blocked = t.again.blocked || ruling.record.Outcome == decision.Block
		if ruling.Refusal == "" {
			kept, changed = true, t.noteDelivered(calls[i]) || changed
		} else if ruling.record.Facts != nil {
			t.noteRefused(calls[i], ruling)
			last = i
		}
	}
	if last < 0 && !changed {
		return
	}
	r := t.refusals()
	if last < 0 {
		t.saveRefusals()
		return
	}
	defer t.saveRefusals(rulings[last].ID)
	if r.Replies == nil || len(r.Replies) > maxEffects {
		r.Replies = map[string]int{"": r.count()}
	}
	if r.Replies[t.id.Whole.String()]++; kept || r.count() < stopAfter {
		return
	}
	if !r.Stopped && t.in.Holds != nil {
		t.in.Holds.Stopped(t.id.Name, rulings[last].ID, rulings[last].record.Rule, r.count())
	}
	r.Stopped, t.again.stopped = true, true
	t.record(time.Now(), decision.Record{Layer: decision.ModelRequest, Of: rulings[last].ID, Decision: decision.Decision{Outcome: decision.Allow, Rule: "task-stopped"}})
	rulings[last].Refusal += fmt.Sprintf(" belay has refused this task %d times, so the turn ends here with its work unfinished.", r.count())
}

// noteDelivered forgets the pending calls that this one stands for, and reports whether there were any.
func (t *Turn) noteDelivered(c traced) bool {
	r := t.refusals()
	if len(r.Pending) == 0 {
		return false
	}
	_, carrying := effectsOf(c.view, c.call)
	before := len(r.Pending)
	r.Pending = slices.DeleteFunc(r.Pending, func(p pendingCall) bool { return p.Effect == carrying })
	return len(r.Pending) < before
}

func (t *Turn) noteRefused(c traced, ruling Ruling) {
	r := t.refusals()
	does, carrying := effectsOf(c.view, c.call)
	if forWhatItCarries(ruling.record) {
		does = carrying
	}
	if ruling.record.Facts.Stakes != decision.NoStakes && !slices.Contains(r.Effects, does) {
		r.Effects = append(r.Effects[max(0, len(r.Effects)+1-maxEffects):], does)
	}
	plain := (c.call.Kind == "" || c.call.Kind == "function_call") && strings.HasPrefix(c.call.Args, "{") && len(c.call.Args) <= maxPendingArgs
	if ruling.pending && plain && !slices.ContainsFunc(r.Pending, func(p pendingCall) bool { return p.Hold == ruling.ID }) {
		r.Pending = append(r.Pending[max(0, len(r.Pending)+1-maxPending):], pendingCall{ruling.ID, carrying, c.call})
	}
}

// Approved implements [wire.Asker]. Each call is decided afresh, which spends its approval.
func (t *Turn) Approved() (added []wire.Call) {
	if t.wake(); t.in.observe || t.in.Holds == nil || len(t.request.Tools) == 0 {
		return nil
	}
	r := t.refusals()
	var calls []traced
	r.Pending = slices.DeleteFunc(r.Pending, func(p pendingCall) bool {
		offered := slices.ContainsFunc(t.request.Tools, func(tool wire.Tool) bool { return tool.Name == p.Call.Name })
		if !offered || !t.in.Holds.Approved(t.ctx, p.Hold) {
			return false
		}
		c := t.trace(p.Call.Renamed())
		c.refusedBefore, c.reviewer = true, nil // a person has had the last word
		calls = append(calls, c)
		return true
	})
	if calls == nil {
		return nil
	}
	t.saveRefusals()
	x := t.x
	x.Arrived = time.Time{} // nobody is waited for
	var delivered []wire.Part
	for i, ruling := range t.in.rule(t.ctx, x, time.Now(), decision.ModelResponse, calls) {
		if ruling.Refusal == "" {
			t.in.tasks.Release(t.ctx, t.task, calls[i].call, calls[i].effect())
			added, delivered = append(added, calls[i].call), append(delivered, wire.Part{Role: wire.Assistant, Call: &calls[i].call})
		}
	}
	if added != nil {
		t.in.tasks.Answered(t.ctx, t.id, delivered)
		t.again.due.Added = added
		t.remember(t.again.reply, t.again.due)
	}
	return added
}
