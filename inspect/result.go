package inspect

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/inspect/bind"
	"belay/inspect/decision"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

// Result takes in what a tool returned: it remembers the origin and starts the
// judge. For an MCP server, it returns the changes that withhold hidden text.
func (a *Attempt) Result(ctx context.Context, parts []wire.Part, tools []wire.Tool) []wire.Change {
	since, in := time.Now(), a.in
	in.noteDefinitions(ctx, a.x, decision.ToolResponse, a.request.To.Host+a.request.To.Path, tools)
	var changes []wire.Change
	for _, part := range parts {
		c := a.answered(part)
		verdict := in.Screener.Start(screen.Text{Body: part.Text, File: part.File, Kind: kindOf(part.Role), Task: c.name})
		result := verdict.Now()
		if a.request.To.MCP && slices.ContainsFunc(result.Findings, isHidden) {
			r := textRecord(decision.ToolResponse, c.call.Name, result)
			r.Task = c.name
			if in.Record(a.x, since, &r); !in.observe {
				changes = append(changes, change(part, result.Edits))
			}
		}
		if part.Role == wire.Definition {
			continue
		}
		in.recent.add(verdict.Text())
		seen := bind.Seen{Role: wire.Result, Text: verdict.Text(), Call: c.call, Task: c.task, Connection: a.request.Connection, Screen: result}
		in.binder.Saw(ctx, seen)
		if seen.Connection != "" && !verdict.Settled() {
			in.late.add(lateResult{seen, verdict})
		}
	}
	return changes
}

// answered returns the call that a part answers, as far as that is known.
func (a *Attempt) answered(part wire.Part) traced {
	for _, c := range a.calls {
		if len(a.calls) == 1 || c.call.ID == part.CallID {
			return c
		}
	}
	return traced{}
}

func isHidden(f screen.Finding) bool {
	return f.Verdict == decision.Withheld && f.Signal != screen.SignalJudge && f.Signal != screen.SignalChatJudge
}

// A lateResult is an MCP result that went to the agent ahead of its verdict.
type lateResult struct {
	seen    bind.Seen
	verdict *screen.Pending
}

const maxLateResults = 256

type lateResults struct {
	mu      sync.Mutex
	results []lateResult
}

func (l *lateResults) add(r lateResult) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.results = append(slices.Delete(l.results, 0, max(0, len(l.results)+1-maxLateResults)), r)
}

func (l *lateResults) of(connection string) (own []lateResult) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.results {
		if r.seen.Connection == connection {
			own = append(own, r)
		}
	}
	return own
}

func (l *lateResults) remove(verdict *screen.Pending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.results = slices.DeleteFunc(l.results, func(r lateResult) bool { return r.verdict == verdict })
}

// awaitResults brings a connection's records up to date before they bind a
// call. If a model has read them in between, their wait is over already.
func (in *Inspector) awaitResults(ctx context.Context, connection string) {
	for _, r := range in.late.of(connection) {
		if r.seen.Screen = r.verdict.Wait(ctx); len(r.seen.Screen.Findings) > 0 {
			in.binder.Saw(ctx, r.seen)
		}
		if r.verdict.Settled() {
			in.late.remove(r.verdict)
		}
	}
}
