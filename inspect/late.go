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

// The bounds on late results. The oldest go first.
const (
	maxLateResults = 256
	maxLateBytes   = 8 << 20
)

type lateResults struct {
	mu      sync.Mutex
	results []*lateResult
}

func (l *lateResults) add(r *lateResult) {
	l.mu.Lock()
	defer l.mu.Unlock()
	first, size := len(l.results), len(r.verdict.Text())
	for ; first > 0 && len(l.results)-first < maxLateResults; first-- {
		if size += len(l.results[first-1].verdict.Text()); size > maxLateBytes {
			break
		}
	}
	l.results = append(slices.Delete(l.results, 0, first), r)
}

func (l *lateResults) of(connection string) (own []*lateResult) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.results {
		if r.seen.Connection == connection {
			own = append(own, r)
		}
	}
	return own
}

func (l *lateResults) remove(r *lateResult) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.results = slices.DeleteFunc(l.results, func(other *lateResult) bool { return other == r })
}

// awaitResults brings a connection's records up to date before they bind a
// call, and reports whether any were behind. If a model has read them in
// between, their wait is over already.
func (in *Inspector) awaitResults(ctx context.Context, connection string) bool {
	late := in.late.of(connection)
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
			in.late.remove(r)
		}
	}
	return len(late) > 0
}
