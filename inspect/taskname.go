package inspect

import (
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// A task's name only groups its records: nothing binds by it. Two
// conversations may open with the same words, so an opening turn gets a fresh
// name, which later turns find again by the model's first answer.
var taskNames = store.Table{Name: "task-names", TTL: 7 * 24 * time.Hour, Bytes: 4 << 20, Sharing: store.Copied}

// nameTask names the turn's task, and reports whether this is its opening turn.
func (t *Turn) nameTask() (name string, opening bool) {
	if t.x.Bound.Task != "" {
		return t.x.Bound.Task, false
	}
	var before digest
	for i, p := range t.parts {
		if p.Role == wire.Assistant {
			key := answerKey(before, t.parts[i:])
			if found, err := t.in.Store.Get(t.ctx, t.reading(taskNames), key); err == nil && found[0] != nil {
				return string(found[0]), false
			}
			return key[:16], false
		}
		if p.Role != wire.System && p.Role != wire.Definition {
			before = t.history.upTo[i]
		}
	}
	return decision.NewID(), true
}

// keepName lets later turns find the name of a task whose first answer is delivered.
func (t *Turn) keepName(delivered []wire.Part) {
	// Without it the task only goes on under another name.
	_ = t.in.Store.Put(t.ctx, taskNames, map[string][]byte{answerKey(t.history.whole, delivered): []byte(t.name)})
}

// answerKey identifies the answer that parts begin with, by what clients resend
// unchanged: its first call's id, or else how its text ends.
func answerKey(before digest, parts []wire.Part) string {
	var text string
	for _, p := range parts {
		if p.Role != wire.Assistant {
			break
		}
		if p.Call != nil {
			return before.with(p.Call.ID, p.Call.Name).String()
		}
		text += p.Text
	}
	text = strings.Join(strings.Fields(text), "")
	return before.with(text[max(0, len(text)-160):]).String()
}
