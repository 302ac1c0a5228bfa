// Package store keeps the little state that is not on the wire: pins,
// verdicts, holds, grants and the origins of passages. Start at [Store]. [Open]
// gives one pod's, and [Join] shares it with a fleet.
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
	// Max or Bytes makes the table a cache: writes may be lost in a crash and
	// old entries are evicted. With neither, a write is on disk when it returns
	// and only TTL removes it.
	//
	// Max keeps about that many entries in memory, at 200 bytes or so each. It is
	// for short values that are written very often. Bytes keeps about that much
	// of keys and values on disk, or a quarter of it in a [Memory].
	Max, Bytes int
	// Erased means that a deleted value leaves no trace in the store's file.
	Erased bool
	// Logged has the writes to a table with Bytes outlast a crash of the process, for a system call each.
	Logged bool
	// Sharing says what a [Fleet] does with the table. Other stores ignore it.
	Sharing Sharing
}

// A Sharing is a way in which pods share a table.
type Sharing uint8

const (
	// Private entries stay in their pod.
	Private Sharing = iota
	// Copied entries are written in the pod, and to the server in the
	// background. The server is asked only for what the pod lacks, so they should
	// not change. Swap and List see only the pod's copy.
	Copied
	// Latest entries are copied too, but may change: the server is asked first.
	Latest
	// Awaited entries are Latest, and on the server when Put returns, unless it is lost.
	Awaited
	// Central entries are only on the server, and fail with it. Max and Bytes are not kept.
	Central
)

// Here returns the table as this pod alone has it, which costs no round trip.
func (t Table) Here() Table {
	t.Sharing = Private
	return t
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
