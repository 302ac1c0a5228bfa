package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/bbolt"
)

func open(t testing.TB, path string) *Bolt {
	t.Helper()
	b, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, s Store, table Table) map[string]string {
	t.Helper()
	entries, err := s.List(t.Context(), table)
	must(t, err)
	text := map[string]string{}
	for key, value := range entries {
		text[key] = string(value)
	}
	return text
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// crashed opens what a kill -9 would leave of a store.
func crashed(t *testing.T, b *Bolt) *Bolt {
	path := filepath.Join(t.TempDir(), "copy.db")
	must(t, b.db.View(func(tx *bbolt.Tx) error { return tx.CopyFile(path, 0o600) }))
	return open(t, path)
}

func TestWritesOutliveTheProcess(t *testing.T) {
	t.Parallel()
	b := open(t, filepath.Join(t.TempDir(), "state.db"))
	durable, cache, shelved := Table{Name: "durable"}, Table{Name: "cache", Max: 10}, Table{Name: "shelved", Bytes: 100}
	for _, table := range []Table{durable, cache, shelved} {
		must(t, b.Put(t.Context(), table, map[string][]byte{"k": []byte("v")}))
	}
	if got := contents(t, crashed(t, b), durable); got["k"] != "v" {
		t.Errorf("a durable write was lost: %v", got)
	}
	eventually(t, "the caches reach the file", func() bool {
		left := crashed(t, b)
		return contents(t, left, cache)["k"] == "v" && contents(t, left, shelved)["k"] == "v"
	})
}

func TestWritesThatComeTogetherShareACommit(t *testing.T) {
	const writers = 50
	b, table := open(t, filepath.Join(t.TempDir(), "state.db")), Table{Name: "durable"}
	busy, err := b.db.db.Begin(true)
	must(t, err)
	before := busy.ID()
	var writing sync.WaitGroup
	for i := range writers {
		writing.Go(func() {
			if err := b.Put(t.Context(), table, map[string][]byte{fmt.Sprint(i): {1}}); err != nil {
				t.Error(err)
			}
		})
	}
	eventually(t, "all are waiting", func() bool {
		b.puts.mu.Lock()
		defer b.puts.mu.Unlock()
		return b.puts.next != nil && len(b.puts.next.changes) == writers
	})
	must(t, busy.Rollback())
	writing.Wait()
	must(t, b.db.View(func(tx *bbolt.Tx) error {
		if kept := len(contents(t, crashed(t, b), table)); kept != writers || tx.ID() != before {
			t.Errorf("%d entries took %d commits", kept, 1+tx.ID()-before)
		}
		return nil
	}))
}

func TestADiskCacheKeepsWhatIsReadAndStaysSmall(t *testing.T) {
	path, table := filepath.Join(t.TempDir(), "state.db"), Table{Name: "shelved", Bytes: 1 << 20, TTL: time.Hour}
	for i := range 30 {
		b := open(t, path)
		entries := map[string][]byte{fmt.Sprint(i): make([]byte, table.Bytes/4), "changed": fmt.Append(nil, i)}
		if got, err := b.Get(t.Context(), table, "read", "changed"); i == 0 {
			entries["read"], entries["unread"] = []byte("x"), []byte("x")
		} else if want := fmt.Sprintf("[x %d]", i-1); err != nil || fmt.Sprintf("%s", got) != want {
			t.Fatalf("round %d starts with %s, %v", i, got, err)
		}
		must(t, b.Put(t.Context(), table, entries))
		must(t, b.Close())
	}
	if got := contents(t, open(t, path), table); got["unread"] != "" || len(got) > 6 {
		t.Errorf("%d entries are left", len(got))
	}
	if file, err := os.Stat(path); err != nil || file.Size() > 4*int64(table.Bytes) {
		t.Errorf("the file is %+v, %v", file, err)
	}
}

// BenchmarkFullCache gives the memory that a full table takes after a restart,
// and the time of its first read.
func BenchmarkFullCache(b *testing.B) {
	for name, table := range map[string]Table{"max": {Name: "t", Max: 100_000, TTL: time.Hour}, "bytes": {Name: "t", Bytes: 32 << 20, TTL: time.Hour}} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "state.db")
			full := open(b, path)
			for i := range 200_000 {
				key := sha256.Sum256(fmt.Append(nil, i))
				must(b, full.Put(b.Context(), table, map[string][]byte{hex.EncodeToString(key[:]): []byte("0.25")}))
			}
			must(b, full.Close())
			heap := func() float64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return float64(stats.HeapAlloc) / 1e6
			}
			for b.Loop() {
				b.StopTimer()
				before := heap()
				b.StartTimer()
				s, err := Open(path)
				must(b, err)
				_, err = s.Get(b.Context(), table, "k")
				must(b, err)
				b.StopTimer()
				b.ReportMetric(heap()-before, "heap-MB")
				must(b, s.Close())
				b.StartTimer()
			}
		})
	}
}

func TestJournalKeepsTheLastWordAndStaysSmall(t *testing.T) {
	path, table := filepath.Join(t.TempDir(), "state.db"), Table{Name: "cache", Max: 5, TTL: time.Hour}
	for i := range 20 {
		b := open(t, path)
		if got := contents(t, b, table); i > 0 && !cmp.Equal(got, map[string]string{"kept": fmt.Sprint(i - 1), fmt.Sprint(i - 1): "x"}) {
			t.Fatalf("round %d starts with %v", i, got)
		}
		must(t, b.Put(t.Context(), table, map[string][]byte{"kept": fmt.Append(nil, i), fmt.Sprint(i): []byte("x")}))
		_, err := b.Swap(t.Context(), table, fmt.Sprint(i-1), []byte("x"), nil)
		must(t, err)
		must(t, b.Close())
		if j, _ := b.caches.open(table); j.length > 2*table.Max {
			t.Fatalf("the journal has grown to %d entries", j.length)
		}
	}
}

func TestExpiredEntriesLeaveTheFile(t *testing.T) {
	b, table := open(t, filepath.Join(t.TempDir(), "state.db")), Table{Name: "t", TTL: 10 * time.Millisecond}
	must(t, b.Put(t.Context(), table, map[string][]byte{"a": {1}, "b": {1}, "c": {1}}))
	eventually(t, "a write sweeps them", func() bool {
		must(t, b.Put(t.Context(), table, map[string][]byte{"z": {1}}))
		var first string
		must(t, b.read(table, func(bucket *bbolt.Bucket, _ time.Time) error {
			key, _ := bucket.Cursor().First()
			first = string(key)
			return nil
		}))
		return first == "z"
	})
}

func TestOpenNamesTheCause(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	open(t, filepath.Join(folder, "busy"))
	newer := open(t, filepath.Join(folder, "newer"))
	must(t, newer.db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte("2")) }))
	must(t, newer.Close())
	must(t, os.WriteFile(filepath.Join(folder, "junk"), []byte(strings.Repeat("junk", 4096)), 0o600))
	for name, want := range map[string]string{"busy": "in use by another process", "newer": `format "2"`, "junk": "invalid database"} {
		if _, err := Open(filepath.Join(folder, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
