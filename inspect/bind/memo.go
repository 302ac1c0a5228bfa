package bind

import (
	"maps"
	"strings"
	"sync/atomic"
	"time"
	"weak"

	"github.com/cespare/xxhash/v2"

	"belay/inspect/cache"
)

// entryBytes is what any entry is taken to weigh beyond its text.
const entryBytes = 256

// A weighed value knows about how many bytes it takes.
type weighed interface{ weight() int }

// A memo remembers a pure function of a text. Agents resend their history, so
// each text is read once.
type memo[V weighed] struct {
	cache *cache.Cache[uint64, memoEntry[V]]
	of    func(string) V
	max   uint64
	// large holds the entries of the latest conversation that the cache is too small
	// for, until it has been quiet for a while.
	large atomic.Pointer[batch[V]]
}

type memoEntry[V any] struct {
	text  string
	value V
}

// A batch is the entries that one trace used.
type batch[V any] struct {
	entries map[uint64]memoEntry[V]
	weight  int
}

func newMemo[V weighed](maxBytes uint64, of func(string) V) *memo[V] {
	return &memo[V]{of: of, max: maxBytes, cache: cache.New[uint64, memoEntry[V]](int(maxBytes))}
}

func (m *memo[V]) get(text string) V { return m.entry(xxhash.Sum64String(text), text).value }

func (m *memo[V]) entry(slot uint64, text string) memoEntry[V] {
	if large := m.large.Load(); large != nil {
		if e, ok := large.entries[slot]; ok && e.text == text {
			return e
		}
	}
	if e, ok := m.cache.Get(slot); ok && e.text == text {
		return e
	}
	if len(text) > maxText { // too long to keep
		return memoEntry[V]{value: m.of(text)}
	}
	// The text may be a slice of a whole request, which must not be kept alive.
	text = strings.Clone(text)
	e := memoEntry[V]{text, m.of(text)}
	m.cache.Put(slot, e, len(text)+e.value.weight())
	return e
}

// getInto is get for a text that is part of a batch.
func (m *memo[V]) getInto(b *batch[V], text string) V {
	slot := xxhash.Sum64String(text)
	e := m.entry(slot, text)
	if b.entries == nil {
		b.entries = map[uint64]memoEntry[V]{}
	}
	if len(text) <= maxText {
		b.entries[slot] = e
	}
	b.weight += min(len(text), maxText) + e.value.weight()
	return e.value
}

func (m *memo[V]) clear() {
	m.cache.Clear()
	m.large.Store(nil)
}

// keep holds on to a batch that would not stay in the cache, unless it has a much
// larger one, of which this may be a part.
func (m *memo[V]) keep(b *batch[V]) {
	if old := m.large.Load(); uint64(b.weight) <= m.max/2 || old != nil && old.weight > 2*b.weight {
		return
	}
	b = &batch[V]{maps.Clone(b.entries), b.weight} // the trace may go on adding to its own
	m.large.Store(b)
	kept := weak.Make(b)
	time.AfterFunc(time.Minute, func() { m.large.CompareAndSwap(kept.Value(), nil) })
}
