// Package batch screens many texts behind live traffic, for "belay scan" and
// POST /v1/screen. Start at [Run].
package batch

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"runtime"
	"sync"

	"belay/inspect/decision"
	"belay/inspect/screen"
)

// window is how many texts of a batch may be under way at once.
const window = 64

// An Outcome is the verdict on an item.
type Outcome struct {
	ID json.RawMessage
	// Text is what was screened: for a file, its text.
	Text string
	screen.Result
	// More means that the next outcome is ready, so a writer need not flush.
	More bool
}

// Run passes each item's outcome to emit, in the items' order and as soon as it
// is known. No deadline applies, so a text is unjudged only if the judge fails.
// It stops early if ctx ends or emit fails. Batches take turns with each other.
func Run(ctx context.Context, s *screen.Screener, items iter.Seq[Item], emit func(Outcome) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	underWay := make(chan *started, window)
	go startAll(ctx, s, items, underWay)
	for next := (*started)(nil); ; {
		if next == nil {
			select {
			case <-ctx.Done(): // items may be blocked in a read
			case next = <-underWay:
			}
		}
		if next == nil {
			return ctx.Err()
		}
		<-next.examined
		o := Outcome{ID: next.id, Text: next.pending.Text(), Result: next.pending.Wait(ctx)}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if next = nil; len(underWay) > 0 {
			next = <-underWay
			o.More = next.settled()
		}
		if err := emit(o); err != nil {
			return err
		}
	}
}

// A started item has its pending verdict once examined is closed.
type started struct {
	id       json.RawMessage
	examined chan struct{}
	pending  *screen.Pending
}

func (s *started) settled() bool {
	select {
	case <-s.examined:
		return s.pending.Settled()
	default:
		return false
	}
}

// startAll sends each item to underWay, in order, and then closes it. Whoever
// reads an item examines it, which spares a switch of goroutines.
func startAll(ctx context.Context, s *screen.Screener, items iter.Seq[Item], underWay chan<- *started) {
	defer close(underWay)
	read, stop := iter.Pull(items)
	defer stop()
	var turn sync.Mutex
	take := func() (Item, *started) {
		turn.Lock()
		defer turn.Unlock()
		if item, ok := read(); ok && s.AwaitQueue(ctx) == nil {
			next := &started{id: item.ID, examined: make(chan struct{})}
			select {
			case underWay <- next:
				return item, next
			case <-ctx.Done():
			}
		}
		return Item{}, nil
	}
	var workers sync.WaitGroup
	task := decision.NewID()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for item, next := take(); next != nil; item, next = take() {
				item.Task, item.Bulk = task, true
				next.pending = s.Start(item.Text)
				close(next.examined)
			}
		})
	}
	workers.Wait()
}

// WriteJSON writes the outcome as one line, in one write.
func (o Outcome) WriteJSON(w io.Writer) error {
	line := struct {
		ID       json.RawMessage  `json:"id"`
		Verdict  decision.Verdict `json:"verdict"`
		Score    float64          `json:"score"`
		Signals  []string         `json:"signals,omitempty"`
		Findings []screen.Finding `json:"findings,omitempty"`
		Text     string           `json:"text,omitempty"`
	}{ID: o.ID, Verdict: o.Verdict, Score: o.Score, Signals: o.Signals(), Findings: o.Findings}
	if o.Verdict == decision.Withheld {
		line.Text = screen.Apply(o.Text, o.Edits)
	}
	return json.NewEncoder(w).Encode(line)
}
