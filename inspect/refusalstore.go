package inspect

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// refusalsByTask has the refusals of a token's task under its name. Other tasks may share a name,
// so theirs are under the turn that changed them, and under the decision that its notice names.
// The name then only says that there are turns to look up.
var refusalsByTask = store.Table{Name: "refusals", TTL: 24 * time.Hour, Bytes: 16 << 20, Sharing: store.Latest}

// ofRequests ends the key of the effects that a turn's tool requests were refused.
const ofRequests = " requests"

// refusals returns the task's, which are read once in a turn.
func (t *Turn) refusals() *refusals {
	if t.again.refusals != nil {
		return t.again.refusals
	}
	request, asked := 0, 0
	for i := range t.passages {
		if t.passages[i].Role == wire.User {
			request, asked = request+1, t.passages[i].Part
		}
	}
	found := t.storedRefusals(t.id.Name)
	own, requests := t.refusalKeys(len(found) > 0, asked)
	if t.x.Bound.Task == "" {
		found = t.storedRefusals(own...)
	}
	r := new(refusals)
	if len(found) > 0 && json.Unmarshal(found[len(found)-1], r) != nil {
		r = new(refusals)
	}
	delete(r.Replies, t.id.Whole.String())
	// The user may have just asked for what was refused.
	if r.Request != request {
		r.Request, r.Effects = request, nil
	}
	for _, effects := range t.storedRefusals(requests...) {
		r.requested = append(r.requested, strings.Fields(string(effects))...)
	}
	t.again.refusals = r
	return r
}

// refusalKeys returns where the conversation's refusals may be, the latest last, and where
// those of its tool requests may be since the part in which the user last spoke.
func (t *Turn) refusalKeys(byTurn bool, asked int) (own, requests []string) {
	before := ""
	for i, p := range t.parts {
		if p.Role != wire.Assistant {
			if byTurn && p.Role != wire.System && p.Role != wire.Definition {
				before = task.TurnKey(t.id.Name, t.id.UpTo[i].Short())
			}
			continue
		}
		if strings.Contains(p.Text, ", decision ") {
			own = append(own, "decision "+wire.LastDecision(p.Text+wire.GoesOn))
		}
		if before == "" || i+1 < len(t.parts) && t.parts[i+1].Role == wire.Assistant {
			continue
		}
		if own = append(own, before); i > asked {
			requests = append(requests, before+ofRequests)
		}
	}
	if byTurn {
		own = append(own, t.key())
	}
	return own, requests
}

func (t *Turn) key() string { return task.TurnKey(t.id.Name, t.id.Whole.Short()) }

// storedRefusals returns the entries that there are, in the order of their keys.
func (t *Turn) storedRefusals(keys ...string) [][]byte {
	if len(keys) == 0 {
		return nil
	}
	found, err := t.in.Store.Get(t.ctx, t.id.Reading(refusalsByTask), keys...)
	if err != nil {
		t.recordStoreFault(err)
	}
	return slices.DeleteFunc(found, func(data []byte) bool { return data == nil })
}

// saveRefusals keeps them for the turns that follow this one, or the notice of one of the decisions.
func (t *Turn) saveRefusals(decisions ...string) {
	data := encodeStored(t.refusals())
	entries := map[string][]byte{t.id.Name: data}
	if t.x.Bound.Task == "" {
		entries[t.id.Name], entries[t.key()] = []byte("{}"), data
		for _, id := range decisions {
			entries["decision "+id] = data
		}
	}
	if err := t.in.Store.Put(t.ctx, refusalsByTask, entries); err != nil {
		t.recordStoreFault(err)
	}
}

// noteRefused has a task remember the requests that were blocked or denied. One that a person
// can still approve is left out, since its call must be able to come again.
func (a *Attempt) noteRefused(ctx context.Context) {
	for i, ruling := range a.Rulings {
		c, facts := a.calls[i], ruling.record.Facts
		turn := c.match.TurnKey()
		if facts == nil || facts.Stakes == decision.NoStakes || ruling.pending || ruling.record.Cause != "" || turn == "" {
			continue
		}
		does, carrying := effectsOf(c.view, c.call)
		if forWhatItCarries(ruling.record) {
			does = carrying
		}
		found, err := a.in.Store.Get(ctx, refusalsByTask.Here(), c.Name, turn+ofRequests)
		if err != nil {
			continue // the store reports its own damage
		}
		effects := strings.Fields(string(found[1]))
		entries := map[string][]byte{turn + ofRequests: []byte(strings.Join(append(effects[max(0, len(effects)+1-maxEffects):], does), " "))}
		if found[0] == nil {
			entries[c.Name] = []byte("{}")
		}
		_ = a.in.Store.Put(ctx, refusalsByTask, entries) // as above
	}
}
