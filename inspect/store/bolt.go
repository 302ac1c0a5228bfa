package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"
)

const (
	// format is the version of the file's layout.
	format = "1"
	// metaBucket holds the format. Every other bucket is a table.
	metaBucket = ".meta"
	formatKey  = "format"

	lockWait   = 500 * time.Millisecond
	sweepEvery = 10 * time.Minute
)

// Bolt is a [Store] in one file, which one process may have open. What is
// written to a cache reaches the file within a second.
type Bolt struct {
	db     *file
	puts   committer
	caches *caches
	files  *files
	// diskCaches maps the name of a table that has Bytes to its *diskCache.
	diskCaches sync.Map
	close      func() error
	// swept is guarded by bbolt's write lock.
	swept map[string]time.Time
}

// Open opens the store at path, and creates it and its folder if need be.
func Open(path string) (*Bolt, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	db, err := openFile(path)
	if err != nil {
		return nil, err
	}
	if err := db.Update(checkFormat); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), db.Close())
	}
	b := &Bolt{db: db, caches: &caches{db: db}, files: &files{dir: filepath.Dir(path)}, swept: map[string]time.Time{}}
	b.close = sync.OnceValue(func() error {
		err := b.caches.Close()
		for _, s := range b.diskCaches.Range {
			err = errors.Join(err, s.(*diskCache).Close())
		}
		return errors.Join(err, db.Close())
	})
	return b, nil
}

// cache returns what keeps a table that is a cache or erased, and nil for any other.
func (b *Bolt) cache(t Table) Store {
	switch {
	case t.Erased:
		return b.files
	case t.Max > 0:
		return b.caches
	case t.Bytes == 0:
		return nil
	}
	s, ok := b.diskCaches.Load(t.Name)
	if !ok {
		s, _ = b.diskCaches.LoadOrStore(t.Name, &diskCache{db: b.db, table: t})
	}
	return s.(*diskCache).open()
}

// FileOf returns the store in a file that s is, or keeps its own state in. It may be nil.
func FileOf(s Store) *Bolt {
	if f, ok := s.(*Fleet); ok {
		s = f.own
	}
	b, _ := s.(*Bolt)
	return b
}

// Report has each fault of the file told to report: its damage, and a write that
// fails after one that did not.
func (b *Bolt) Report(report func(error)) { b.db.report.Store(&report) }

// Damage returns the error for a file that was found to be damaged, or nil.
func (b *Bolt) Damage() error { return b.db.guard(func() error { return nil }) }

// Shed frees the memory that reading the file took.
func (b *Bolt) Shed() { b.db.shed() }

func checkFormat(tx *bbolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists([]byte(metaBucket))
	if err != nil {
		return err
	}
	if found := meta.Get([]byte(formatKey)); found != nil && string(found) != format {
		return fmt.Errorf("it has format %q and this release reads %q: use the release that wrote it, or move the file away", found, format)
	}
	return meta.Put([]byte(formatKey), []byte(format))
}

// Get implements [Store].
func (b *Bolt) Get(ctx context.Context, t Table, keys ...string) ([][]byte, error) {
	if cache := b.cache(t); cache != nil {
		return cache.Get(ctx, t, keys...)
	}
	values := make([][]byte, len(keys))
	return values, b.read(t, func(bucket *bbolt.Bucket, now time.Time) error {
		for i, key := range keys {
			values[i] = bytes.Clone(live(bucket.Get([]byte(key)), now))
		}
		return nil
	})
}

// Put implements [Store].
func (b *Bolt) Put(ctx context.Context, t Table, entries map[string][]byte) error {
	if cache := b.cache(t); cache != nil {
		return cache.Put(ctx, t, entries)
	}
	if len(entries) == 0 {
		return nil
	}
	return b.puts.update(b.db, b.write(t, func(bucket *bbolt.Bucket, now time.Time) error {
		// bbolt takes quadratic time over a large batch that is out of order.
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if err := bucket.Put([]byte(key), stamped(entries[key], t, now)); err != nil {
				return err
			}
		}
		return nil
	}))
}

// errStale rolls back a Swap that lost, which spares it the disk.
var errStale = errors.New("the key holds another value")

// Swap implements [Store].
func (b *Bolt) Swap(ctx context.Context, t Table, key string, old, next []byte) (bool, error) {
	if cache := b.cache(t); cache != nil {
		return cache.Swap(ctx, t, key, old, next)
	}
	err := b.db.Update(b.write(t, func(bucket *bbolt.Bucket, now time.Time) error {
		switch {
		case !bytes.Equal(live(bucket.Get([]byte(key)), now), old):
			return errStale
		case next == nil:
			return bucket.Delete([]byte(key))
		default:
			return bucket.Put([]byte(key), stamped(next, t, now))
		}
	}))
	if errors.Is(err, errStale) {
		return false, nil
	}
	return err == nil, err
}

// List implements [Store].
func (b *Bolt) List(ctx context.Context, t Table) (map[string][]byte, error) {
	if cache := b.cache(t); cache != nil {
		return cache.List(ctx, t)
	}
	entries := map[string][]byte{}
	return entries, b.read(t, func(bucket *bbolt.Bucket, now time.Time) error {
		return bucket.ForEach(func(key, entry []byte) error {
			if value := live(entry, now); value != nil {
				entries[string(key)] = bytes.Clone(value)
			}
			return nil
		})
	})
}

// Close saves the caches and releases the file.
func (b *Bolt) Close() error { return b.close() }

func (b *Bolt) read(t Table, use func(*bbolt.Bucket, time.Time) error) error {
	return b.db.View(func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket([]byte(t.Name)); bucket != nil {
			return use(bucket, time.Now())
		}
		return nil
	})
}

// write returns a transaction that changes a table, and now and then clears out
// what has expired.
func (b *Bolt) write(t Table, change func(*bbolt.Bucket, time.Time) error) func(*bbolt.Tx) error {
	return func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(t.Name))
		if err != nil {
			return err
		}
		now := time.Now()
		if err := change(bucket, now); err != nil {
			return err
		}
		if t.TTL == 0 || now.Sub(b.swept[t.Name]) < min(t.TTL, sweepEvery) {
			return nil
		}
		b.swept[t.Name] = now
		return sweep(bucket, now)
	}
}

func sweep(bucket *bbolt.Bucket, now time.Time) error {
	// A cursor skips entries if it deletes as it goes.
	var expired [][]byte
	cursor := bucket.Cursor()
	for key, entry := cursor.First(); key != nil; key, entry = cursor.Next() {
		if live(entry, now) == nil {
			expired = append(expired, key)
		}
	}
	for _, key := range expired {
		if err := bucket.Delete(key); err != nil {
			return err
		}
	}
	return nil
}

// An entry is its expiry in Unix milliseconds, zero for never, and its value.
const stampSize = 8

func stamped(value []byte, t Table, now time.Time) []byte {
	entry := make([]byte, stampSize, stampSize+len(value))
	if t.TTL > 0 {
		binary.BigEndian.PutUint64(entry, uint64(now.Add(t.TTL).UnixMilli()))
	}
	return append(entry, value...)
}

// live returns an entry's value, or nil once it has expired.
func live(entry []byte, now time.Time) []byte {
	if len(entry) <= stampSize {
		return nil
	}
	if expiry := int64(binary.BigEndian.Uint64(entry)); expiry != 0 && expiry <= now.UnixMilli() {
		return nil
	}
	return entry[stampSize:]
}
