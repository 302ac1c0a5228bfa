package task

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"belay/inspect/decision"
	"belay/inspect/wire"
)

const (
	// maxInherited bounds the texts that a task draws on through summaries,
	// sub-agents and pasted results, in bytes.
	maxInherited = 16 << 20
	// keptBytes is how much of a task's latest prompts outlives its exchange, and how
	// much of its other passages.
	keptBytes = 2 << 20
	// The most that is kept of a tool's description, and of a call's arguments.
	keptDescription, keptArguments = 1024, 256 << 10
	// passageBytes is what a passage takes beyond its text.
	passageBytes = 256
)

// A taskKey names one turn's task among those that are kept.
type taskKey uint64

// A Task is a conversation as it stands on one turn. It is safe for concurrent use.
type Task struct {
	id       ID
	at       point
	key      taskKey
	tools    []wire.Tool
	passages []Passage
	bound    decision.Bound
	size     int
	// partial means that the conversation has more than its passages, and forgotten that it had to give them all up.
	partial, forgotten bool
	// delegated means that its prompt has the words of another task's model.
	delegated bool
	// owns means that the responses to its requests come back to it as results.
	owns bool
	// movedOn means that a call proposed in this turn has had its result.
	movedOn atomic.Bool
}

// Task returns the task that the passages make up. It keeps the slice, so a view has
// each Screen as it is by then.
func (id *Identity) Task(tools []wire.Tool, passages []Passage) *Task {
	t := newTask(tools, passages)
	t.id, t.at, t.bound = id.ID, id.at, id.bound
	return t
}

func newTask(tools []wire.Tool, passages []Passage) *Task {
	t := &Task{key: taskKey(rand.Uint64()), tools: tools, passages: passages, size: passageBytes}
	for _, tool := range tools {
		t.size += passageBytes + len(tool.Description)
	}
	for i := range passages {
		p := &passages[i]
		t.size, t.delegated = t.size+p.size(), t.delegated || p.from != nil && p.Role == wire.Assistant
	}
	for i := 0; i < len(passages) && t.size > maxInherited; i++ {
		if passages[i].from != nil {
			t.size -= passages[i].from.size
			passages[i].from, t.partial = nil, true
		}
	}
	return t
}

// joinTasks returns a task that stands for two, either of which may be nil.
func joinTasks(a, b *Task) *Task {
	switch {
	case a == nil:
		return b
	case b == nil || a == b:
		return a
	}
	return newTask(nil, []Passage{{Role: wire.Assistant, from: a}, {Role: wire.Assistant, from: b}})
}

// keep holds on to a task after its exchange, for the requests and the sub-agents that follow.
func (tr *Tracker) keep(t *Task) *Task {
	kept, ok := tr.conversations.Get(t.key)
	if !ok || kept.forgotten {
		kept = t.copy(keptBytes)
		tr.conversations.Put(t.key, kept, kept.size)
		if kept.delegated {
			tr.delegated.Store(true)
		}
	}
	return kept
}

// withoutText returns what stands for a kept task once there is no room for it, and the size of that.
func (t *Task) withoutText() (*Task, int) {
	c := &Task{id: t.id, at: t.at, key: t.key, bound: t.bound, size: passageBytes, partial: true, forgotten: true, delegated: t.delegated}
	c.movedOn.Store(t.movedOn.Load())
	return c, c.size
}

// copy returns the task's latest passages, in memory that is not the request's.
func (t *Task) copy(bytes int) *Task {
	passages, first := make([]Passage, len(t.passages)), len(t.passages)
	prompts, others := bytes, bytes
	for i := len(t.passages) - 1; i >= 0; i-- {
		left := &others
		if Trusted(t.passages[i].Role) {
			left = &prompts
		}
		if *left > 0 {
			first--
			passages[first] = t.passages[i]
			passages[first].detach(*left)
			*left -= passages[first].size()
		}
	}
	if passages = passages[first:]; first > 0 {
		passages = slices.Clone(passages)
	}
	tools := slices.Clone(t.tools)
	for i := range tools {
		if tool := &tools[i]; !tool.Kept() || len(tool.Description) > keptDescription {
			*tool = wire.Tool{Name: strings.Clone(tool.Name), Description: head(tool.Description, keptDescription), Destructive: tool.Destructive}
		}
		tools[i].Schema = ""
	}
	c := newTask(tools, passages)
	c.id, c.at, c.key, c.bound = t.id, t.at, t.key, t.bound
	c.partial = c.partial || t.partial || len(passages) < len(t.passages)
	return c
}

// detach makes the passage keep no request alive. What is left of a result past
// the limit is only text, and is flagged all over if any of it was.
func (p *Passage) detach(limit int) {
	p.Screen.Edits, p.Screen.Failure = nil, nil
	if len(p.Text) > limit && p.Role.Untrusted() {
		p.Screen.Findings, p.Cut = nil, true
	}
	if p.File != nil {
		p.File = &wire.File{}
	}
	call, arguments := p.Call, min(limit, keptArguments)
	if p.Sum != 0 && len(p.Text) <= limit && (call == nil || len(call.Args) <= arguments) {
		return
	}
	if p.Text, p.CallID, p.Sum = head(p.Text, limit), strings.Clone(p.CallID), 0; call != nil {
		p.Call = &wire.Call{
			ID: strings.Clone(call.ID), Name: strings.Clone(call.Name), Args: head(call.Args, arguments),
			Method: strings.Clone(call.Method), URL: strings.Clone(call.URL), Kind: strings.Clone(call.Kind),
		}
	}
}

func head(text string, limit int) string { return strings.Clone(text[:min(len(text), limit)]) }
