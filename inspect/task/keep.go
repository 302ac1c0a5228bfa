package task

import (
	"slices"
	"strings"
	"time"

	"belay/inspect/screen"
	"belay/inspect/wire"
)

const (
	// maxKept is the largest task that outlives its exchange as it is. Of a larger
	// one, keptBytes of results do, and keptText of each text.
	maxKept   = 12 << 20
	keptBytes = 4 << 20
	keptText  = 256 << 10
	// maxText is how much is kept of one response.
	maxText = 4 << 20
	// unusedFor is how long Shed spares an author or a connection.
	unusedFor = time.Hour
)

// Shed drops what can be worked out again, and what has expired.
func (tr *Tracker) Shed() {
	tr.layouts.Clear()
	tr.open.expire(tr.now())
	tr.authors.dropUnused(unusedFor)
	tr.connections.dropUnused(unusedFor)
}

// kept returns the task to hold on to after its exchange: itself, or a copy of its
// prompts and its latest passages that shares no memory with the request.
func (t *Task) kept() *Task {
	if t == nil || t.size <= maxKept {
		return t
	}
	t.shorten.Do(func() {
		var passages []Passage
		results, prompts := keptBytes, keptBytes
		for _, p := range slices.Backward(t.passages) {
			room := &results
			if Trusted(p.Role) {
				room = &prompts
			}
			if *room > 0 {
				passages = append(passages, p.copy(keptText))
				*room -= passages[len(passages)-1].size()
			}
		}
		slices.Reverse(passages)
		var tools []wire.Tool
		for _, tool := range t.tools {
			tools = append(tools, wire.Tool{Name: strings.Clone(tool.Name), Description: head(tool.Description, 256), Destructive: tool.Destructive})
		}
		t.short = newTask(tools, passages)
		t.short.bound, t.short.partial = t.bound, true
	})
	return t.short
}

// copy returns a passage that shares no memory with p. What is left of a result past
// the limit is only text, and is flagged all over if any of it was.
func (p *Passage) copy(limit int) Passage {
	c := *p
	c.Text, c.CallID = head(p.Text, limit), strings.Clone(p.CallID)
	c.Screen = screen.Result{Verdict: p.Screen.Verdict, Findings: p.Screen.Findings}
	if len(p.Text) > limit && p.Role.Untrusted() {
		c.Screen.Findings, c.Cut = nil, true
	}
	if p.File != nil {
		c.File = &wire.File{}
	}
	if p.Call != nil {
		c.Call = copyCall(*p.Call, keptText)
	}
	return c
}

func copyCall(call wire.Call, limit int) *wire.Call {
	call.ID, call.Name, call.URL, call.Args = strings.Clone(call.ID), strings.Clone(call.Name), strings.Clone(call.URL), head(call.Args, limit)
	return &call
}

func head(text string, limit int) string { return strings.Clone(text[:min(len(text), limit)]) }
