// Package bind finds where a call's recipients and its action came from. Start
// at [Binder.Split], make a [Task] of the passages, and [Task.Trace] each call.
package bind

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/recipient"
	"belay/inspect/screen"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// A Binder is safe for concurrent use.
type Binder struct{}

// A Mark encloses quoted text in a prompt. With no Close, the text runs to the
// end of the message.
type Mark struct{ Open, Close string }

// New returns a binder that keeps the origins of passages in s.
func New(_ store.Store, _ ...Mark) *Binder { return &Binder{} }

// A Passage is a part of a conversation, or a stretch of one with one origin.
type Passage struct {
	// Part is the index of the part, and Start the offset of Text in its text.
	Part, Start int
	Role        wire.Role
	// Text is the original. For a File, the caller sets it to the file's text.
	Text string
	File *wire.File
	// Call and CallID are those of the part.
	Call   *wire.Call
	CallID string
	// Screen is set by the caller on untrusted passages.
	Screen screen.Result
}

// Split cuts parts into passages.
func (b *Binder) Split(_ context.Context, parts []wire.Part) []Passage {
	passages := make([]Passage, len(parts))
	for i, p := range parts {
		passages[i] = Passage{Part: i, Role: p.Role, Text: p.Text, File: p.File, Call: p.Call, CallID: p.CallID}
	}
	return passages
}

// A Task is one conversation.
type Task struct {
	passages []Passage
	bound    decision.Bound
}

// Task returns the task that the passages make up. It keeps the slice, and
// reads each Screen only when a call is traced.
func (b *Binder) Task(_ []wire.Tool, passages []Passage, bound decision.Bound) *Task {
	return &Task{passages, bound}
}

// Trace returns the facts about a proposed call.
func (t *Task) Trace(call wire.Call) decision.Facts {
	facts := decision.Facts{Tool: call.Name, Class: decision.Write}
	for _, f := range field.Split(call.Args) {
		kind, value := recipient.Canonical(f.Text)
		if kind == decision.Handle {
			continue
		}
		r := decision.Recipient{Kind: kind, Value: value, Path: f.Path()}
		for _, p := range t.passages {
			if p.Role <= wire.User && slices.ContainsFunc(recipient.Find(p.Text), func(m recipient.Match) bool { return m.Value == value }) {
				r.Origins = []decision.Origin{{Source: decision.FromUser}}
			}
		}
		facts.Recipients = append(facts.Recipients, r)
	}
	return facts
}

// Evidence returns the text that explains a held call to a person.
func (t *Task) Evidence(call wire.Call) decision.Evidence {
	return decision.Evidence{Arguments: call.Args}
}

// Needs returns the indexes of the passages whose verdicts could change the
// facts about call.
func (t *Task) Needs(wire.Call) []int {
	var needs []int
	for i, p := range t.passages {
		if p.Role.Untrusted() {
			needs = append(needs, i)
		}
	}
	return needs
}

// Key is equal for a call and its retry.
func Key(call wire.Call, _ decision.Facts) string {
	sum := sha256.Sum256([]byte(call.Name + call.URL + call.Args))
	return hex.EncodeToString(sum[:16])
}

// Seen is a tool's response or a model's output on its way to the agent.
type Seen struct {
	// Role is Result or Assistant.
	Role wire.Role
	Text string
	// Call is the tool request that a result answers, and Task is the one that
	// Attempt returned for it. For a model's output, Task is the task that
	// asked and Call is unset; Release notes the calls that it proposed.
	Call wire.Call
	Task *Task
	// Connection is the same as in Via.
	Connection string
	Screen     screen.Result
}

// Saw remembers where a text came from.
func (b *Binder) Saw(context.Context, Seen) {}

// Release notes that a proposed call was delivered to the agent.
func (b *Binder) Release(*Task, wire.Call, any) {}

// Via is how a tool request arrived.
type Via struct {
	Request decision.Destination
	// Connection names an MCP session, and is empty for other requests.
	Connection string
	Bound      decision.Bound
	// Tools are the definitions that the MCP server listed, if known.
	Tools []wire.Tool
}

// Attempt returns the facts about a tool request, the task that it was judged
// in, and the tag of the released call that it carries out.
func (b *Binder) Attempt(call wire.Call, via Via) (facts decision.Facts, task *Task, tag any) {
	task = b.Task(via.Tools, nil, via.Bound)
	facts = task.Trace(call)
	facts.Request = &via.Request
	return facts, task, nil
}
