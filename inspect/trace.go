package inspect

import (
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/evidence"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// maxPrepared bounds the bytes of one turn that are read before a call needs them.
const maxPrepared = 256 << 10

// prepare reads the turn's new texts for their origins while the model thinks. A call then waits
// neither for those, nor for all that the turns since the last traced call have brought.
func (t *Turn) prepare() {
	var texts []string
	left := maxPrepared
	for i := len(t.passages) - 1; len(t.request.Tools) > 0 && i >= 0 && t.id.Fresh(t.passages[i].Part); i-- {
		if p := &t.passages[i]; p.Role.Untrusted() && p.Text != "" && len(p.Text) <= left {
			texts, left = append(texts, p.Text), left-len(p.Text)
		}
	}
	if texts == nil {
		return
	}
	t.preparing.Go(func() {
		defer func() { _ = recover() }() // a trace panics again, and its exchange is refused
		for _, s := range texts {
			t.in.tracer.Prepare(s)
		}
	})
}

// trace finds the facts about a call that a task's model proposed.
func (in *Inspector) trace(view *task.View, call wire.Call) *evidence.Trace {
	c := effect.Of(call, view.Tool(call.Name))
	_, stakes := in.Policy().ClassOf(call.Name)
	if c.Stakes != decision.NoStakes || stakes == "" {
		return in.tracer.TraceEffect(view, call, c)
	}
	// The policy gives the tool stakes, so the call needs a score. Its facts stay free of policy.
	c.Stakes = stakes
	t := in.tracer.TraceEffect(view, call, c)
	t.Facts.Stakes = decision.NoStakes
	return t
}

// maxRequest is how much of the request a person is shown, in bytes.
const maxRequest = 4 << 10

// shown returns the text that explains a held call to a person.
func (c *traced) shown() decision.Evidence {
	var asked []string
	for _, place := range c.trace.Request {
		if e := c.view.Entries[place]; e.Role == wire.Assistant {
			asked = append(asked, "The agent asked: "+strings.TrimSpace(e.Text))
		} else {
			asked = append(asked, strings.TrimSpace(e.Text))
		}
	}
	request := strings.Join(asked, "\n\n")
	e := decision.Evidence{Request: evidence.Clip(request, len(request)-maxRequest, len(request))}
	for _, p := range c.trace.Passages {
		e.Passages = append(e.Passages, decision.Excerpt{Tool: p.Tool, Text: p.Text})
	}
	return e
}
