// Package task knows which conversation a request belongs to, what that
// conversation has seen, and which of its calls are open.
//
// For a model request, start at [Tracker.Identify] and [Tracker.Split], make a
// [Task] of the two, and read its [View]. [Tracker.Release] opens a proposed
// call, and [Tracker.Match] finds it again for the tool request that follows.
package task

import (
	"hash/maphash"
	"time"

	"belay/inspect/cache"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// What a tracker keeps in memory, in bytes. Each is a cache, whose loss costs time
// or makes a value unbound.
const (
	layoutBytes     = 3 << 20
	authorBytes     = 12 << 20
	connectionBytes = 4 << 20
	// entryBytes is what any entry or passage is taken to weigh beyond its text.
	entryBytes = 256
)

// A Tracker is safe for concurrent use.
type Tracker struct {
	store store.Store
	marks []Mark
	now   func() time.Time
	// answered is nil outside a fleet.
	answered *store.Memory

	seed    maphash.Seed
	layouts *cache.Cache[[2]uint64, *layout]
	prints  printTable
	// authors maps a text that passed by to the task that it came from.
	authors recentTasks[textID]
	// connections maps an MCP connection to a task that has only its latest answers.
	connections recentTasks[string]
	open        openCalls
}

// New returns a tracker that keeps its state in s. Text in a prompt is quoted when
// it is inside one of the marks, or a built-in one.
func New(s store.Store, marks ...Mark) *Tracker {
	tr := &Tracker{
		store: s, marks: marks, now: time.Now, seed: maphash.MakeSeed(),
		layouts:     cache.New[[2]uint64, *layout](layoutBytes),
		authors:     recentTasks[textID]{maxBytes: authorBytes},
		connections: recentTasks[string]{maxBytes: connectionBytes},
	}
	if _, shared := s.(*store.Fleet); shared {
		tr.answered = new(store.Memory)
	}
	return tr
}

// Trusted reports whether a passage in this role is the user's or the operator's own words.
func Trusted(role wire.Role) bool { return role == wire.System || role == wire.User }
