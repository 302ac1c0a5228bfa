package inspect

import (
	"time"

	"github.com/go-json-experiment/json"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// detours are kept under the history before their turn, and the last decision that its notice names.
var detours = store.Table{Name: "detours", TTL: 24 * time.Hour, Bytes: 32 << 20, Sharing: store.Copied}

// An askingAgain is what a turn keeps from one reply to the next.
type askingAgain struct {
	count int
	// firstReply is the id of the turn's first reply, and decision that of the latest refusal.
	firstReply, decision string
	// reply and due are the latest.
	reply wire.Reply
	due   wire.Due
	// refusals is nil until it is needed.
	refusals *refusals
	// stopped means that the task has been refused too often, and blocked that a call of this turn was blocked.
	stopped, blocked bool
}

// MayEdit reports whether the provider may be sent something other than the agent's request.
func (t *Turn) MayEdit() bool { return !t.in.observe && (t.Editable == nil || t.Editable()) }

// MayAskAgain reports whether the model may be asked again about a reply that has no call left.
func (t *Turn) MayAskAgain() bool {
	return t.again.count < t.in.continues && !t.again.stopped && t.MayEdit()
}

// AskedAgain records that the provider has taken the errors of said's calls, or why it has not.
func (t *Turn) AskedAgain(said *wire.Said, err error) {
	r := decision.Record{Layer: decision.ModelRequest, Decision: decision.Decision{Outcome: decision.Allow, Rule: "continued"}}
	if err != nil {
		r.Rule, r.Cause = "not-continued", err.Error()
	}
	if t.record(time.Now(), r); err != nil {
		return
	}
	if t.again.count++; t.again.count == 1 {
		t.again.firstReply = said.ID
	}
	t.again.decision = wire.LastDecision(said.Calls[len(said.Calls)-1].Text + wire.GoesOn)
}

// KeepDetour lets later turns show the provider this one as it saw it.
func (t *Turn) KeepDetour(d wire.Detour) {
	// What the provider's own tools returned is screened in the agent's copy, which must therefore stay.
	if d.Items == "" || len(t.heard) > 0 || t.again.blocked {
		return
	}
	if err := t.in.Store.Put(t.ctx, detours, map[string][]byte{t.id.Whole.With(t.again.decision).String(): encodeStored(d)}); err != nil {
		t.recordStoreFault(err)
	}
}

// Detours returns what was kept for each of the request's [wire.Part.Joined] parts.
func (t *Turn) Detours() (all []wire.Detour) {
	var keys []string
	before, joined := digest.Sum{}, false
	for i, p := range t.parts {
		switch {
		case p.Joined() && i >= len(t.parts)-len(t.request.Parts):
			// A turn's detour goes with the last of its notices.
			if joined {
				keys[len(keys)-1] = before.String()
			}
			keys, joined = append(keys, before.With(wire.LastDecision(p.Text)).String()), true
		case p.Role != wire.Assistant && p.Role != wire.System && p.Role != wire.Definition:
			before, joined = t.id.UpTo[i], false
		}
	}
	if keys == nil || !t.MayEdit() {
		return nil
	}
	found, err := t.in.Store.Get(t.ctx, t.id.Reading(detours), keys...)
	if err != nil {
		t.recordStoreFault(err)
		return nil
	}
	all = make([]wire.Detour, len(found))
	for i, data := range found {
		if json.Unmarshal(data, &all[i]) != nil {
			all[i] = wire.Detour{}
		}
	}
	return all
}
