package inspect

import (
	"context"
	"slices"
	"sync"

	"belay/inspect/screen"
	"belay/inspect/task"
)

// A lateResult is an MCP result that went to the agent ahead of its verdict.
type lateResult struct {
	verdict *screen.Pending

	mu   sync.Mutex
	seen task.Seen
}

// Late results are searched one by one, so each counts as at least leastLateBytes. The oldest go first.
const lateBytes, leastLateBytes = 8 << 20, 32 << 10

// awaitResults brings a connection's records up to date before they bind a
// call, and reports whether any were behind. If a model has read them in
// between, their wait is over already.
func (in *Inspector) awaitResults(ctx context.Context, connection string) bool {
	var late []*lateResult
	for r, on := range in.late.All() {
		if on == connection {
			late = append(late, r)
		}
	}
	for _, r := range late {
		r.verdict.Wait(ctx)
		settled := r.verdict.Settled()
		r.mu.Lock()
		if now := r.verdict.Now(); !slices.Equal(now.Findings, r.seen.Screen.Findings) {
			r.seen.Screen = now
			in.tasks.Saw(ctx, r.seen)
		}
		r.mu.Unlock()
		if settled {
			in.late.Delete(r)
		}
	}
	return len(late) > 0
}
