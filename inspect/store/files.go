package store

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

// files keeps each entry of an Erased table in a file of its own. In the
// database, a deleted value would stay readable until its page was used again.
type files struct {
	dir string

	mu    sync.Mutex
	swept time.Time
}

func (f *files) path(t Table, key string) string {
	return filepath.Join(f.dir, t.Name, hex.EncodeToString([]byte(key)))
}

func (f *files) Get(_ context.Context, t Table, keys ...string) ([][]byte, error) {
	values := make([][]byte, len(keys))
	for i, key := range keys {
		entry, err := os.ReadFile(f.path(t, key))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		values[i] = live(entry, time.Now())
	}
	return values, nil
}

func (f *files) Put(ctx context.Context, t Table, entries map[string][]byte) error {
	err := os.MkdirAll(filepath.Join(f.dir, t.Name), 0o700)
	for key, value := range entries {
		err = errors.Join(err, renameio.WriteFile(f.path(t, key), stamped(value, t, time.Now()), 0o600, renameio.WithTempDir(filepath.Join(f.dir, t.Name))))
	}
	if f.mu.TryLock() {
		defer f.mu.Unlock()
		if time.Since(f.swept) >= sweepEvery {
			f.swept = time.Now()
			_, _ = f.List(ctx, t) // what it fails to clear out is tried again later
		}
	}
	return err
}

func (f *files) Swap(ctx context.Context, t Table, key string, old, next []byte) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	values, err := f.Get(ctx, t, key)
	switch {
	case err != nil || !bytes.Equal(values[0], old):
		return false, err
	case next == nil:
		return true, os.RemoveAll(f.path(t, key))
	}
	return true, f.Put(ctx, t, map[string][]byte{key: next})
}

// List also removes what has expired.
func (f *files) List(ctx context.Context, t Table) (map[string][]byte, error) {
	names, err := os.ReadDir(filepath.Join(f.dir, t.Name))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	entries := map[string][]byte{}
	for _, name := range names {
		key, notKey := hex.DecodeString(name.Name())
		if notKey != nil {
			continue
		}
		switch values, getErr := f.Get(ctx, t, string(key)); {
		case getErr != nil:
			return nil, getErr
		case values[0] == nil:
			err = errors.Join(err, os.RemoveAll(f.path(t, string(key))))
		default:
			entries[string(key)] = values[0]
		}
	}
	return entries, err
}

func (*files) Close() error { return nil }
