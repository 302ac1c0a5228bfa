package batch_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"belay/inspect/batch"
	"belay/inspect/judge"
	"belay/inspect/screen"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// A caller that waits for its answers before it sends more would hang on one
// that was left unflushed.
func TestOutcomesComeInOrderAndPromiseNoMoreThanWasSent(t *testing.T) {
	const burst, total = 100, 2000
	s, err := screen.New(screen.Config{}, judge.Config{}, &store.Memory{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	text := func(n int) string { return strings.Repeat(fmt.Sprintf("Roof %d was repaired. ", n), 5) }
	var lines strings.Builder
	for n := 1; n <= total; n++ {
		fmt.Fprintf(&lines, "{\"text\":%q}\n", text(n))
	}
	answered, n := make(chan struct{}, 1), 0
	items := func(yield func(batch.Item) bool) {
		sent := 0
		for item := range batch.Lines(strings.NewReader(lines.String()), wire.Limits{Body: 1 << 20, Depth: 8}) {
			if !yield(item) {
				return
			}
			if sent++; sent%burst == 0 {
				<-answered
			}
		}
	}
	err = batch.Run(t.Context(), s, items, func(o batch.Outcome) error {
		if n++; string(o.ID) != strconv.Itoa(n) || o.Text != text(n) || o.More && n%burst == 0 {
			t.Errorf("outcome %d: id %s, more %v, text %q", n, o.ID, o.More, o.Text)
		}
		if n%burst == 0 {
			answered <- struct{}{}
		}
		return nil
	})
	if err != nil || n != total {
		t.Errorf("%d outcomes, and %v", n, err)
	}
}
