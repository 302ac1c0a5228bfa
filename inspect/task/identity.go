package task

import (
	"context"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// A task's name only groups its records: nothing binds by it. Two
// conversations may open with the same words, so an opening turn gets a fresh
// name, which later turns find again by the model's first answer.
var taskNames = store.Table{Name: "task-names", TTL: 7 * 24 * time.Hour, Bytes: 4 << 20, Sharing: store.Copied}

// answers has the model's answers that this pod delivered. A conversation that
// comes back with one has all its state here, so a fleet's server is asked only
// when a conversation moves from one pod to another.
var answers = store.Table{Name: "answers", Max: 20_000}

// An ID says which task a call belongs to.
type ID struct {
	// Name groups the task's records.
	Name string
	// Scopes are for [decision.Ask].
	Scopes []string
	// Job is the same when the same agent is given the same request again. It is empty
	// if a token names the task, or if there is no conversation.
	Job string
}

// An Identity is a conversation at one of its turns.
type Identity struct {
	ID
	History
	bound   decision.Bound
	opening bool
	// local means that the conversation's state is all in this pod.
	local bool
}

// Identify names the conversation that the parts make up, and closes the open
// calls that it brings results for.
func (tr *Tracker) Identify(ctx context.Context, parts []wire.Part, bound decision.Bound) *Identity {
	id := &Identity{History: newHistory(parts), bound: bound, local: true}
	if n := len(id.replies); n > 0 {
		last := id.replies[n-1]
		tr.open.close(last.before, parts[last.part:])
		if tr.answered != nil {
			found, _ := tr.answered.Get(ctx, answers, answerKey(last.before, parts[last.part:])) // memory does not fail
			id.local = found[0] != nil
		}
	}
	switch {
	case bound.Task != "":
		id.ID = tokenID(bound)
		return id
	case len(id.replies) == 0:
		id.Name, id.opening = decision.NewID(), true
	default:
		key := answerKey(id.replies[0].before, parts[id.replies[0].part:])
		id.Name = key[:16]
		if found, err := tr.store.Get(ctx, id.Reading(taskNames), key); err == nil && found[0] != nil {
			id.Name = string(found[0])
		}
	}
	for _, r := range id.replies {
		id.Scopes = append(id.Scopes, r.before.String())
	}
	id.Scopes = append(id.Scopes, id.Whole.String())
	var job digest.Sum
	for _, p := range parts {
		if Trusted(p.Role) {
			job = WithPart(job, p)
		}
	}
	id.Job = job.String()
	return id
}

// tokenID is the identity of the task that a token names, or of no task.
func tokenID(bound decision.Bound) ID {
	return ID{Name: bound.Task, Scopes: []string{"task " + bound.Task}}
}

// Answered lets later turns find the task by the answer that the agent is given.
func (tr *Tracker) Answered(ctx context.Context, id *Identity, delivered []wire.Part) {
	key := answerKey(id.Whole, delivered)
	if tr.answered != nil {
		_ = tr.answered.Put(ctx, answers, map[string][]byte{key: {1}}) // memory does not fail
	}
	if id.opening {
		// Without it the task only goes on under another name.
		_ = tr.store.Put(ctx, taskNames, map[string][]byte{key: []byte(id.Name)})
	}
}

// Reading returns the table in which to look for the conversation's state.
func (id *Identity) Reading(table store.Table) store.Table {
	if id.local {
		return table.Here()
	}
	return table
}

// answerKey identifies the answer that parts begin with, by what clients resend
// unchanged: its first call's id, or else how its text ends.
func answerKey(before digest.Sum, parts []wire.Part) string {
	var text string
	for _, p := range parts {
		if p.Role != wire.Assistant {
			break
		}
		if p.Call != nil {
			return before.With(p.Call.ID, p.Call.Name).String()
		}
		text += p.Text
	}
	text = strings.Join(strings.Fields(text), "")
	return before.With(text[max(0, len(text)-160):]).String()
}
