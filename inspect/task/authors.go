package task

import (
	"encoding/binary"
	"sync"

	"belay/inspect/wire"
)

// A textID names a text that passed by. It is the start of a SHA-256.
type textID uint64

// An author is what is known of the text that a fingerprint is from. The text's
// origins are kept apart: once they are lost, it is only quoted text.
type author struct {
	Text   textID
	Size   uint32
	Format uint8
	Role   wire.Role
	// Slight means a model's few words with no recipient, which a user may well say too.
	Slight bool
}

// printSlots is how many fingerprints a tracker keeps, in 3 MB.
const printSlots = 1 << 17

// A printTable maps fingerprints to authors. A long result has thousands, so it
// has no pointers, and a new entry takes the place of the oldest in its bucket.
type printTable struct {
	mu      sync.RWMutex
	buckets [][4]printEntry
}

type printEntry struct {
	check  uint64
	author author
}

func (t *printTable) bucket(key printKey) (bucket *[4]printEntry, check uint64) {
	return &t.buckets[binary.LittleEndian.Uint64(key[:])%uint64(len(t.buckets))], binary.LittleEndian.Uint64(key[8:])
}

func (t *printTable) put(prints []fingerprint, a author) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.buckets == nil {
		t.buckets = make([][4]printEntry, printSlots/4)
	}
	for _, p := range prints {
		bucket, check := t.bucket(p.key)
		last := 0
		for last < len(bucket)-1 && bucket[last].check != check {
			last++
		}
		copy(bucket[1:], bucket[:last])
		bucket[0] = printEntry{check, a}
	}
}

// get returns the zero author for a fingerprint that it lacks.
func (t *printTable) get(key printKey) author {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.buckets != nil {
		bucket, check := t.bucket(key)
		for _, e := range bucket {
			if e.check == check {
				return e.author
			}
		}
	}
	return author{}
}
