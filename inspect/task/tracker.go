// Package task knows which conversation a request belongs to, what that
// conversation has seen, and which of its calls are open.
//
// For a model request, start at [Tracker.Identify] and [Tracker.Split], make a
// [Task] of the two, and read its [View]. [Tracker.Release] opens a proposed
// call, and [Tracker.Match] finds it again for the tool request that follows.
//
// Everything here is bounded, and what is forgotten never gains trust by it: a text
// loses its origins and is only quoted, and a request loses its release.
package task

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect/cache"
	"belay/inspect/store"
	"belay/inspect/wire"
)

const lastTurnsBytes, openBytes = 2 << 20, 16 << 20

// A Tracker is safe for concurrent use.
type Tracker struct {
	// Untrusted, if set, reports whether the operator says that outsiders write all of a tool's results.
	Untrusted func(tool string) bool
	// servedAskers has the names of question tools that a server has answered.
	servedAskers sync.Map

	store   store.Store
	marks   []Mark
	now     func() time.Time
	fleet   bool
	restore func()

	layouts *cache.Cache[textKey, *layout]
	// lastTurns has what is known of each conversation's latest request.
	lastTurns *cache.Cache[uint64, []knownPart]
	// scopesKept counts the writes to keptScopes.
	scopesKept atomic.Uint64
	// delegated means that some task was given a model's words as its prompt.
	delegated atomic.Bool
	// answers says of each result which of a model's answers it is, or 0.
	answers *cache.Cache[textKey, textID]
	// answered has the model's answers that this pod delivered.
	answered *cache.Cache[string, struct{}]

	authors   authorTable
	sightings sightings
	// results has each tool's response as a task of one passage.
	results *cache.Cache[textID, *Task]
	// writers says in which of the conversations a model wrote a text.
	writers *cache.Cache[textID, writer]
	// A conversation or a line of responses leaves a mark when it is dropped, or it would seem to have read nothing.
	conversations *cache.Cache[taskKey, *Task]
	// responses are the latest on an MCP connection, or to the requests of one turn.
	responses *cache.Cache[string, []*Passage]
	open      openCalls
}

// New returns a tracker that keeps its state in s. Text in a prompt is quoted when
// it is inside one of the marks, or a built-in one.
func New(s store.Store, marks ...Mark) *Tracker {
	tr := &Tracker{
		store: s, marks: marks, now: time.Now,
		layouts:       cache.New[textKey, *layout](3 << 20),
		lastTurns:     cache.New[uint64, []knownPart](lastTurnsBytes),
		results:       cache.New[textID, *Task](6 << 20),
		answered:      cache.New[string, struct{}](2 << 20),
		answers:       cache.New[textKey, textID](2 << 20),
		writers:       cache.New[textID, writer](2 << 20),
		conversations: cache.Marking[taskKey](11<<20, 1<<20, (*Task).withoutText),
		responses:     cache.Marking[string](7<<19, 1<<19, lostResponses()),
		open:          openCalls{calls: cache.New[string, *openCall](openBytes), groups: cache.New[uint64, []string](openBytes / 2)},
	}
	_, tr.fleet = s.(*store.Fleet)
	tr.restore = sync.OnceFunc(func() {
		tr.restoreSightings(context.Background())
		tr.restoreOpenCalls(context.Background())
	})
	return tr
}

// Shed drops what can be worked out again, and what has expired. Of the texts that have
// not been used since their calls closed, it keeps the origins of the latest.
func (tr *Tracker) Shed() {
	const few, latest = 128, 1 << 20
	tr.layouts.Clear()
	tr.lastTurns.Clear()
	tr.open.calls.Shrink(0, 0, openFor)
	tr.open.groups.Shrink(0, 0, openFor)
	tr.results.Shrink(few, latest, openFor)
	tr.conversations.Shrink(few/4, 2*latest, openFor)
	tr.responses.Shrink(few/4, latest, openFor)
	tr.writers.Shrink(8*few, latest, openFor)
	tr.answers.Shrink(8*few, latest, openFor)
	tr.answered.Shrink(8*few, latest, openFor)
}

// Forget drops the origins of the older half of the texts, for when memory is running out.
func (tr *Tracker) Forget() {
	tr.results.Halve()
	tr.conversations.Halve()
	tr.responses.Halve()
}

// A textKey names a prompt in this process.
type textKey struct {
	hash uint64
	role wire.Role
}

// Trusted reports whether a passage in this role is the user's or the operator's own words.
func Trusted(role wire.Role) bool { return role == wire.System || role == wire.User }
