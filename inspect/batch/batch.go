// Package batch screens many texts behind live traffic, for "belay scan" and
// POST /v1/screen. Start at [Run].
package batch

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"runtime"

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
}

// Run passes each item's outcome to emit, in the items' order and as soon as it
// is known. No deadline applies, so a text is unjudged only if the judge fails.
// It stops early if ctx ends or emit fails. Batches take turns with each other.
func Run(ctx context.Context, s *screen.Screener, items iter.Seq[Item], emit func(Outcome) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	type started struct {
		Item
		pending chan *screen.Pending
	}
	underWay, unexamined := make(chan started, window), make(chan started)
	for range runtime.GOMAXPROCS(0) { // they last, since examining grows a stack
		go func() {
			for next := range unexamined {
				next.pending <- s.Start(next.Text)
			}
		}()
	}
	go func() {
		defer close(underWay)
		defer close(unexamined)
		task := decision.NewID()
		for item := range items {
			if s.Room(ctx) != nil {
				return
			}
			item.Task, item.Bulk = task, true
			next := started{item, make(chan *screen.Pending, 1)}
			unexamined <- next
			select {
			case underWay <- next:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done(): // items may be blocked in a read
			return ctx.Err()
		case next, more := <-underWay:
			if !more {
				return ctx.Err()
			}
			p := <-next.pending
			result := p.Wait(ctx)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err := emit(Outcome{next.ID, p.Text(), result}); err != nil {
				return err
			}
		}
	}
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
