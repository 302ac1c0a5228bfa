package hold

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"belay/inspect/decision"
)

// An answer is the next state of a hold, and who or what brought it about.
type answer struct {
	state            decision.Verdict
	by, cause, grant string
}

// Approve lets one call through: the one that waits, or else one retry.
func (d *Desk) Approve(ctx context.Context, id, by string) (Hold, error) {
	return d.end(ctx, id, answer{state: decision.Approved, by: by})
}

// Deny refuses the calls that wait on a hold.
func (d *Desk) Deny(ctx context.Context, id, by string) (Hold, error) {
	return d.end(ctx, id, answer{state: decision.Denied, by: by})
}

// end answers a pending hold.
func (d *Desk) end(ctx context.Context, id string, a answer) (Hold, error) {
	for {
		h, err := d.Get(ctx, id)
		if err != nil {
			return Hold{}, err
		}
		if h.State != decision.Hold {
			return Hold{}, fmt.Errorf("%w: it was %s", ErrAnswered, h.State)
		}
		if won, err := d.move(ctx, h, a); won || err != nil {
			return h.after(a), err
		}
	}
}

func (h Hold) after(a answer) Hold {
	h.State, h.By, h.Evidence = a.state, a.by, decision.Evidence{}
	if a.state == decision.Approved {
		h.Expires = time.Now().UTC().Add(approvalTTL)
	}
	return h
}

// move takes a hold to its next state, unless someone else moved it first.
func (d *Desk) move(ctx context.Context, h Hold, a answer) (won bool, err error) {
	next := h.after(a)
	// What an agent can end by itself leaves nothing behind, so that it cannot
	// fill the store.
	var value []byte
	if a.state != decision.Expired && a.state != decision.Cancelled {
		if value, err = json.Marshal(next); err != nil {
			return false, err
		}
	}
	if won, err = d.store.Swap(ctx, d.holds(), h.ID, h.stored, value); !won || err != nil {
		return false, err
	}
	if h.State == decision.Hold {
		d.logReview(h, a)
	}
	d.wake()
	if !next.isOpen() {
		key, entry := h.slot()
		// A slot that is left behind is freed when it is next read.
		_, _ = d.store.Swap(ctx, d.slots(), key, entry, nil)
	}
	return true, nil
}

// spend uses up a hold's approval, if it has one and the caller is still there.
func (d *Desk) spend(ctx context.Context, h Hold) (bool, error) {
	if h.State != decision.Approved || ctx.Err() != nil {
		return false, nil //nolint:nilerr // a caller that has left is no fault
	}
	return d.move(context.WithoutCancel(ctx), h, answer{state: Spent, by: h.By})
}

func (d *Desk) logReview(h Hold, a answer) {
	review := decision.Record{
		Task: h.Task, Trace: h.Trace, Layer: decision.Review, Decision: h.Decision, Facts: h.Facts,
		Of: h.ID, By: a.by, Cause: a.cause, Grant: a.grant, WaitedMS: float64(time.Since(h.Opened).Microseconds()) / 1000,
	}
	review.Verdict = a.state
	d.log.Write(&review)
}
