package inspect

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/review"
	"belay/inspect/task"
	"belay/inspect/wire"
)

var _ wire.Expecter = (*Turn)(nil)

// maxBackground bounds the reviews that observe mode has under way. Past it, calls are
// recorded with the built-in decision.
const maxBackground = 1024

// reviews is the inspector's state for reviewing.
type reviews struct {
	// byTask lets a tool request be reviewed by the model that its task talks to. The
	// credential stays in memory, and only while the task's calls are open.
	byTask *cache.Cache[string, *review.Reviewer]
	// background counts the reviews that no call waits for, and slots bounds them.
	background sync.WaitGroup
	slots      chan struct{}
}

func newReviews() *reviews {
	return &reviews{
		slots:  make(chan struct{}, maxBackground),
		byTask: cache.Expiring[string, *review.Reviewer](cache.Entries(4096), 10*time.Minute),
	}
}

// Borrow lets the turn's own model review its calls. Once the task has read something,
// the model sits its exam while it works on the turn.
func (t *Turn) Borrow(loan *review.Loan) {
	t.reviewer = t.in.Reviews.For(loan)
	if len(t.request.Tools) > 0 && t.reviewer != nil && slices.ContainsFunc(t.passages, isRead) {
		t.reviewer.Prepare()
	}
}

// isRead reports whether a passage is an untrusted text or file, other than a definition.
func isRead(p task.Passage) bool {
	return p.Role.Untrusted() && p.Role != wire.Definition && (p.Text != "" || p.File != nil)
}

// Expect implements [wire.Expecter]: the reviewer starts on a call while the rest of the
// reply streams, and [Turn.Rule] takes over the trace and the questions.
func (t *Turn) Expect(call wire.Call) {
	if t.reviewer.Available() {
		c := t.trace(call)
		t.in.startReview(&c)
		t.expected = append(t.expected, c)
	}
}

// reviewerOf returns the reviewer for a tool request in a task.
func (in *Inspector) reviewerOf(id task.ID) *review.Reviewer {
	if in.Reviews.Borrows() {
		reviewer, _ := in.reviews.byTask.Get(id.Name)
		return reviewer
	}
	return in.Reviews.For(nil)
}

// startReview completes a call's facts, and puts it to its reviewer if the answer could matter.
func (in *Inspector) startReview(c *traced) {
	rules, expected := in.Policy(), c.pending
	c.pending = nil
	c.facts.Content = rules.Search(c.call.Args)
	c.facts.Tainted = c.view.Lost || c.unseen || slices.ContainsFunc(c.view.Entries, taints)
	if c.call.Malformed || !c.reviewer.Available() {
		return
	}
	if c.match == nil && in.Reviews.Borrows() {
		in.reviews.byTask.Put(c.Name, c.reviewer, 0)
	}
	// With none of the user's words, a reviewer has nothing to go by.
	if !slices.ContainsFunc(c.view.Entries, func(e task.Entry) bool { return task.Trusted(e.Role) }) || !rules.NeedsReview(c.facts) {
		return
	}
	if expected != nil {
		c.pending = expected.Again()
	} else {
		c.pending = c.reviewer.Start(caseOf(c).Masked(in.watch.Mask))
	}
}

// taints reports whether an entry could have steered the model. A tool's definition is the
// operator's choice, unless screening finds otherwise.
func taints(e task.Entry) bool {
	return e.Role.Untrusted() && (e.Role != wire.Definition || len(e.Screen.Findings) > 0)
}

// observeLater records a call once it is reviewed, and reports whether it will.
func (in *Inspector) observeLater(x Exchange, since time.Time, r decision.Record, c traced) bool {
	select {
	case in.reviews.slots <- struct{}{}:
	default:
		return false
	}
	added := time.Since(since)
	c.view, c.match, c.trace, c.call = nil, nil, nil, wire.Call{} // the conversation need not stay in memory
	in.reviews.background.Go(func() {
		defer func() { <-in.reviews.slots }()
		c.facts.Review = c.pending.Wait(context.Background())
		in.decide(context.Background(), x, &r, c)
		in.Record(x, time.Now().Add(-added), &r)
	})
	return true
}
