package screen

import (
	"context"
	"sync"
	"time"

	"belay/inspect/judge"
)

// A Pending is a verdict that may still be waiting for the judge. It is safe
// for concurrent use.
type Pending struct {
	text string
	// result is final from the start if there is no ticket, or else after finish.
	result Result
	finish sync.Once

	ticket   *judge.Ticket
	screener *Screener
	examined *examined
	// deadline is zero for a bulk text.
	deadline time.Time
}

func settled(text string, r Result) *Pending { return &Pending{text: text, result: r} }

// Text returns what was screened: for a file, its text.
func (p *Pending) Text() string { return p.text }

// Settled reports whether the result is final, so that Wait would not block.
func (p *Pending) Settled() bool {
	if p.ticket == nil {
		return true
	}
	select {
	case <-p.ticket.Done():
		return true
	default:
		return false
	}
}

// Now returns the result so far. What the judge has yet to answer counts as late.
func (p *Pending) Now() Result {
	if p.ticket == nil {
		return p.result
	}
	if !p.Settled() {
		return p.sofar()
	}
	p.finish.Do(func() {
		if p.result = p.sofar(); p.result.Failure == nil {
			p.screener.seen.settle(p.examined, p.result)
		}
	})
	return p.result
}

func (p *Pending) sofar() Result {
	return fuse(p.examined.exam, p.ticket.Passages(), p.screener.corroborate)
}

// Wait returns the result once it is final, BELAY_JUDGE_WAIT has passed since
// Start, or ctx has ended. The judge carries on either way.
func (p *Pending) Wait(ctx context.Context) Result {
	if p.Settled() {
		return p.Now()
	}
	if !p.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, p.deadline)
		defer cancel()
	}
	select {
	case <-p.ticket.Done():
	case <-ctx.Done():
	}
	return p.Now()
}

// Hurry tells the judge that a call depends on this text.
func (p *Pending) Hurry() {
	if p.ticket != nil {
		p.ticket.Hurry()
	}
}
