// Package cache keeps the values that were used last, within some bytes. Start at [New].
//
// A new entry always gets in. A cache that admits by frequency would turn away a
// summary's conversation just before its first use.
package cache

import (
	"container/list"
	"iter"
	"sync"
	"time"
)

// entryBytes is about what an entry takes beyond its value.
const entryBytes = 160

// A Cache is safe for concurrent use. It always keeps its newest entry, however large.
type Cache[K comparable, V any] struct {
	maxBytes int

	mu      sync.Mutex
	entries map[K]*list.Element
	order   list.List // of *entry, newest first
	bytes   int
}

type entry[K, V any] struct {
	key   K
	value V
	bytes int
	used  time.Time
}

// New returns a cache that holds about maxBytes.
func New[K comparable, V any](maxBytes int) *Cache[K, V] { return &Cache[K, V]{maxBytes: maxBytes} }

// Get returns the value under a key, which counts as a use.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.entries[key]
	if at == nil {
		return value, false
	}
	c.order.MoveToFront(at)
	e := at.Value.(*entry[K, V])
	e.used = time.Now()
	return e.value, true
}

// Put stores a value that takes some bytes, and reports whether others had to go.
func (c *Cache[K, V]) Put(key K, value V, bytes int) (evicted bool) {
	return c.Update(key, func(V) (V, int) { return value, bytes })
}

// Update is Put for a value that depends on the old one, which is zero if there is
// none. next must not use the cache.
func (c *Cache[K, V]) Update(key K, next func(old V) (value V, bytes int)) (evicted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := &entry[K, V]{key: key, used: time.Now()}
	if at := c.entries[key]; at != nil {
		e.value = c.remove(at)
	}
	if c.entries == nil {
		c.entries = map[K]*list.Element{}
	}
	e.value, e.bytes = next(e.value)
	c.entries[key] = c.order.PushFront(e)
	for c.bytes += entryBytes + e.bytes; c.bytes > c.maxBytes && c.order.Len() > 1; evicted = true {
		c.remove(c.order.Back())
	}
	return evicted
}

// Delete removes an entry, if it is there.
func (c *Cache[K, V]) Delete(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := c.entries[key]; at != nil {
		c.remove(at)
	}
}

// Values yields each value, from the one used longest ago. The loop must not use the cache.
func (c *Cache[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for at := c.order.Back(); at != nil && yield(at.Value.(*entry[K, V]).value); {
			at = at.Prev()
		}
	}
}

// Shrink drops entries that have not been used for some time, until the rest fit in bytes.
func (c *Cache[K, V]) Shrink(bytes int, unused time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for at := c.order.Back(); c.bytes > bytes && time.Since(at.Value.(*entry[K, V]).used) >= unused; at = c.order.Back() {
		c.remove(at)
	}
	// A map never gives back what it grew to.
	c.entries = make(map[K]*list.Element, c.order.Len())
	for at := c.order.Front(); at != nil; at = at.Next() {
		c.entries[at.Value.(*entry[K, V]).key] = at
	}
}

// Clear drops everything.
func (c *Cache[K, V]) Clear() { c.Shrink(0, 0) }

func (c *Cache[K, V]) remove(at *list.Element) V {
	e := c.order.Remove(at).(*entry[K, V])
	delete(c.entries, e.key)
	c.bytes -= entryBytes + e.bytes
	return e.value
}
