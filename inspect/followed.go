package inspect

import (
	"belay/inspect/store"
	"belay/inspect/wire"
)

// answers has the model's answers that this pod delivered. A conversation that
// comes back with one has all its state here, so a fleet's server is asked only
// when a conversation moves from one pod to another.
var answers = store.Table{Name: "answers", Max: 20_000}

// noteAnswer lets the next turn know that this pod served this one.
func (t *Turn) noteAnswer(delivered []wire.Part) {
	if t.in.answered != nil {
		_ = t.in.answered.Put(t.ctx, answers, map[string][]byte{answerKey(t.history.whole, delivered): {1}}) // memory does not fail
	}
}

// servedLastTurn reports whether this pod delivered the conversation's latest answer.
func (t *Turn) servedLastTurn() bool {
	if t.in.answered == nil {
		return true
	}
	var before, beforeLast digest
	last := -1
	for i, p := range t.parts {
		if p.Role == wire.Assistant && (i == 0 || t.parts[i-1].Role != wire.Assistant) {
			last, beforeLast = i, before
		}
		if p.Role != wire.System && p.Role != wire.Definition {
			before = t.history.upTo[i]
		}
	}
	if last < 0 {
		return true
	}
	found, _ := t.in.answered.Get(t.ctx, answers, answerKey(beforeLast, t.parts[last:]))
	return found[0] != nil
}

// reading returns the table in which to look for the conversation's state.
func (t *Turn) reading(table store.Table) store.Table {
	if t.followed {
		return table.Here()
	}
	return table
}
