package screen

import (
	"cmp"
	"context"
	"sync"

	"belay/inspect/judge"
)

// A Pending is a verdict that may still be waiting for the judge. It is safe
// for concurrent use.
type Pending struct {
	text     string
	screener *Screener
	examined *examined
	request  judge.Request

	mu     sync.Mutex
	result Result
	// ticket is nil once the result is final. It is about the text, and then
	// about what a narrowing would leave of it.
	ticket    *judge.Ticket
	narrowing *narrowing
}

func settled(text string, r Result) *Pending { return &Pending{text: text, result: r} }

// Text returns what was screened: for a file, its text.
func (p *Pending) Text() string { return p.text }

// Settled reports whether the result is final, so that Wait would not block.
func (p *Pending) Settled() bool { return p.advance() == nil }

// Now returns the result so far. What the judge has yet to answer counts as late.
func (p *Pending) Now() Result {
	p.advance()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticket != nil && p.narrowing == nil {
		return fuse(p.examined.exam, p.ticket.Passages(), p.screener.corroborate)
	}
	return p.result
}

// Likely returns the edits that the final result will probably have: those if
// the judge agrees with the cheap checks. A request that runs ahead with them
// seldom has to be sent again. They are a guess, and must not be kept.
func (p *Pending) Likely() []Edit {
	p.advance()
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.ticket == nil:
		return p.result.Edits
	case p.narrowing != nil:
		return p.narrowing.result.Edits
	}
	passages := guess(p.examined.exam, p.ticket.Passages())
	wide := fuse(p.examined.exam, passages, p.screener.corroborate)
	if n := narrow(p.examined, passages, wide); n != nil {
		return n.result.Edits
	}
	return wide.Edits
}

// Wait returns the result once it is final, BELAY_JUDGE_WAIT has passed since
// Start, or ctx has ended. The judge carries on either way.
func (p *Pending) Wait(ctx context.Context) Result {
	if !p.request.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, p.request.Deadline)
		defer cancel()
	}
	for ticket := p.advance(); ticket != nil && ctx.Err() == nil; ticket = p.advance() {
		ticket.Expect()
		select {
		case <-ticket.Done():
		case <-ctx.Done():
		}
	}
	return p.Now()
}

// Hurry tells the judge that a call depends on this text.
func (p *Pending) Hurry() {
	if ticket := p.advance(); ticket != nil {
		ticket.Hurry()
	}
}

// advance takes in the answers that are complete, and returns the ticket that
// is still open, if any.
func (p *Pending) advance() *judge.Ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.ticket != nil {
		select {
		case <-p.ticket.Done():
			p.take(p.ticket.Passages())
		default:
			return p.ticket
		}
	}
	return nil
}

func (p *Pending) take(passages []judge.Passage) {
	switch {
	case p.narrowing == nil:
		p.result = fuse(p.examined.exam, passages, p.screener.corroborate)
		if p.narrowing = narrow(p.examined, passages, p.result); p.narrowing != nil {
			rest := p.request
			rest.Fields = p.narrowing.rest
			p.ticket = p.screener.judge.Ask(rest)
			p.ticket.Hurry()
			return
		}
	case allOrdinary(passages):
		p.result = p.narrowing.result
	default:
		for _, passage := range passages {
			p.result.Failure = cmp.Or(p.result.Failure, passage.Failure)
		}
	}
	p.ticket = nil
	if p.result.Failure == nil {
		p.screener.seen.settle(p.examined, p.result)
	}
}
