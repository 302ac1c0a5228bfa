package inspect

import (
	"encoding/json"
	"slices"
	"time"

	"belay/inspect/decision"
	"belay/inspect/screen"
	"belay/inspect/store"
)

var pins = store.Table{Name: "pins", TTL: 30 * 24 * time.Hour, Sharing: store.Copied}

// A pin is what the provider saw of a passage. Signed thinking and prompt
// caches need it to see the same on every later turn, whatever the verdict is by then.
//
// A pin is first kept under the history up to its passage. Another
// conversation may share that much and get another verdict, so on the next turn
// it is kept under the model's answer too, which tells the two apart.
type pin struct {
	Edits []screen.Edit `json:"edits,omitempty"`

	key, answeredKey string
	// pinned means that Edits hold, and final that they were under answeredKey.
	pinned, final bool
}

func (t *Turn) loadPins() {
	keys, old := make([]string, 0, 2*len(t.texts)), make([]*text, 0, len(t.texts))
	for i := range t.texts {
		x := &t.texts[i]
		if x.key, x.answeredKey = t.id.PassageKeys(&t.passages[x.passage]); x.answeredKey != "" {
			keys, old = append(keys, x.answeredKey, x.key), append(old, x)
		}
	}
	if len(keys) == 0 {
		return
	}
	found, err := t.in.Store.Get(t.ctx, t.id.Reading(pins), keys...)
	if err != nil {
		t.recordStoreFault(err)
		return
	}
	for i, x := range old {
		data := found[2*i]
		if x.final = data != nil; !x.final {
			data = found[2*i+1]
		}
		if data != nil {
			x.pinned = json.Unmarshal(data, &x.pin) == nil
			t.passages[x.passage].Screen = x.cover(t.passages[x.passage].Screen)
		} else if x.clean {
			t.id.NoteClean(&t.passages[x.passage])
		}
	}
}

// savePins pins each text whose verdict could make a later turn differ from this one.
func (t *Turn) savePins(edits [][]screen.Edit) {
	entries := map[string][]byte{}
	for i, x := range t.texts {
		result := t.passages[x.passage].Screen
		if x.final || !x.pinned && len(edits[i]) == 0 && len(result.Edits) == 0 && result.Failure == nil {
			continue
		}
		key := x.key
		if x.answeredKey != "" {
			key = x.answeredKey
		}
		entries[key], _ = json.Marshal(pin{Edits: edits[i]}) // plain data always encodes
	}
	if len(entries) == 0 {
		return
	}
	if err := t.in.Store.Put(t.ctx, pins, entries); err != nil {
		t.recordStoreFault(err)
	}
}

// cover makes sure that what was once withheld binds nothing, even if its
// verdict has since been lost.
func (p pin) cover(result screen.Result) screen.Result {
	if len(p.Edits) == 0 || result.Verdict == decision.Withheld {
		return result
	}
	result.Verdict, result.Findings = decision.Withheld, slices.Clone(result.Findings)
	for _, e := range p.Edits {
		result.Findings = append(result.Findings, screen.Finding{Start: e.Start, End: e.End, Verdict: decision.Withheld, Signal: "pinned"})
	}
	return result
}

// recordStoreFault says that the turn goes on without its stored state.
func (t *Turn) recordStoreFault(err error) {
	t.record(t.x.Arrived, decision.Record{
		Layer: decision.ModelRequest, Decision: decision.Decision{Outcome: decision.Allow, Rule: "store-failed"}, Cause: err.Error(),
	})
}
