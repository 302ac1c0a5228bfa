package review

import (
	"cmp"
	"context"
	"crypto/sha256"
	"sync/atomic"
	"time"

	"belay/inspect/decision"
)

// An asking is one question, under way or answered.
type asking struct {
	done  chan struct{}
	reply Reply
	err   error
	// unbilled are the reply's tokens, until one review has counted them.
	unbilled atomic.Int64
}

// A Pending is a review that has begun.
type Pending struct {
	reviewer  *Reviewer
	questions Questions
	deadline  time.Time
	// without and with are nil until the model is believed.
	without, with *asking
}

// Start asks both views at once, if the model is believed. It does not wait.
func (r *Reviewer) Start(c *Case) *Pending { return r.start(c.Questions()) }

// Again starts the same review with a new deadline. Only a question that failed is put once more.
func (p *Pending) Again() *Pending { return p.reviewer.start(p.questions) }

func (r *Reviewer) start(questions Questions) *Pending {
	r.Prepare()
	p := &Pending{reviewer: r, questions: questions, deadline: time.Now().Add(r.service.cfg.Wait)}
	p.ask()
	return p
}

func (p *Pending) ask() {
	if r := p.reviewer; p.with == nil && r.model.state() == believed && !r.model.resting() {
		p.without, p.with = r.ask(p.questions.WithoutResults), r.ask(p.questions.WithResults)
	}
}

// ask returns the question's place in the cache, and puts it to the model if it is new.
func (r *Reviewer) ask(question string) *asking {
	s, key := r.service, sha256.Sum256([]byte(r.model.key+"\n"+question))
	a, isNew := s.answers.GetOrPut(key, 0, func() *asking { return &asking{done: make(chan struct{})} })
	if isNew {
		go func() {
			defer close(a.done)
			if a.reply, a.err = r.send(question); a.err != nil {
				s.answers.Delete(key)
			}
			a.unbilled.Store(int64(a.reply.Tokens))
		}()
	}
	return a
}

func (r *Reviewer) send(question string) (Reply, error) {
	ctx, cancel := context.WithTimeout(r.service.life, max(askTimeout, r.service.cfg.Wait))
	defer cancel()
	select {
	case r.service.slots <- struct{}{}:
		defer func() { <-r.service.slots }()
		return r.asker().Ask(ctx, question)
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
}

// Wait returns the answers that have come by the deadline, or nil if the model is rejected.
func (p *Pending) Wait(caller context.Context) *decision.Answers {
	began, m := time.Now(), p.reviewer.model
	ctx, cancel := context.WithDeadline(caller, p.deadline)
	defer cancel()
	m.awaitExam(ctx)
	answers := &decision.Answers{Cut: p.questions.Cut}
	switch p.ask(); {
	case p.with != nil:
		if p.collect(ctx, answers); caller.Err() == nil {
			m.note(answers.Failure)
		}
	case m.state() == rejected:
		return nil
	case m.state() == unexamined:
		answers.Failure = examining
	default:
		answers.Failure = resting
	}
	answers.WaitedMS = float64(time.Since(began).Microseconds()) / 1000
	return answers
}

func (p *Pending) collect(ctx context.Context, answers *decision.Answers) {
	for _, view := range []struct {
		*asking
		into *decision.Answer
	}{{p.with, &answers.WithResults}, {p.without, &answers.WithoutResults}} {
		select {
		case <-view.done:
		case <-ctx.Done():
		}
		select {
		case <-view.done:
			*view.into, answers.Objection = view.reply.Answer, cmp.Or(answers.Objection, view.reply.Objection)
			if answers.Tokens += int(view.unbilled.Swap(0)); view.err != nil {
				answers.Failure = causeOf(view.err)
			}
		default:
			answers.Failure = late
		}
	}
}
