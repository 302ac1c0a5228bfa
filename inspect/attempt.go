package inspect

import (
	"context"
	"slices"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/secret"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// A ToolRequest is what the agent sends to anything but a model.
type ToolRequest struct {
	To decision.Destination
	// Calls are the tool calls of an MCP message, or else the request as one call.
	Calls []wire.Call
	// Sent is all else that would leave: the headers and the body.
	Sent [][]byte
	// Found is the guarded data in a body that was too large for Sent.
	Found []canary.Hit
	// PlantedKey is set if the request shows a provider a key from untrusted text.
	PlantedKey string
	// Credentials are the values in Sent that stand where a credential goes.
	Credentials []secret.Credential
	// Connection names the MCP session, and Tools are what its server listed.
	Connection string
	Tools      []wire.Tool
}

// An Attempt is a tool request that has been ruled on.
type Attempt struct {
	// Rulings has one for each call.
	Rulings []Ruling
	// Operator means that a task token names the host.
	Operator bool

	in      *Inspector
	x       Exchange
	request ToolRequest
	calls   []traced
}

// Attempt rules on a tool request. It may wait on a hold.
func (in *Inspector) Attempt(ctx context.Context, x Exchange, request ToolRequest) *Attempt {
	a := in.Listen(x, request)
	sent := in.searchRequest(request)
	sent.hits = append(sent.hits, request.Found...)
	for _, call := range request.Calls {
		m := in.tasks.Match(ctx, call, task.Via{Connection: request.Connection, Bound: x.Bound, Tools: request.Tools})
		view := m.View()
		trace := in.tracer.TraceRequest(m, view, call, request.To)
		// A proposal was ruled on with its own task's verdicts, and need not wait for others'.
		if trace.Facts.Release != decision.Proposal && in.awaitResults(ctx, request.Connection) {
			view = m.View()
			trace = in.tracer.TraceRequest(m, view, call, request.To)
		}
		facts := trace.Facts
		facts.Request.Origins = append(facts.Request.Origins, in.locationOrigins(call.Method, call.URL)...)
		if request.PlantedKey != "" {
			facts.Recipients, facts.Release = append(facts.Recipients, plantedAccount(request.PlantedKey)), ""
		}
		in.searchPayload(&facts, call, sent)
		c := traced{ID: m.ID, call: call, view: view, match: m, trace: trace, keepScope: m.KeepScope, facts: facts, reviewer: in.reviewerOf(m.ID)}
		a.calls = append(a.calls, c)
		a.Operator = a.Operator || facts.Request != nil &&
			slices.ContainsFunc(facts.Request.Origins, func(o decision.Origin) bool { return o.Source == decision.FromOperator })
	}
	a.Rulings = in.rule(ctx, x, x.Arrived, decision.ToolRequest, a.calls)
	if _, refused := a.Refusal(); !refused {
		in.learn(request)
	} else {
		a.noteRefused(ctx)
	}
	return a
}

// Listen returns an attempt with no calls, for results that come on their own.
func (in *Inspector) Listen(x Exchange, request ToolRequest) *Attempt {
	request.Sent, x.Envelope = nil, nil
	return &Attempt{in: in, x: x, request: request}
}

// Search returns a search for guarded data, for a body that comes in parts.
func (in *Inspector) Search() *canary.Stream { return in.watch.Stream() }

// Vouched reports whether a person consented to one of the calls.
func (a *Attempt) Vouched() bool {
	return slices.ContainsFunc(a.Rulings, func(r Ruling) bool { return r.Vouched })
}

// Refusal returns the first ruling that refuses, if there is one.
func (a *Attempt) Refusal() (Ruling, bool) {
	i := slices.IndexFunc(a.Rulings, func(r Ruling) bool { return r.Refusal != "" })
	if i < 0 {
		return Ruling{}, false
	}
	return a.Rulings[i], true
}
