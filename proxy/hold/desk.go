// Package hold keeps the calls that wait for a person, and the standing grants
// that spare the asking. Start at [Desk].
//
// All state is in the store, and every step is a compare-and-swap, so an
// approval is spent once however many callers or processes race for it.
package hold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// Config says who can answer holds, and how long they have.
type Config struct {
	AdminToken    string        `env:"ADMIN_TOKEN" secret:"true" help:"Bearer token for the admin API and page. Without one they are off, and no call waits."`
	Wait          time.Duration `env:"HOLD_WAIT" envDefault:"45s" help:"How long a held call waits for an answer, from its arrival."`
	TTL           time.Duration `env:"HOLD_TTL" envDefault:"24h" help:"How long an unanswered hold stays pending."`
	Max           int           `env:"HOLD_MAX" envDefault:"500" help:"The most holds that are kept; past it, the oldest expires."`
	WebhookURL    string        `env:"HOLD_WEBHOOK_URL" secret:"true" help:"Where to announce each new hold; a Slack incoming webhook works."`
	WebhookSecret string        `env:"HOLD_WEBHOOK_SECRET" secret:"true" help:"Signs webhooks in the Standard Webhooks form."`
	PageURL       string        `env:"HOLD_PAGE_URL" help:"The address at which people reach the admin page, for the link in a webhook."`
}

const (
	defaultTTL = 24 * time.Hour
	defaultMax = 500
	// approvalTTL is how long an approval waits for its retry.
	approvalTTL = time.Hour
	// recheck is how soon a waiting call sees an answer that another process
	// wrote to a shared store.
	recheck = 250 * time.Millisecond
)

// ErrCancelled ends a waiting call's hold too, if it is the cause of its context.
var ErrCancelled = errors.New("the client cancelled the call")

// A Desk is where held calls wait and people answer them. It is safe for
// concurrent use.
type Desk struct {
	cfg     Config
	store   store.Store
	log     *decision.Log
	webhook *webhook
	pod     string

	// draining ends with Drain.
	draining context.Context
	drain    context.CancelFunc

	// untrimmed counts the holds that were opened since the limit was last checked.
	untrimmed atomic.Int64

	mu sync.Mutex
	// answered is closed, and replaced, whenever a hold ends.
	answered chan struct{}
}

// New returns a desk that keeps its state in s. A zero TTL or Max takes the
// default.
func New(cfg Config, s store.Store, log *decision.Log) (*Desk, error) {
	if cfg.Wait < 0 || cfg.TTL < 0 || cfg.Max < 0 {
		return nil, fmt.Errorf("BELAY_HOLD_WAIT (%s), BELAY_HOLD_TTL (%s) and BELAY_HOLD_MAX (%d) may not be negative", cfg.Wait, cfg.TTL, cfg.Max)
	}
	if cfg.TTL == 0 {
		cfg.TTL = defaultTTL
	}
	if cfg.Max == 0 {
		cfg.Max = defaultMax
	}
	hook, err := newWebhook(cfg)
	if err != nil {
		return nil, err
	}
	d := &Desk{cfg: cfg, store: s, log: log, webhook: hook, answered: make(chan struct{})}
	if _, shared := s.(*store.Fleet); shared {
		d.pod, _ = os.Hostname() // it only helps a person to place the call
	}
	d.draining, d.drain = context.WithCancel(context.Background())
	return d, nil
}

// Drain ends every wait, now and later. The holds stay pending.
func (d *Desk) Drain() { d.drain() }

// Released reports what lets a call that would be held go ahead: a standing
// grant, or an approval, which it spends. It is empty if there is neither.
func (d *Desk) Released(ctx context.Context, ask decision.Ask) decision.Release {
	release, err := d.released(ctx, ask)
	if err != nil {
		d.logFailure(ask.Record.ID, ask.Record.Task, "store-failed", err)
	}
	return release
}

func (d *Desk) released(ctx context.Context, ask decision.Ask) (decision.Release, error) {
	holds, err := d.earlier(ctx, ask)
	if err != nil {
		return "", err
	}
	// An approval goes first, or it would be left over for a second call.
	for _, h := range holds {
		won, err := d.spend(ctx, h)
		if err != nil {
			return "", err
		}
		if won {
			return decision.Approval, nil
		}
	}
	grants, err := d.Grants(ctx)
	if err != nil || len(grants) == 0 {
		return "", err
	}
	if call := newHold(ask, 0); slices.ContainsFunc(grants, func(g Grant) bool { return g.covers(call, scopesOf(ask)) }) {
		return decision.Grant, nil
	}
	return "", nil
}

// Open opens a hold under the id of the ask's record, or joins the open one for
// the same call. It returns the hold's id.
func (d *Desk) Open(ctx context.Context, ask decision.Ask) (string, error) {
	if ask.Record.ID == "" {
		ask.Record.ID = decision.NewID()
	}
	id, err := d.open(context.WithoutCancel(ctx), ask)
	if err != nil {
		return "", fmt.Errorf("open a hold: %w", err)
	}
	return id, nil
}

// Wait waits for the answer to a hold. It gives up at the configured time after
// arrived, at once if nobody could answer, or when ctx ends.
//
// Approved and Granted release the call, and Hold means that it is still
// pending. Otherwise the hold has ended: it was Denied, Cancelled or Expired,
// or an equal call has [Spent] its approval.
func (d *Desk) Wait(ctx context.Context, id string, arrived time.Time) decision.Verdict {
	outcome, err := d.await(ctx, id, arrived)
	if err != nil {
		d.logFailure(id, "", "store-failed", err)
		return decision.Hold
	}
	return outcome
}

func (d *Desk) await(ctx context.Context, id string, arrived time.Time) (decision.Verdict, error) {
	deadline := arrived
	if d.cfg.AdminToken != "" {
		deadline = arrived.Add(d.cfg.Wait)
	}
	patience, stop := context.WithDeadline(d.draining, deadline)
	defer stop()
	for gaveWay := false; ; {
		answered := d.nextAnswer()
		if ctx.Err() != nil {
			return d.leave(ctx, id)
		}
		h, err := d.Get(context.WithoutCancel(ctx), id)
		switch {
		case errors.Is(err, ErrUnknown):
			return decision.Expired, nil
		case errors.Is(err, store.ErrLost) && patience.Err() == nil:
			// It may be back, with the answer, before the wait is over.
		case err != nil:
			return "", err
		case h.State == decision.Approved && arrived.After(h.Opened) && !gaveWay:
			// The person saw the call that opened the hold, which may still be waiting.
			gaveWay = true
			select {
			case <-time.After(2 * recheck):
			case <-patience.Done():
			case <-ctx.Done():
			}
			continue
		case h.State == decision.Approved:
			if won, err := d.spend(ctx, h); won || err != nil {
				return decision.Approved, err
			}
			continue
		case h.State != decision.Hold || patience.Err() != nil:
			return h.State, nil
		}
		select {
		case <-answered:
		case <-time.After(recheck):
		case <-patience.Done():
		case <-ctx.Done():
		}
	}
}

// leave is for a caller that has gone. Its hold stays, unless it cancelled.
func (d *Desk) leave(ctx context.Context, id string) (decision.Verdict, error) {
	if !errors.Is(context.Cause(ctx), ErrCancelled) {
		return decision.Hold, nil
	}
	_, err := d.end(context.WithoutCancel(ctx), id, answer{state: decision.Cancelled})
	if errors.Is(err, ErrUnknown) || errors.Is(err, ErrAnswered) {
		err = nil
	}
	return decision.Cancelled, err
}

func (d *Desk) nextAnswer() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.answered
}

func (d *Desk) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	close(d.answered)
	d.answered = make(chan struct{})
}

// logFailure records a fault that no caller can be told about.
func (d *Desk) logFailure(id, task, rule string, err error) {
	if !errors.Is(err, context.Canceled) {
		d.log.Write(&decision.Record{
			Task: task, Layer: decision.Review, Of: id,
			Decision: decision.Decision{Verdict: failed, Rule: rule}, Cause: err.Error(),
		})
	}
}
