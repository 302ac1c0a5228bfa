// Package bind finds where a call's recipients and its action came from. Start
// at [Binder.Trace].
//
// The facts are free of policy: package policy says which origins bind.
package bind

import (
	"net/http"
	"slices"

	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// What a binder keeps in memory, in bytes.
const (
	resultBytes = 12 << 20
	promptBytes = 4 << 20
)

// A Binder is safe for concurrent use.
type Binder struct {
	cues             bool
	results, prompts *memo[*reading]
}

// New returns a binder. Without cues it sees no orders in any passage, which is for
// measuring what origins stop on their own.
func New(cues bool) *Binder {
	return &Binder{
		cues:    cues,
		results: newMemo(resultBytes, func(text string) *reading { return readResult(text, cues) }),
		prompts: newMemo(promptBytes, readPrompt),
	}
}

// Shed drops what can be worked out again.
func (b *Binder) Shed() {
	b.results.clear()
	b.prompts.clear()
}

// TraceRequest returns the facts about a tool request.
func (b *Binder) TraceRequest(m *task.Match, view *task.View, call wire.Call, to decision.Destination) decision.Facts {
	facts := b.tracer(view, call).trace(call)
	facts.Stakes = m.Effect.Stakes
	facts.Request = &to
	m.Cover(&facts)
	if call.URL != "" {
		to.Origins = slices.Concat(to.Origins, facts.Recipients[0].Origins)
		facts.Recipients = facts.Recipients[1:]
		return facts
	}
	// No result can bind an MCP server's host.
	server := effect.Of(wire.Call{Method: http.MethodGet, URL: "https://" + to.Host}, wire.Tool{})
	tr := b.tracerOf(view, server)
	tr.readPrompts()
	to.Origins = slices.Concat(to.Origins, tr.recipient(&server.Recipients[0]).Origins)
	return facts
}
