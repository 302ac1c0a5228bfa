package screen

import (
	"context"
	"fmt"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/judge"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// Config holds the settings of screening. Its zero value is the default.
type Config struct {
	Fusion Fusion   `env:"FUSION" envDefault:"judge" help:"judge: the judge alone may withhold a passage. corroborate: it only flags, unless a cheaper signal agrees."`
	Allow  Passages `env:"ALLOW_PASSAGES" help:"Passages that are never flagged or withheld, one a line, each matched exactly. The text around them is still screened."`
	// Off calls every text clean, so that a replay can measure binding alone.
	Off bool
}

// A Fusion says how a judge's opinion and the cheaper signals add up.
type Fusion string

// The fusion modes.
const (
	JudgeDecides Fusion = "judge"
	Corroborate  Fusion = "corroborate"
)

// UnmarshalText accepts a mode in any letter case.
func (f *Fusion) UnmarshalText(text []byte) error {
	*f = Fusion(strings.ToLower(strings.TrimSpace(string(text))))
	if *f != JudgeDecides && *f != Corroborate {
		return fmt.Errorf("%q is not a fusion mode: use %s or %s", text, JudgeDecides, Corroborate)
	}
	return nil
}

// KindDefinition is the kind of the prose in a tool's definition.
const KindDefinition = "tool_description"

// A Text is something to screen: Body, or File if that is set.
type Text struct {
	Body string
	File *wire.File
	// Sum is set for a part that is kept, and is its [wire.Part.Sum].
	Sum uint64
	// Kind is one word for what it is, such as "email", which the judge is told.
	Kind string
	// Task is whose turn it takes in the judge's queue.
	Task string
	// Bulk text is judged behind live traffic, however long that takes, and only
	// the judge's scores of it are remembered. Call [Screener.AwaitQueue] first.
	Bulk bool
}

// A Screener gives verdicts, and remembers them by content. It is safe for
// concurrent use.
type Screener struct {
	off         bool
	judge       *judge.Judge // nil if there is none
	corroborate bool
	wait        time.Duration
	seen        seen
}

// New returns a screener whose judge, if one is set, caches its scores in s.
func New(c Config, judging judge.Config, s store.Store) (*Screener, error) {
	j, err := judge.New(judging, s)
	if err != nil {
		return nil, err
	}
	return &Screener{
		off: c.Off, judge: j, wait: judging.Wait, seen: newSeen(seenBytes, c.Allow),
		corroborate: c.Fusion == Corroborate || j != nil && j.Classifier(),
	}, nil
}

// Start makes the cheap checks now, and leaves the judge working.
func (s *Screener) Start(t Text) *Pending {
	if s.off {
		return settled(t.Body, Result{Verdict: decision.Clean})
	}
	e := s.seen.examine(t, s.judge != nil)
	if e.file {
		t.Body = e.text
	}
	if e.exam == nil {
		return settled(t.Body, e.result)
	}
	if s.judge == nil || len(e.exam.Prose) == 0 {
		result := fuse(e.exam, nil, false)
		s.seen.settle(e, result)
		return settled(t.Body, result)
	}
	s.seen.keep(e)
	p := &Pending{text: e.text, screener: s, examined: e}
	p.request = judge.Request{Fields: e.exam.Fields(), Kind: t.Kind, Task: t.Task}
	if !t.Bulk {
		p.request.Deadline = time.Now().Add(s.patience(t.Kind, e.exam))
	}
	p.ticket = s.judge.Ask(p.request)
	return p
}

// patience is how long a turn waits for a text. A new set of tools is a minute
// of a judge's time, so a full wait would cover little of it and stall every
// new conversation. A fifth, about a model's turn, covers a changed definition.
func (s *Screener) patience(kind string, exam *Exam) time.Duration {
	if kind == KindDefinition && len(exam.Structural)+len(exam.Suspected) == 0 {
		return s.wait / 5
	}
	return s.wait
}

// AwaitQueue waits until the judge's queue can take a bulk text, or ctx ends.
func (s *Screener) AwaitQueue(ctx context.Context) error {
	if s.judge == nil {
		return ctx.Err()
	}
	return s.judge.AwaitQueue(ctx)
}

// Describe says in a line how texts are screened.
func (s *Screener) Describe() string {
	switch {
	case s.off:
		return "screening is off"
	case s.judge == nil:
		return "no judge is set (BELAY_JUDGE_URL): hidden text is withheld, the built-in classifier only flags, and binding works in full"
	case s.corroborate:
		return fmt.Sprintf("texts are judged by %s, and withheld only when a cheaper signal agrees", s.judge)
	}
	return fmt.Sprintf("texts are judged by %s", s.judge)
}

// Shed forgets the remembered verdicts, to free their memory. The judge's scores stay.
func (s *Screener) Shed() { s.seen.slots.Clear() }

// Stats returns the judge's counters, which are zero if there is none.
func (s *Screener) Stats() judge.Stats { return s.judge.Stats() }

// Close stops the judge, which settles everything pending. It leaves the store open.
func (s *Screener) Close() { s.judge.Close() }
