package screen

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/judge"
	"belay/inspect/screen/document"
	"belay/inspect/wire"
)

const (
	// ReadTimeout is the signal of a file that took too long to read.
	ReadTimeout judge.Cause = "read-timeout"
	// retryRead keeps such a file from costing every turn its ten seconds.
	retryRead = time.Minute
	// seenBytes bounds the memory that remembered texts take.
	seenBytes = 12 << 20
	// MaxCopied is the longest text that is remembered by a copy of it.
	MaxCopied = 1 << 20
)

// An examined text has been through the cheap checks. It never changes.
type examined struct {
	slot uint64
	text string
	// digest is the SHA-256 of a file's name, type and bytes, or of a borrowed text.
	digest [sha256.Size]byte
	// borrowed means that text is the caller's, and is not to be kept.
	borrowed bool
	// bulk text is not remembered: it seldom comes again, and would push out the
	// histories that do.
	bulk bool
	// expires is set for a file that timed out, which a quieter machine may yet read.
	expires time.Time
	// It has its exam while the judge has more to say, and is then settled.
	exam    *Exam
	settled *Pending
}

// weight is about how many bytes it takes.
func (e *examined) weight() uint32 {
	const perEntry, perFinding, perField = 400, 64, 64
	n := perEntry + len(e.text)
	if e.settled == nil {
		// Fields with escapes are copies.
		n += len(e.text) + e.exam.readings + perField*len(e.exam.Prose) + perFinding*(len(e.exam.Structural)+len(e.exam.Suspected))
	} else {
		n += perFinding * len(e.settled.result.Findings)
		for _, edit := range e.settled.result.Edits {
			n += perFinding + len(edit.With)
		}
	}
	return uint32(min(n, math.MaxInt32))
}

// seen remembers texts, since agents resend their history on every turn. An
// xxhash only picks the slot: anyone can make two texts share one.
type seen struct {
	slots   *cache.Cache[uint64, *examined]
	files   document.Queue
	allowed Passages
}

func newSeen(limit uint64, allowed Passages) seen {
	return seen{cache.New[uint64, *examined](int(limit)), document.NewQueue(), allowed}
}

func (s seen) keep(e *examined) {
	switch {
	case e.bulk:
	case !e.borrowed:
		s.put(e)
	case e.settled != nil:
		s.put(&examined{slot: e.slot, digest: e.digest, settled: settled("", e.settled.result)})
	}
}

func (s seen) put(e *examined) { s.slots.Put(e.slot, e, int(e.weight())) }

// settle remembers a text's final result in place of its exam.
func (s seen) settle(e *examined, r Result) *examined {
	e = &examined{slot: e.slot, text: e.text, digest: e.digest, borrowed: e.borrowed, bulk: e.bulk, expires: e.expires, settled: settled(e.text, r)}
	s.keep(e)
	return e
}

// examine returns what is remembered of a text, or else examines it.
func (s seen) examine(t Text) *examined {
	switch {
	case t.File != nil && t.Bulk:
		return s.read(*t.File, &examined{bulk: true})
	case t.File != nil:
		return s.examineFile(*t.File)
	case t.Bulk:
		return &examined{bulk: true, text: t.Body, exam: examine(t.Body, nil, s.allowed)}
	case len(t.Body) > MaxCopied:
		return s.examineLong(t.Body)
	}
	slot := xxhash.Sum64String(t.Body)
	if e, ok := s.slots.Get(slot); ok && e.digest == [sha256.Size]byte{} && e.text == t.Body {
		return e
	}
	text := strings.Clone(t.Body) // Body is often a slice of a whole request
	return &examined{slot: slot, text: text, exam: examine(text, nil, s.allowed)}
}

func (s seen) examineLong(text string) *examined {
	h := sha256.New()
	h.Write([]byte("text ")) // a file's digest starts with a quotation mark
	// The limit makes Copy go by a small buffer, and not by a copy of the text.
	_, _ = io.Copy(h, io.LimitReader(strings.NewReader(text), math.MaxInt64))
	e, known := s.lookUp(h)
	if e.text, e.borrowed = text, true; known != nil {
		e.settled = settled(text, known.settled.result)
	} else {
		e.exam = examine(text, nil, s.allowed)
	}
	return e
}

// lookUp returns a new entry for a digest, and the one that is remembered, if any.
func (s seen) lookUp(h hash.Hash) (fresh, known *examined) {
	fresh = &examined{digest: [sha256.Size]byte(h.Sum(nil))}
	fresh.slot = xxhash.Sum64(fresh.digest[:])
	if known, ok := s.slots.Get(fresh.slot); ok && known.digest == fresh.digest {
		return fresh, known
	}
	return fresh, nil
}

func (s seen) examineFile(f wire.File) *examined {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q ", f.Name, f.MediaType)
	h.Write(f.Data)
	e, known := s.lookUp(h)
	if known != nil && (known.expires.IsZero() || time.Now().Before(known.expires)) {
		return known
	}
	return s.read(f, e)
}

// read fills in e with the exam of a file.
func (s seen) read(f wire.File, e *examined) *examined {
	var err error
	if e.exam, e.text, err = examineFile(s.files, f, s.allowed); err == nil {
		return e
	}
	return s.unread(e, err)
}

func (s seen) unread(e *examined, err error) *examined {
	r := Result{Verdict: decision.Unread}
	if errors.Is(err, document.ErrTimeout) {
		r.Failure, e.expires = &judge.Failure{Cause: ReadTimeout, Detail: err.Error()}, time.Now().Add(retryRead)
	}
	return s.settle(e, r)
}
