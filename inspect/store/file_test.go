package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var damageTables = []Table{{Name: "plain"}, {Name: "memory", Max: 1000}, {Name: "disk", Bytes: 1 << 20}}

// filled returns the bytes of a store with entries in each kind of table.
func filled(t *testing.T) []byte {
	t.Helper()
	path, entries := filepath.Join(t.TempDir(), "state.db"), map[string][]byte{}
	for i := range 100 {
		entries[fmt.Sprint("key ", i)] = bytes.Repeat([]byte("v"), 100)
	}
	b, err := Open(path)
	for _, table := range damageTables {
		err = errors.Join(err, b.Put(t.Context(), table, entries))
	}
	err = errors.Join(err, b.Close())
	data, readErr := os.ReadFile(path)
	if err = errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return data
}

func TestADamagedFileIsNamedAndKept(t *testing.T) {
	whole, page, found := filled(t), os.Getpagesize(), 0
	var damaged [][]byte
	for at := page; at < len(bytes.TrimRight(whole, "\x00")); at += page {
		damaged = append(damaged, whole[:at], whole[:at-page/2], slices.Concat(whole[:at], make([]byte, page), whole[at+page:]))
	}
	for _, data := range damaged {
		path := filepath.Join(t.TempDir(), "state.db")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		b, err := Open(path)
		if err == nil {
			// The page was a free one, or the damage shows in use.
			for _, table := range damageTables {
				if _, err := b.List(t.Context(), table); err != nil && !errors.Is(b.Damage(), ErrDamaged) {
					t.Errorf("%v is not known as damage", err)
				}
			}
			_ = b.Close()
			continue
		}
		found++
		kept, _ := os.ReadFile(path)
		if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "\n") || !bytes.Equal(kept, data) {
			t.Errorf("with %d bytes: %v; the file is as it was: %t", len(data), err, bytes.Equal(kept, data))
		}
	}
	if found < len(damaged)*2/3 {
		t.Errorf("only %d of %d damaged files were refused", found, len(damaged))
	}
}

func TestDamageInUseIsReportedOnce(t *testing.T) {
	path, whole := filepath.Join(t.TempDir(), "state.db"), filled(t)
	err := os.WriteFile(path, whole, 0o600)
	b, openErr := Open(path)
	if err = errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	var reported []error
	b.Report(func(err error) { reported = append(reported, err) })
	if err := os.Truncate(path, int64(2*os.Getpagesize())); err != nil {
		t.Fatal(err)
	}
	_, listErr := b.List(t.Context(), damageTables[0])
	putErr := b.Put(t.Context(), damageTables[0], map[string][]byte{"a": {1}})
	if !errors.Is(listErr, ErrDamaged) || !errors.Is(putErr, ErrDamaged) || len(reported) != 1 || b.Close() != nil {
		t.Errorf("got %v and %v, and the reports %v", listErr, putErr, reported)
	}
}
