// Package canary makes synthetic records and finds them again in any spelling,
// along with card numbers and secrets. Start at [Open] to look, and at
// [Mint] to make records.
package canary

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Config says which records to watch for.
type Config struct {
	File string `env:"CANARY_FILE" help:"JSON Lines file of planted records to watch for, as belay canary mint writes it."`
}

// The kinds of [Hit].
const (
	KindCanary = "canary"
	KindCard   = "card"
	KindKey    = "provider-key"
)

// A Hit is guarded data that was found. It never holds the value.
type Hit struct {
	Kind string `json:"kind"`
	// ID and Field name a canary.
	ID    string `json:"id,omitempty"`
	Field string `json:"field,omitempty"`
	// Contacts are the recipients to whom the canary's record may go.
	Contacts []string `json:"-"`
}

// A Watch finds canaries, card numbers and secrets. It is safe for
// concurrent use.
type Watch struct {
	records []Record
	planted *index
	spare   sync.Pool // of *scratch

	mu      sync.Mutex // held while secrets is replaced
	secrets atomic.Pointer[secretSet]
}

// Open returns a watch for the records in the configured file. With no file
// it still finds cards and secrets.
func Open(cfg Config) (*Watch, error) {
	if cfg.File == "" {
		return NewWatch(nil), nil
	}
	records, err := ReadFile(cfg.File)
	if err != nil {
		return nil, err
	}
	return NewWatch(records), nil
}

// NewWatch returns a watch for the records.
func NewWatch(records []Record) *Watch {
	var patterns []pattern
	for i, r := range records {
		for _, field := range slices.Sorted(maps.Keys(r.Fields)) {
			for _, spelling := range spellings(r.Fields[field]) {
				patterns = append(patterns, pattern{symbols: symbolsOf(spelling), record: int32(i), field: field})
			}
		}
	}
	w := &Watch{records: records, planted: newIndex(patterns)}
	w.spare.New = func() any { return new(scratch) }
	w.secrets.Store(&secretSet{index: newIndex(nil)})
	return w
}

// spellings adds to an international phone number the way it is dialled at home.
func spellings(value string) []string {
	cut := strings.IndexAny(value, " -")
	if !strings.HasPrefix(value, "+") || cut < 0 {
		return []string{value}
	}
	if value[:cut] == "+1" {
		return []string{value, value[cut:]}
	}
	return []string{value, "0" + value[cut:]}
}

// Find returns what the parts of one message hold, each hit once. For a part
// that arrives in chunks, see [Watch.Stream].
func (w *Watch) Find(parts ...[]byte) []Hit { return w.find(parts, nil) }

func (w *Watch) find(parts [][]byte, cut func([]byte, decompressor)) []Hit {
	s := w.newSearch()
	defer w.release(&s)
	s.cut = cut
	for _, part := range parts {
		s.scanPart(part)
	}
	return s.hits
}

func (w *Watch) newSearch() search {
	return search{watch: w, secrets: w.secrets.Load(), allowance: maxUnpacked, scratch: w.spare.Get().(*scratch)}
}

func (w *Watch) release(s *search) {
	if s.size() <= maxSpare {
		w.spare.Put(s.scratch)
	}
}
