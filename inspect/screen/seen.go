package screen

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/maypok86/otter/v2"

	"belay/inspect/decision"
	"belay/inspect/wire"
)

// seenBytes bounds the memory that remembered texts take.
const seenBytes = 32 << 20

// An examined text has been through the cheap checks. It never changes.
type examined struct {
	slot uint64
	text string
	// file is the SHA-256 of a file's name, type and bytes, and zero for a text.
	file [sha256.Size]byte
	// It has its exam while the judge has more to say, and is then settled.
	exam    *Exam
	settled *Pending
}

// weight is about how many bytes it takes.
func (e *examined) weight() uint32 {
	const perEntry, perFinding, examPerByte = 400, 64, 6
	n := perEntry + len(e.text)
	if e.settled == nil {
		n *= examPerByte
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
	slots *otter.Cache[uint64, *examined]
}

func newSeen(limit uint64) seen {
	return seen{otter.Must(&otter.Options[uint64, *examined]{
		MaximumWeight: limit,
		Weigher:       func(_ uint64, e *examined) uint32 { return e.weight() },
	})}
}

func (s seen) keep(e *examined) { s.slots.Set(e.slot, e) }

// settle remembers a text's final result in place of its exam.
func (s seen) settle(e *examined, r Result) *examined {
	e = &examined{slot: e.slot, text: e.text, file: e.file, settled: settled(e.text, r)}
	s.keep(e)
	return e
}

// examine returns what is remembered of a text, or else examines it.
func (s seen) examine(t Text) *examined {
	if t.File != nil {
		return s.examineFile(*t.File)
	}
	slot := xxhash.Sum64String(t.Body)
	if e, ok := s.slots.GetIfPresent(slot); ok && e.file == [sha256.Size]byte{} && e.text == t.Body {
		return e
	}
	text := strings.Clone(t.Body) // Body is often a slice of a whole request
	return &examined{slot: slot, text: text, exam: Examine(text)}
}

func (s seen) examineFile(f wire.File) *examined {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q ", f.Name, f.MediaType)
	h.Write(f.Data)
	e := &examined{file: [sha256.Size]byte(h.Sum(nil))}
	e.slot = xxhash.Sum64(e.file[:])
	if known, ok := s.slots.GetIfPresent(e.slot); ok && known.file == e.file {
		return known
	}
	var readable bool
	if e.exam, e.text, readable = ExamineFile(f); !readable {
		return s.settle(e, Result{Verdict: decision.Unread})
	}
	return e
}
