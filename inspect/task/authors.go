package task

import (
	"sync"

	"belay/inspect/wire"
)

// A textID names a text that passed by. It is the start of a SHA-256.
type textID uint64

// An author is what is known of the text that a fingerprint is from. The text's
// origins are kept apart: once they are lost, it is only quoted text.
type author struct {
	Text textID
	// Size is how many of its bytes have fingerprints.
	Size uint32
	Role wire.Role
	// Slight means a model's few words with no recipient, which a user may well say too.
	Slight bool
	// Answer means a model's answer, as against the argument of a call.
	Answer bool
	// Owned means that it answered one task's call.
	Owned bool
}

// authorSlots is how many fingerprints have their author kept, in 3 MB.
const authorSlots = 1 << 17

// An authorTable maps fingerprints to authors. A long result has thousands, so it
// has no pointers, and a new entry takes the place of the oldest in its bucket.
type authorTable struct {
	mu      sync.RWMutex
	buckets [][4]authorEntry
}

type authorEntry struct {
	key    uint64
	author author
}

func (t *authorTable) put(keys []uint64, a author) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.buckets == nil {
		t.buckets = make([][4]authorEntry, authorSlots/4)
	}
	for _, key := range keys {
		bucket, last, entry := &t.buckets[key%uint64(len(t.buckets))], 0, authorEntry{key, a}
		for last < len(bucket)-1 && bucket[last].key != key {
			last++
		}
		// A second sight gives no better standing.
		entry.author.Owned = a.Owned && (bucket[last].key != key || bucket[last].author.Owned)
		copy(bucket[1:], bucket[:last])
		bucket[0] = entry
	}
}

// get returns the zero author for a fingerprint that it lacks.
func (t *authorTable) get(key uint64) author {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.buckets != nil {
		for _, e := range &t.buckets[key%uint64(len(t.buckets))] {
			if e.key == key {
				return e.author
			}
		}
	}
	return author{}
}
