package inspect

import (
	"context"
	"slices"
	"time"

	"belay/inspect/decision"
	"belay/inspect/screen"
	"belay/inspect/task"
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
		seen := task.Seen{Role: wire.Result, Text: part.Text, Call: c.call, Task: c.match.Task, Connection: a.request.Connection}
		var saw func(screen.Result)
		if part.File == nil && part.Role != wire.Definition {
			saw = in.tasks.Seeing(ctx, seen)
		}
		verdict := in.Screener.Start(screen.Text{Body: part.Text, File: part.File, Kind: kindOf(part.Role), Task: c.Name})
		// In this order, or a verdict that came between the two would be lost.
		settled, result := verdict.Settled(), verdict.Now()
		if a.request.To.MCP && slices.ContainsFunc(result.Findings, isHidden) {
			r := textRecord(decision.ToolResponse, c.call.Name, result)
			r.Task = c.Name
			if in.Record(a.x, since, &r); !in.observe {
				changes = append(changes, change(part, result.Edits))
			}
		}
		if part.Role == wire.Definition {
			continue
		}
		if seen.Text, seen.Screen = verdict.Text(), result; saw == nil {
			saw = in.tasks.Seeing(ctx, seen)
		}
		in.noteRecent(&task.Passage{Text: seen.Text})
		saw(result)
		if seen.Connection != "" && !settled {
			in.late.Put(&lateResult{seen: seen, verdict: verdict}, seen.Connection, max(len(seen.Text), leastLateBytes))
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
	return traced{match: &task.Match{}}
}

func isHidden(f screen.Finding) bool {
	return f.Verdict == decision.Withheld && f.Signal != screen.SignalJudge && f.Signal != screen.SignalChatJudge
}
