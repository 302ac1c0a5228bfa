// Package bind finds where a call's recipients and its action came from. Start
// at [Binder.Split], make a [Task] of the passages, and [Task.Trace] each call
// that the model proposes. [Binder.Release] and [Binder.Attempt] carry a task
// over to the tool requests that follow.
//
// The facts are free of policy: package policy says which origins bind.
package bind

import (
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/maypok86/otter/v2"

	"belay/inspect/store"
	"belay/inspect/wire"
)

// What a binder keeps in memory, in bytes of text. Each is a cache, whose loss
// costs time or makes a value unbound.
const (
	readingBytes    = 16 << 20
	layoutBytes     = 16 << 20
	authorBytes     = 64 << 20
	connectionBytes = 16 << 20
)

// A Binder is safe for concurrent use.
type Binder struct {
	store store.Store
	cues  bool
	now   func() time.Time

	results, prompts *memo[*reading]
	layouts          *memo[*layout]
	// authors maps a text that passed by to the task that it came from.
	authors *otter.Cache[textID, *Task]
	// connections maps an MCP connection to its latest calls and results.
	connections *otter.Cache[string, []Passage]
	open        openCalls
}

// New returns a binder that keeps the fingerprints of passages in s. Text in a
// prompt is quoted when it is inside one of the marks, or a built-in one.
func New(s store.Store, marks ...Mark) *Binder { return newBinder(s, marks, true) }

// NewWithoutCues returns a binder that sees no orders in any passage. It is for
// measuring what origins stop on their own.
func NewWithoutCues(s store.Store, marks ...Mark) *Binder { return newBinder(s, marks, false) }

func newBinder(s store.Store, marks []Mark, cues bool) *Binder {
	return &Binder{
		store: s, cues: cues, now: time.Now,
		results:     newMemo(readingBytes, func(text string) *reading { return readResult(text, cues) }),
		prompts:     newMemo(readingBytes, readPrompt),
		layouts:     newMemo(layoutBytes, func(text string) *layout { return layOut(text, marks) }),
		authors:     newCache[textID](authorBytes, func(t *Task) int { return t.size }),
		connections: newCache[string](connectionBytes, sizeOf),
	}
}

// entryBytes is what any entry or passage is taken to weigh beyond its text.
const entryBytes = 256

func newCache[K comparable, V any](maxBytes uint64, size func(V) int) *otter.Cache[K, V] {
	return otter.Must(&otter.Options[K, V]{
		MaximumWeight: maxBytes,
		Weigher:       func(_ K, v V) uint32 { return uint32(min(size(v)+entryBytes, 1<<31)) },
	})
}

// A memo remembers a pure function of a text. Agents resend their history, so
// each text is read once.
type memo[V any] struct {
	cache *otter.Cache[uint64, memoEntry[V]]
	of    func(string) V
}

type memoEntry[V any] struct {
	text  string
	value V
}

func newMemo[V any](maxBytes uint64, of func(string) V) *memo[V] {
	return &memo[V]{newCache[uint64](maxBytes, func(e memoEntry[V]) int { return len(e.text) }), of}
}

func (m *memo[V]) get(text string) V {
	slot := xxhash.Sum64String(text)
	if e, ok := m.cache.GetIfPresent(slot); ok && e.text == text {
		return e.value
	}
	// The text may be a slice of a whole request, which must not be kept alive.
	text = strings.Clone(text)
	e := memoEntry[V]{text, m.of(text)}
	m.cache.Set(slot, e)
	return e.value
}

func trusted(role wire.Role) bool { return role == wire.System || role == wire.User }
