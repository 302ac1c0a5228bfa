package task

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"time"

	"belay/inspect/digest"
	"belay/inspect/store"
)

// A sighting says how a fingerprint was seen. Several are a set of bits.
type sighting uint8

const (
	inOwnedText sighting = 1 << iota // see author.Owned
	inShortOwnedText
	inText
	inShortText
	inOutput // a model's
	inShortOutput
	inSystemPrompt // as the operator's own words

	inAnyOwnedText = inOwnedText | inShortOwnedText
	inAnyOutput    = inOutput | inShortOutput
	inAnyShortText = inShortOwnedText | inShortText | inShortOutput
)

// Every fingerprint is kept for an hour, and for a week while all fit in usualFilters.
// Past maxFilters in one hour the filters are overfilled, and err toward having seen a text.
const (
	leastKept, mostKept      = time.Hour, 7 * 24 * time.Hour
	usualFilters, maxFilters = 32, 256
	// A filter takes 128 KB, and is wrong about three fingerprints in ten million.
	filterBits, filterKeys, probes = 1 << 20, 1 << 15, 16
	mix                            = 6364136223846793005
)

// sightingLog has the latest fingerprints in the order of their time, for the next start.
var sightingLog = store.Table{Name: "sightings.v1", TTL: mostKept, Bytes: 16 << 20, Logged: true}

// releasedPassages is where the first release kept the fingerprints of each text's ends.
var releasedPassages = store.Table{Name: "passages", TTL: mostKept, Max: 16_000}

// sightings are Bloom filters of the fingerprints that passed by. They take four bytes
// for a sentence, and so outlast all else that is known of a text.
type sightings struct {
	mu      sync.RWMutex
	filters []*filter // oldest first
	// logged is the time of the latest entry in the log, and its key.
	logged int64
	added  int
}

// epoch changes long before enough fingerprints have been added to push one's author out.
func (s *sightings) epoch() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.added / (authorSlots / 64)
}

type filter struct {
	bits [filterBits / 64]uint64
	keys int
	last time.Time
}

func (f *filter) has(hash uint64) bool {
	for range probes {
		hash = hash*mix + 1
		if bit := hash >> 32 % filterBits; f.bits[bit/64]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return true
}

func (f *filter) add(hash uint64) {
	for range probes {
		hash = hash*mix + 1
		bit := hash >> 32 % filterBits
		f.bits[bit/64] |= 1 << (bit % 64)
	}
	f.keys++
}

// hashesOf returns two that differ for a short text, since one chance hit would make a
// user's sentence a quotation.
func hashesOf(key uint64, how sighting) [2]uint64 {
	hash := digest.QuickOf([2]uint64{key, uint64(how)})
	if how&inAnyShortText == 0 {
		return [2]uint64{hash, hash}
	}
	return [2]uint64{hash, digest.QuickOf(hash)}
}

// newest returns the filter to add to.
func (s *sightings) newest(now time.Time) *filter {
	for len(s.filters) > 0 {
		if age := now.Sub(s.filters[0].last); age < leastKept || age < mostKept && len(s.filters) <= usualFilters {
			break
		}
		s.filters = slices.Delete(s.filters, 0, 1)
	}
	switch n := len(s.filters); {
	case n > 0 && s.filters[n-1].keys%filterKeys != 0:
	case n < maxFilters:
		s.filters = append(s.filters, new(filter))
	default:
		s.filters = append(s.filters[1:], s.filters[0])
	}
	return s.filters[len(s.filters)-1]
}

// addSightings returns those of the keys that are news, as an entry of the log.
func (tr *Tracker) addSightings(keys []uint64, how sighting, now time.Time) (at int64, entry []byte) {
	s := &tr.sightings
	s.mu.Lock()
	defer s.mu.Unlock()
	entry = []byte{byte(how)}
	var f *filter
	for _, key := range keys {
		news := false
		for _, hash := range hashesOf(key, how) {
			if f == nil || f.keys%filterKeys == 0 {
				f = s.newest(now)
			}
			if f.last = now; !f.has(hash) || f.keys%filterKeys == 0 {
				f.add(hash)
				news = true
			}
		}
		if s.added++; news {
			entry = binary.BigEndian.AppendUint64(entry, key)
		}
	}
	s.logged = max(s.logged+1, now.UnixNano())
	return s.logged, entry
}

// sight notes fingerprints. If the store fails, they are only lost with the process.
func (tr *Tracker) sight(ctx context.Context, keys []uint64, how sighting) {
	if at, entry := tr.addSightings(keys, how, tr.now()); len(entry) > 1 {
		_ = tr.store.Put(ctx, sightingLog, map[string][]byte{string(binary.BigEndian.AppendUint64(nil, uint64(at))): entry})
	}
}

// sighted returns all the ways in which a fingerprint was seen.
func (tr *Tracker) sighted(key uint64) (seen sighting) {
	tr.sightings.mu.RLock()
	defer tr.sightings.mu.RUnlock()
	for how := inOwnedText; how <= inSystemPrompt && len(tr.sightings.filters) > 0; how <<= 1 {
		has := func(hash uint64) bool {
			// An overfilled filter must not make a text the operator's.
			return slices.ContainsFunc(tr.sightings.filters, func(f *filter) bool { return (how != inSystemPrompt || f.keys <= filterKeys) && f.has(hash) })
		}
		if hashes := hashesOf(key, how); has(hashes[0]) && has(hashes[1]) {
			seen |= how
		}
	}
	return seen
}

func (tr *Tracker) restoreSightings(ctx context.Context) {
	log, _ := tr.store.List(ctx, sightingLog) // the store reports its own damage
	for _, at := range slices.Sorted(maps.Keys(log)) {
		keys := make([]uint64, len(log[at])/8)
		if _, err := binary.Decode(log[at][1:], binary.BigEndian, keys); err == nil && len(at) == 8 {
			tr.addSightings(keys, sighting(log[at][0]), time.Unix(0, int64(binary.BigEndian.Uint64([]byte(at)))))
		}
	}
	released, _ := tr.store.List(ctx, releasedPassages)
	for key, author := range released {
		// The last byte says that the text is slight.
		if len(key) >= 8 && author[len(author)-1] == 0 {
			tr.addSightings([]uint64{binary.BigEndian.Uint64([]byte(key))}, inShortText, tr.now())
		}
	}
}
