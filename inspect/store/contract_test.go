package store_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"belay/inspect/store"
	"belay/inspect/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, s store.Store, table store.Table) map[string]string {
	t.Helper()
	entries, err := s.List(t.Context(), table)
	must(t, err)
	text := map[string]string{}
	for key, value := range entries {
		text[key] = string(value)
	}
	return text
}

// TestContract holds every store, with each kind of table, to one behaviour.
func TestContract(t *testing.T) {
	memory := func(*testing.T) store.Store { return &store.Memory{} }
	bolt := func(t *testing.T) store.Store {
		b, err := store.Open(filepath.Join(t.TempDir(), "new", "state.db"))
		must(t, err)
		t.Cleanup(func() { must(t, b.Close()) })
		return b
	}
	fleet := func(t *testing.T) store.Store { return storetest.Start(t).Join() }
	checks := map[string]func(*testing.T, store.Store, store.Table){"get": checkGet, "swap": checkSwap, "race": checkRace, "ttl": checkTTL, "max": checkMax}
	for name, c := range map[string]struct {
		open  func(*testing.T) store.Store
		table store.Table
	}{
		"memory": {memory, store.Table{}}, "memory cache": {memory, store.Table{Max: 100}},
		"bolt": {bolt, store.Table{}}, "bolt cache": {bolt, store.Table{Max: 100}},
		"memory by size": {memory, store.Table{Bytes: 1 << 16}}, "bolt by size": {bolt, store.Table{Bytes: 1 << 16}},
		"fleet private": {fleet, store.Table{}}, "fleet central": {fleet, store.Table{Sharing: store.Central}},
		"fleet copied": {fleet, store.Table{Max: 100, Sharing: store.Copied}}, "fleet latest": {fleet, store.Table{Sharing: store.Latest}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := c.open(t)
			for check, run := range checks {
				c.table.Name = check
				t.Run(check, func(t *testing.T) { run(t, s, c.table) })
			}
		})
	}
}

func checkMax(t *testing.T, s store.Store, table store.Table) {
	const batches, each, size = 10, 300, 100
	for batch := range batches {
		entries := map[string][]byte{}
		for i := range each {
			entries[fmt.Sprint(batch, i)] = make([]byte, size)
		}
		must(t, s.Put(t.Context(), table, entries))
		contents(t, s, table) // writes them out
	}
	bound := table.Max + table.Bytes/size
	storetest.Eventually(t, "a cache is within its bound, and any other table whole", func() bool {
		kept := len(contents(t, s, table))
		return bound == 0 && kept == batches*each || 0 < kept && kept <= bound
	})
}

func checkGet(t *testing.T, s store.Store, table store.Table) {
	must(t, s.Put(t.Context(), table, map[string][]byte{"a": []byte("1"), "\x00\xff": []byte("2")}))
	must(t, s.Put(t.Context(), table, map[string][]byte{"a": []byte("3")}))
	got, err := s.Get(t.Context(), table, "\x00\xff", "missing", "a", "")
	must(t, err)
	if diff := cmp.Diff([][]byte{[]byte("2"), nil, []byte("3"), nil}, got); diff != "" {
		t.Error(diff)
	}
	if other := contents(t, s, store.Table{Name: "other", Max: table.Max, Bytes: table.Bytes, Sharing: table.Sharing}); len(other) != 0 {
		t.Errorf("another table holds %v", other)
	}
}

func checkSwap(t *testing.T, s store.Store, table store.Table) {
	one, two := []byte("1"), []byte("2")
	for i, step := range []struct {
		old, next []byte
		want      bool
	}{{one, two, false}, {nil, one, true}, {nil, two, false}, {one, two, true}, {one, nil, false}, {two, nil, true}, {nil, nil, true}} {
		if got, err := s.Swap(t.Context(), table, "k", step.old, step.next); got != step.want || err != nil {
			t.Fatalf("step %d: swapped %v, %v", i, got, err)
		}
	}
	if left := contents(t, s, table); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}

func checkRace(t *testing.T, s store.Store, table store.Table) {
	var winners atomic.Int32
	var racers sync.WaitGroup
	for range 16 {
		racers.Go(func() {
			if won, _ := s.Swap(t.Context(), table, "k", nil, []byte("mine")); won {
				winners.Add(1)
			}
		})
	}
	if racers.Wait(); winners.Load() != 1 {
		t.Errorf("%d swaps won", winners.Load())
	}
}

func checkTTL(t *testing.T, s store.Store, table store.Table) {
	table.TTL = 20 * time.Millisecond
	must(t, s.Put(t.Context(), table, map[string][]byte{"k": {1}}))
	storetest.Eventually(t, "the entry expires", func() bool {
		got, err := s.Get(t.Context(), table, "k")
		return err == nil && got[0] == nil && len(contents(t, s, table)) == 0
	})
	if won, err := s.Swap(t.Context(), table, "k", nil, []byte{2}); !won || err != nil {
		t.Errorf("an expired entry still stood in the way: %v", err)
	}
}
