package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	durable, cache := Table{Name: "durable"}, Table{Name: "cache", Max: 10}
	for _, table := range []Table{durable, cache} {
		must(t, b.Put(t.Context(), table, map[string][]byte{"k": []byte("v")}))
	}
	if got := contents(t, crashed(t, b), durable); got["k"] != "v" {
		t.Errorf("a durable write was lost: %v", got)
	}
	eventually(t, "the cache reaches the file", func() bool { return contents(t, crashed(t, b), cache)["k"] == "v" })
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
