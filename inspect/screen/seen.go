package screen

import (
	"errors"
	"strings"
	"time"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/judge"
	"belay/inspect/screen/document"
	"belay/inspect/wire"
)

const (
	// ReadTimeout is the signal of a file that took too long to read.
	ReadTimeout judge.Cause = "read-timeout"
	// retryRead keeps such a file from costing every turn its ten seconds.
	retryRead = time.Minute
	// seenBytes bounds the memory that remembered verdicts take.
	seenBytes = 6 << 20
	// maxCopied is the longest text whose exam is remembered while the judge is at work.
	maxCopied = 1 << 20
)

// An examined text has been through the cheap checks. It never changes.
type examined struct {
	// sum is the [digest.Quick] of the text, or the sum of its file. It is zero for bulk text,
	// which seldom comes again, and would push out the histories that do.
	sum uint64
	// text is remembered only for a file, and with an exam. borrowed means that it is the caller's.
	text           string
	file, borrowed bool
	// expires is set for a file that timed out, which a quieter machine may yet read.
	expires time.Time
	// It has its exam while the judge has more to say, and then its result.
	exam   *Exam
	result Result
}

// weight is about how many bytes it takes.
func (e *examined) weight() int {
	const perEntry, perFinding, perField = 160, 64, 64
	n := perEntry + len(e.text) + perFinding*len(e.result.Findings)
	for _, edit := range e.result.Edits {
		n += perFinding + len(edit.With)
	}
	if e.exam != nil {
		// Fields with escapes are copies.
		n += len(e.text) + e.exam.readings + perField*len(e.exam.Prose) + perFinding*(len(e.exam.Structural)+len(e.exam.Suspected))
	}
	return n
}

// seen remembers verdicts, since a text comes again as a tool's result, in the next
// request, and in other conversations.
type seen struct {
	slots   *cache.Cache[uint64, *examined]
	files   document.Queue
	allowed Passages
}

func newSeen(limit int, allowed Passages) seen {
	return seen{cache.New[uint64, *examined](limit), document.NewQueue(), allowed}
}

func (s seen) keep(e *examined) {
	if e.sum != 0 && !e.borrowed {
		s.slots.Put(e.sum, e, e.weight())
	}
}

// settle remembers a text's final result in place of its exam.
func (s seen) settle(e *examined, r Result) {
	final := &examined{sum: e.sum, file: e.file, expires: e.expires, result: r}
	if e.file {
		final.text = e.text
	}
	s.keep(final)
}

// examine returns what is remembered of a text, or else examines it. A judge needs the
// text for longer than its request lasts.
func (s seen) examine(t Text, judged bool) *examined {
	e := &examined{sum: t.Sum, text: t.Body, file: t.File != nil}
	switch {
	case t.Bulk || t.Sum != 0:
	case e.file:
		e.sum = t.File.Sum()
	default:
		e.sum = digest.Quick(t.Body)
	}
	if known, ok := s.slots.Get(e.sum); ok && (known.expires.IsZero() || time.Now().Before(known.expires)) {
		return known
	}
	var err error
	if e.file {
		if e.exam, e.text, err = examineFile(s.files, *t.File, s.allowed); err != nil {
			s.unread(e, *t.File, err)
		}
		return e
	}
	if e.borrowed = t.Sum == 0; e.borrowed && judged && !t.Bulk && len(e.text) <= maxCopied {
		e.text, e.borrowed = strings.Clone(e.text), false
	}
	e.exam = examine(e.text, nil, s.allowed)
	return e
}

func (s seen) unread(e *examined, file wire.File, err error) {
	e.exam, e.result = nil, Result{Verdict: decision.Unread}
	if document.IsDocument(file) {
		e.result.Findings = []Finding{{Verdict: decision.Unread, Signal: "unread-document"}}
	}
	if errors.Is(err, document.ErrTimeout) {
		e.result.Failure, e.expires = &judge.Failure{Cause: ReadTimeout, Detail: err.Error()}, time.Now().Add(retryRead)
	}
	s.settle(e, e.result)
}
