package hold

import (
	"context"
	"fmt"
	"strings"
	"time"

	"belay/inspect/decision"
)

// An answer is the next state of a hold, and who or what brought it about.
type answer struct {
	state        decision.Outcome
	by           decision.Person
	cause, grant string
}

// Approve lets the call through once: the one that waits, or else one identical
// retry. A hold that needs two approvers stays pending after the first.
func (q *Queue) Approve(ctx context.Context, id string, by decision.Person) (Hold, error) {
	return q.end(ctx, id, answer{state: decision.Approved, by: by})
}

// Deny refuses the calls that wait on a hold.
func (q *Queue) Deny(ctx context.Context, id string, by decision.Person) (Hold, error) {
	return q.end(ctx, id, answer{state: decision.Denied, by: by})
}

// Withdraw takes back an approval that no call has used.
func (q *Queue) Withdraw(ctx context.Context, id string, by decision.Person) (Hold, error) {
	return q.end(ctx, id, answer{state: decision.Withdrawn, by: by})
}

// end gives a person's answer to a hold.
func (q *Queue) end(ctx context.Context, id string, given answer) (Hold, error) {
	for {
		h, err := q.get(ctx, id)
		if err != nil {
			return Hold{}, err
		}
		a, err := h.accept(given)
		if err != nil {
			return Hold{}, err
		}
		if won, err := q.move(ctx, h, a); won || err != nil {
			return q.after(h, a), err
		}
	}
}

// accept returns what an answer amounts to, or why the hold cannot take it.
func (h Hold) accept(a answer) (answer, error) {
	switch {
	case a.state == decision.Withdrawn && h.State == decision.Approved:
	case h.State != decision.Hold:
		return a, h.answered()
	case a.state == decision.Withdrawn:
		return a, fmt.Errorf("%w: the hold is not approved, so deny it instead", ErrTerms)
	case a.state != decision.Approved || h.Approvers < 2:
	case a.by.Identity == decision.Unproved:
		return a, fmt.Errorf("%w: the policy asks for two approvers, and the shared token does not prove who you are; sign in to the console", ErrTerms)
	case h.First.Name == "":
		a.state = firstApproval
	case strings.EqualFold(h.First.Name, a.by.Name):
		return a, fmt.Errorf("%w: you have approved this call already, and it needs a second person", ErrTerms)
	}
	return a, nil
}

func (h Hold) answered() error {
	when := ""
	if !h.Answered.IsZero() {
		when = ", " + Since(h.Answered) + " ago"
	}
	return fmt.Errorf("%w: it was %s%s. %s", ErrAnswered, h.Answer(), when, h.Outcome())
}

func (q *Queue) after(h Hold, a answer) Hold {
	now := time.Now().UTC()
	switch a.state {
	case firstApproval:
		h.First = a.by
		return h
	case Spent:
		h.Sent = now
	case decision.Expired:
	default:
		h.Person, h.Answered, h.Expires = a.by, now, now.Add(q.cfg.TTL)
		if a.state == decision.Granted && h.Waiting() {
			h.Sent = now
		}
	}
	if h.State = a.state; !h.IsOpen() {
		h.Evidence = decision.Evidence{}
	}
	return h
}

// move takes a hold to its next state, unless someone else moved it first.
func (q *Queue) move(ctx context.Context, h Hold, a answer) (won bool, err error) {
	next := q.after(h, a)
	key, entry := h.slot()
	if next.State == decision.Approved && h.Rerun != "" {
		if err := q.store.Put(ctx, q.reruns(), map[string][]byte{h.Rerun: entry}); err != nil {
			return false, err
		}
	}
	// What an agent can end by itself leaves nothing behind, so that it cannot fill the store.
	if next.State == decision.Expired && next.Name == "" {
		next = Hold{}
	}
	if won, err = q.replace(ctx, h, next); !won || err != nil {
		return false, err
	}
	if h.State == decision.Hold || a.state == decision.Withdrawn {
		q.logReview(h, a)
	}
	q.wake()
	if !next.IsOpen() {
		// A slot that is left behind is freed when it is next read.
		_, _ = q.store.Swap(ctx, q.slots(), key, entry, nil)
		_, _ = q.store.Swap(ctx, q.likes(), slotKey(h.Kind(), h.Scope), entry, nil)
	}
	return true, nil
}

// spend uses up a hold's approval, if it has one and the caller is still there.
func (q *Queue) spend(ctx context.Context, h Hold) (bool, error) {
	if h.State != decision.Approved || ctx.Err() != nil {
		return false, nil //nolint:nilerr // a caller that has left is no fault
	}
	return q.move(context.WithoutCancel(ctx), h, answer{state: Spent})
}

func (q *Queue) logReview(h Hold, a answer) {
	review := decision.Record{
		Task: h.Task, Team: h.Team, Trace: h.Trace, Parent: h.Parent, Layer: decision.Review, Decision: h.Decision, Facts: h.Facts, Of: h.ID,
		By: a.by.Name, Identity: a.by.Identity, Cause: a.cause, Grant: a.grant, WaitedMS: float64(time.Since(h.Opened).Microseconds()) / 1000,
	}
	review.Outcome = a.state
	q.log.Write(&review)
}
