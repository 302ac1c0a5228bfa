// Package store keeps the little state that is not on the wire: pins,
// verdicts, holds, grants and the origins of passages. Start at [Store].
package store

import (
	"context"
	"time"
)

// A Table is a named set of keys with its own bounds. The package that uses a
// table declares it.
type Table struct {
	Name string
	// TTL is how long an entry lives after it was written. Zero is for ever.
	TTL time.Duration
	// Max makes the table a cache of about that many entries: writes may be
	// lost in a crash and old entries are evicted. With zero, a write is on
	// disk when it returns and only TTL removes it.
	Max int
}

// A Store maps keys to non-empty values. It is safe for concurrent use.
// Callers must not change a value that they passed in or got back.
type Store interface {
	// Get returns one value for each key, nil where there is none.
	Get(ctx context.Context, t Table, keys ...string) ([][]byte, error)
	// Put writes all the entries at once.
	Put(ctx context.Context, t Table, entries map[string][]byte) error
	// Swap replaces old with next, and reports whether the key held old. Nil
	// stands for no entry on either side.
	Swap(ctx context.Context, t Table, key string, old, next []byte) (bool, error)
	// List returns a whole table, so it is for small ones.
	List(ctx context.Context, t Table) (map[string][]byte, error)
	Close() error
}
