// Package cache keeps the values that were used last, within some bytes. Start at [New].
//
// A new entry always gets in. A cache that admits by frequency would turn away a
// summary's conversation just before its first use.
package cache

import (
	"container/list"
	"iter"
	"strings"
	"sync"
	"time"
)

// entryBytes is about what an entry takes beyond its value.
const entryBytes = 160

// A Cache is safe for concurrent use. It always keeps its newest entry, however large.
type Cache[K comparable, V any] struct {
	maxBytes int
	// ttl, unless zero, is how long an entry lasts after it was written.
	ttl time.Duration
	// Uses are timed from made, which reads one clock where [time.Now] reads two.
	made time.Time
	// marks, if set, has what mark made of each value that was dropped for room.
	marks *Cache[K, V]
	mark  func(V) (value V, bytes int)

	mu      sync.Mutex
	entries map[K]*list.Element
	order   list.List // of *entry, newest first
	bytes   int
}

type entry[K, V any] struct {
	key   K
	value V
	bytes int
	used  time.Duration
	// expires is zero for an entry that does not.
	expires time.Time
}

// New returns a cache that holds about maxBytes.
func New[K comparable, V any](maxBytes int) *Cache[K, V] { return Expiring[K, V](maxBytes, 0) }

// Expiring is [New] for a cache whose entries last for ttl after they were written.
func Expiring[K comparable, V any](maxBytes int, ttl time.Duration) *Cache[K, V] {
	return &Cache[K, V]{maxBytes: maxBytes, ttl: ttl, made: time.Now()}
}

// Marking is [New] for a cache whose users must tell a value that was dropped from one that never was. Get
// then returns what mark made of it. Marks take a further markBytes. mark must not use the cache.
func Marking[K comparable, V any](maxBytes, markBytes int, mark func(V) (value V, bytes int)) *Cache[K, V] {
	c := New[K, V](maxBytes)
	c.marks, c.mark = New[K, V](markBytes), mark
	return c
}

// Entries returns the bytes for n entries that are each put with a size of 0.
func Entries(n int) int { return n * entryBytes }

// Get returns the value under a key, which counts as a use.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.get(key)
}

// GetOrPut returns the value under a key, or else stores the one that fresh returns and
// reports that. fresh must not use the cache.
func (c *Cache[K, V]) GetOrPut(key K, bytes int, fresh func() V) (value V, added bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.get(key); ok {
		return value, false
	}
	value = fresh()
	c.put(key, value, bytes)
	return value, true
}

func (c *Cache[K, V]) get(key K) (value V, ok bool) {
	at := c.entries[key]
	if at == nil && c.marks != nil {
		return c.marks.Get(key)
	}
	if at == nil || c.expired(at) {
		return value, false
	}
	c.order.MoveToFront(at)
	e := at.Value.(*entry[K, V])
	e.used = time.Since(c.made)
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
	old, _ := c.get(key)
	value, bytes := next(old)
	return c.put(key, value, bytes)
}

func (c *Cache[K, V]) put(key K, value V, bytes int) (evicted bool) {
	if at := c.entries[key]; at != nil {
		c.remove(at)
	}
	if c.entries == nil {
		c.entries = map[K]*list.Element{}
	}
	c.dropExpired()
	e := &entry[K, V]{key: key, value: value, bytes: bytes, used: time.Since(c.made)}
	if c.ttl > 0 {
		e.expires = time.Now().Add(c.ttl)
	}
	c.entries[key] = c.order.PushFront(e)
	for c.bytes += entryBytes + bytes; c.bytes > c.maxBytes && c.order.Len() > 1; evicted = true {
		c.evict()
	}
	return evicted
}

// evict drops the entry that was used longest ago.
func (c *Cache[K, V]) evict() {
	if e := c.order.Back().Value.(*entry[K, V]); c.marks != nil {
		value, bytes := c.mark(e.value)
		c.marks.Put(e.key, value, bytes)
	}
	c.remove(c.order.Back())
}

func (c *Cache[K, V]) expired(at *list.Element) bool {
	return c.ttl > 0 && time.Until(at.Value.(*entry[K, V]).expires) <= 0
}

func (c *Cache[K, V]) dropExpired() {
	for c.order.Len() > 0 && c.expired(c.order.Back()) {
		c.remove(c.order.Back())
	}
}

// Peek is Get that does not count as a use. The time is zero in a cache whose entries do not expire.
func (c *Cache[K, V]) Peek(key K) (value V, expires time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := c.entries[key]; at != nil && !c.expired(at) {
		e := at.Value.(*entry[K, V])
		return e.value, e.expires
	}
	return value, expires
}

// ExpireAt moves the end of an entry in an [Expiring] cache.
func (c *Cache[K, V]) ExpireAt(key K, expires time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := c.entries[key]; at != nil {
		at.Value.(*entry[K, V]).expires = expires
	}
}

// Delete removes an entry, if it is there.
func (c *Cache[K, V]) Delete(key K) { c.Take(key) }

// Take removes an entry and returns its value, which is zero if there is none.
func (c *Cache[K, V]) Take(key K) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, _ := c.get(key)
	if at := c.entries[key]; at != nil {
		c.remove(at)
	}
	return value
}

// Len returns the number of entries, some of which may have expired.
func (c *Cache[K, V]) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.order.Len()
}

// All yields each entry, from the one used longest ago. The loop must not use the cache.
func (c *Cache[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for at := c.order.Back(); at != nil; at = at.Prev() {
			if e := at.Value.(*entry[K, V]); !c.expired(at) && !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Values is [Cache.All] without the keys.
func (c *Cache[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) { c.All()(func(_ K, value V) bool { return yield(value) }) }
}

// Shrink drops entries that have not been used for some time, until the rest are within a number and some bytes.
func (c *Cache[K, V]) Shrink(entries, bytes int, unused time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.order.Len()
	c.dropExpired()
	for c.bytes > bytes || c.order.Len() > entries {
		if time.Since(c.made)-c.order.Back().Value.(*entry[K, V]).used < unused {
			break
		}
		c.evict()
	}
	if 2*c.order.Len() < before {
		c.compact()
	}
}

// Clear drops everything.
func (c *Cache[K, V]) Clear() { c.Shrink(0, 0, 0) }

// Halve drops the older half.
func (c *Cache[K, V]) Halve() {
	c.mu.Lock()
	entries, bytes := c.order.Len()/2, c.bytes/2
	c.mu.Unlock()
	c.Shrink(entries, bytes, 0)
}

// Compact drops what has expired, and moves the rest together. A map never gives back what it grew
// to, and each small entry that outlives a burst would keep its page of the heap.
func (c *Cache[K, V]) Compact() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.compact()
}

func (c *Cache[K, V]) compact() {
	const shortText = 1 << 10
	if c.marks != nil {
		c.marks.Compact()
	}
	c.entries = map[K]*list.Element{}
	for range c.order.Len() {
		if at := c.order.Front(); c.expired(at) {
			c.remove(at)
			continue
		}
		e := *c.order.Remove(c.order.Front()).(*entry[K, V])
		for _, field := range [...]any{&e.key, &e.value} {
			if text, ok := field.(*string); ok && len(*text) <= shortText {
				*text = strings.Clone(*text)
			}
		}
		c.entries[e.key] = c.order.PushBack(&e)
	}
}

func (c *Cache[K, V]) remove(at *list.Element) {
	e := c.order.Remove(at).(*entry[K, V])
	delete(c.entries, e.key)
	c.bytes -= entryBytes + e.bytes
}
