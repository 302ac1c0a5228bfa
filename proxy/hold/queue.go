// Package hold keeps the calls that wait for a person, and the standing grants
// that spare the asking. Start at [Queue].
//
// All state is in the store, and every step is a compare-and-swap, so an
// approval is spent once however many callers or processes race for it.
package hold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/store"
)

// Config says who can answer holds, and how long they have.
type Config struct {
	AdminToken    string        `env:"ADMIN_TOKEN" secret:"true" help:"Bearer token for the admin API and page. Without one they are off, and calls wait only for a console."`
	Wait          time.Duration `env:"HOLD_WAIT" envDefault:"45s" help:"How long a held call waits for an answer, from its arrival."`
	TTL           time.Duration `env:"HOLD_TTL" envDefault:"24h" help:"How long an unanswered hold stays pending, and an unused approval lasts."`
	Max           int           `env:"HOLD_MAX" envDefault:"500" help:"The most holds that are kept; past it, the oldest expires."`
	WebhookURL    string        `env:"HOLD_WEBHOOK_URL" secret:"true" help:"Where to announce each new hold; a Slack incoming webhook works."`
	WebhookSecret string        `env:"HOLD_WEBHOOK_SECRET" secret:"true" help:"Signs webhooks in the Standard Webhooks form."`
	PageURL       string        `env:"HOLD_PAGE_URL" help:"The address at which people reach the page or the console, for links and for signing in."`
}

const (
	defaultTTL = 24 * time.Hour
	defaultMax = 500
	// historyTTL is how long an answered hold is listed.
	historyTTL = 7 * 24 * time.Hour
	// recheck is how soon a waiting call sees an answer that another process
	// wrote to a shared store.
	recheck = 250 * time.Millisecond
)

// A Queue is where held calls wait and people answer them. It is safe for
// concurrent use.
type Queue struct {
	cfg     Config
	store   store.Store
	log     *decision.Log
	webhook *webhook
	pod     string
	team    string
	index   index
	// reported has the damage that has been logged.
	reported *cache.Cache[string, bool]

	// draining ends with Drain.
	draining context.Context
	drain    context.CancelFunc

	// untrimmed counts the holds that were opened since the limit was last checked.
	untrimmed atomic.Int64

	mu sync.Mutex
	// answered is closed, and replaced, whenever a hold ends.
	answered chan struct{}
}

// New returns a queue that keeps its state in s. A zero TTL or Max takes the
// default.
func New(cfg Config, s store.Store, log *decision.Log) (*Queue, error) {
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
	q := &Queue{cfg: cfg, store: s, log: log, webhook: hook, answered: make(chan struct{}), reported: cache.New[string, bool](cache.Entries(1024))}
	if _, shared := s.(*store.Fleet); shared {
		q.pod, _ = os.Hostname() // it only helps a person to place the call
	}
	if owned, ok := s.(interface{ Team() string }); ok {
		q.team = owned.Team()
	}
	q.draining, q.drain = context.WithCancel(context.Background())
	return q, nil
}

// Team names the team that the queue belongs to, if any.
func (q *Queue) Team() string { return q.team }

// Drain ends every wait, now and later. The holds stay pending.
func (q *Queue) Drain() { q.drain() }

// Released returns what lets a call that would be held go ahead: a standing
// grant, or an approval, which it spends.
func (q *Queue) Released(ctx context.Context, ask decision.Ask) decision.Consent {
	consent, err := q.released(ctx, ask)
	if err != nil {
		q.logFailure(ask.Record.ID, ask.Record.Task, "store-failed", err)
	}
	return consent
}

func (q *Queue) released(ctx context.Context, ask decision.Ask) (none decision.Consent, _ error) {
	holds, err := q.earlier(ctx, ask)
	if err != nil {
		return none, err
	}
	rerun, err := q.ofEarlierRun(ctx, ask)
	if err != nil {
		return none, err
	}
	// An approval goes first, or it would be left over for a second call.
	for _, h := range append(holds, rerun...) {
		won, err := q.spend(ctx, h)
		if err != nil {
			return none, err
		}
		if won {
			return decision.Consent{Release: decision.Approval, Hold: h.ID, By: h.Person}, nil
		}
	}
	grants, err := q.Grants(ctx)
	if err != nil || len(grants) == 0 {
		return none, err
	}
	call := newHold(ask, 0)
	for _, g := range grants {
		if g.covers(call, scopesOf(ask)) {
			return decision.Consent{Release: decision.Grant, Grant: g.ID, By: g.Person}, nil
		}
	}
	return none, nil
}

// Approved reports whether a person has let a hold's call through, and the call has yet to go. It spends nothing.
func (q *Queue) Approved(ctx context.Context, id string) bool {
	h, err := q.get(ctx, id)
	return err == nil && (h.State == decision.Approved || h.State == decision.Granted && h.Sent.IsZero())
}

// Open opens a hold under the id of the ask's record, or joins the open one for
// the same call. It returns the hold's id.
func (q *Queue) Open(ctx context.Context, ask decision.Ask) (string, error) {
	if ask.Record.ID == "" {
		ask.Record.ID = decision.NewID()
	}
	id, err := q.open(context.WithoutCancel(ctx), ask)
	if err != nil {
		return "", fmt.Errorf("open a hold: %w", err)
	}
	return id, nil
}

// Wait waits for the answer to a hold. It gives up at the configured time after
// arrived, at once if nobody could answer, or when ctx ends.
//
// Approved and Granted release the call, and Hold means that it is still
// pending. Otherwise the hold has ended: it was Denied, Withdrawn or Expired,
// or an equal call has [Spent] its approval.
func (q *Queue) Wait(ctx context.Context, id string, arrived time.Time) decision.Outcome {
	outcome, err := q.await(ctx, id, arrived)
	if err != nil {
		q.logFailure(id, "", "store-failed", err)
		return decision.Hold
	}
	return outcome
}

func (q *Queue) await(ctx context.Context, id string, arrived time.Time) (decision.Outcome, error) {
	kept, deadline := context.WithoutCancel(ctx), arrived
	if q.Attended(kept) {
		deadline = arrived.Add(q.cfg.Wait)
	}
	patience, stop := context.WithDeadline(q.draining, deadline)
	defer stop()
	for {
		answered := q.nextAnswer()
		h, err := q.get(kept, id)
		switch {
		case errors.Is(err, ErrUnknown):
			return decision.Expired, nil
		case errors.Is(err, store.ErrLost) && patience.Err() == nil && ctx.Err() == nil:
			// It may be back, with the answer, before the wait is over.
		case err != nil:
			return "", err
		case ctx.Err() != nil || h.State == decision.Hold && patience.Err() != nil:
			if h.Waits.Equal(deadline) && h.Waiting() {
				q.noteWait(kept, h, time.Now())
			}
			return decision.Hold, nil
		case h.State == decision.Approved:
			if won, err := q.spend(ctx, h); won || err != nil {
				return decision.Approved, err
			}
			continue
		case h.State != decision.Hold:
			return h.State, nil
		case h.Waits.Before(deadline):
			q.noteWait(kept, h, deadline)
		}
		select {
		case <-answered:
		case <-time.After(recheck):
		case <-patience.Done():
		case <-ctx.Done():
		}
	}
}

// noteWait tells people how long the agent will wait. If it fails, only the time shown is wrong.
func (q *Queue) noteWait(ctx context.Context, h Hold, until time.Time) {
	next := h
	next.Waits = until.UTC()
	_, _ = q.replace(ctx, h, next)
}

// consoles has an entry while a console serves the queue.
func consoles() store.Table {
	return store.Table{Name: "consoles", TTL: 2 * time.Minute, Sharing: store.Central}
}

// Attend tells every process that shares the queue that people can answer its
// holds. That lasts two minutes.
func (q *Queue) Attend(ctx context.Context) error {
	return q.store.Put(ctx, consoles(), map[string][]byte{"any": {1}})
}

// Attended reports whether anybody could answer a hold.
func (q *Queue) Attended(ctx context.Context) bool {
	if q.cfg.AdminToken != "" {
		return true
	}
	found, err := q.store.Get(ctx, consoles(), "any")
	return err == nil && found[0] != nil
}

func (q *Queue) nextAnswer() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.answered
}

func (q *Queue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.answered)
	q.answered = make(chan struct{})
}

// logFailure records a fault that no caller can be told about.
func (q *Queue) logFailure(id, task, rule string, err error) {
	if !errors.Is(err, context.Canceled) {
		q.log.Write(&decision.Record{
			Task: task, Layer: decision.Review, Of: id,
			Decision: decision.Decision{Outcome: failed, Rule: rule}, Cause: err.Error(),
		})
	}
}
