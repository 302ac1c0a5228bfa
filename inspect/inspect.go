// Package inspect takes an exchange through belay's steps: screen the text,
// trace the calls, decide, record. The proxy and replay share it, and it opens
// no listener. Start at [New], then [Inspector.Turn] for a model request and
// [Inspector.Attempt] for a tool request.
package inspect

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"belay/canary"
	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/evidence"
	"belay/inspect/judge"
	"belay/inspect/policy"
	"belay/inspect/review"
	"belay/inspect/screen"
	"belay/inspect/secret"
	"belay/inspect/store"
	"belay/inspect/task"
	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// Config holds the settings of inspection. Its zero value enforces the default
// policy with no judge and no reviewer.
type Config struct {
	Mode     Mode  `env:"MODE" envDefault:"enforce" help:"enforce, or observe: record the same decisions and change nothing."`
	Continue uint8 `env:"CONTINUE" envDefault:"2" help:"How often the model is asked again in one turn after a refusal. With 0 the refusal ends the turn."`
	Policy   policy.Config
	Screen   screen.Config
	Judge    judge.Config
	Review   review.Config
	Canary   canary.Config
	Secret   secret.Config
}

// A Mode says whether decisions are acted on.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Observe Mode = "observe"
)

// UnmarshalText accepts a mode in any letter case.
func (m *Mode) UnmarshalText(text []byte) error {
	if *m = Mode(strings.ToLower(string(text))); *m != Enforce && *m != Observe {
		return fmt.Errorf("%q is not a mode; use enforce or observe", text)
	}
	return nil
}

// Parts are what an inspector works with, and does not own.
type Parts struct {
	Store store.Store
	Log   *decision.Log
	// Holds is nil when nobody can answer one.
	Holds Holds
}

// An Exchange is what every request brings, whatever its protocol.
type Exchange struct {
	Arrived time.Time
	Bound   decision.Bound
	// Credential is what a model is asked with. It tells one agent's tasks from another's.
	Credential string
	// Trace is the agent's W3C trace id, and Parent is as in [decision.Record].
	Trace, Parent string
	// Envelope is set on a tool request, and is called only if that is held.
	Envelope func() decision.Envelope
	// Reserve, if set, waits for the memory for a history that the provider holds.
	Reserve func(bytes int64) error
	// Partial means that only the start of the body is known. A hold is then neither opened
	// nor recorded: the caller reads the rest, and asks again.
	Partial bool
}

// An Inspector is safe for concurrent use.
type Inspector struct {
	Parts
	Screener *screen.Screener
	Reviews  *review.Service
	Secrets  *secret.Keeper

	policy          atomic.Pointer[policy.Policy]
	observe, judged bool
	continues       int
	tasks           *task.Tracker
	tracer          *evidence.Tracer
	watch           *canary.Watch
	// noted holds what has been dealt with once, and need not be again.
	noted *cache.Cache[digest.Sum, struct{}]
	// lists has the messages and tools that have been read.
	lists *jsondoc.Lists
	// recent is the untrusted text that agents read last.
	recent    *cache.Cache[uint64, string]
	locations locations
	// late has the connection of each late result.
	late    *cache.Cache[*lateResult, string]
	reviews *reviews
}

// New returns an inspector. Close it when done.
func New(cfg Config, with Parts) (*Inspector, error) {
	in := &Inspector{
		Parts:     with,
		reviews:   newReviews(),
		observe:   cfg.Mode == Observe,
		continues: int(cfg.Continue),
		judged:    cfg.Judge.URL != "" || cfg.Judge.ChatURL != "",
		locations: newLocations(),
		lists:     jsondoc.NewLists(14 << 20),
		recent:    cache.New[uint64, string](recentBytes),
		late:      cache.New[*lateResult, string](lateBytes),
		noted:     cache.New[digest.Sum, struct{}](cache.Entries(20_000)),
	}
	rules, err := policy.New(cfg.Policy)
	if err != nil {
		return nil, err
	}
	in.policy.Store(rules)
	if in.watch, err = canary.Open(cfg.Canary); err != nil {
		return nil, err
	}
	if in.Secrets, err = secret.Open(cfg.Secret, rules.Secrets(), in.watch); err != nil {
		return nil, err
	}
	cfg.Judge.Mask = in.watch.Mask
	if in.Reviews, err = review.New(cfg.Review, with.Store, with.Log); err != nil {
		return nil, err
	}
	if in.Screener, err = screen.New(cfg.Screen, cfg.Judge, with.Store); err != nil {
		return nil, err
	}
	var marks []task.Mark
	for _, mark := range rules.Quoted() {
		marks = append(marks, task.Mark(mark))
	}
	in.tasks, in.tracer = task.New(with.Store, marks...), evidence.New(!cfg.Screen.Off)
	in.tasks.Untrusted = func(tool string) bool { return in.Policy().DistrustsAll(tool) }
	return in, nil
}

// Close records the calls that observe mode is still reviewing, and stops the reviewer and the judge.
func (in *Inspector) Close() {
	in.reviews.background.Wait()
	in.Reviews.Close()
	in.Screener.Close()
}

// Shed lets go of what is kept only for speed, and of what has expired.
func (in *Inspector) Shed() {
	in.lists.Clear()
	in.tasks.Shed()
	in.tracer.Shed()
	in.Screener.Shed()
	in.Reviews.Shed()
	in.reviews.byTask.Compact()
	in.noted.Compact()
	in.recent.Compact()
}

// Forget also lets go of some origins. Calls that depend on them may then be held.
func (in *Inspector) Forget() { in.tasks.Forget() }

// ReadRequest is [wire.ReadRequest] at the cost of what is new since the conversation's last turn.
func (in *Inspector) ReadRequest(d wire.Dialect, body []byte, maxDepth int, credential string) (*wire.Request, error) {
	return wire.ReadNextRequest(d, body, maxDepth, in.lists, credential)
}

// Observing reports whether decisions are only recorded.
func (in *Inspector) Observing() bool { return in.observe }

// Record logs a decision on x. The time that belay added is counted from since.
func (in *Inspector) Record(x Exchange, since time.Time, r *decision.Record) {
	r.Trace, r.Parent, r.Observed = x.Trace, x.Parent, in.observe
	if r.Task == "" {
		r.Task = x.Bound.Task
	}
	r.AddedMS = float64(time.Since(since).Microseconds()) / 1000
	logged := *r
	decision.Mask(&logged, in.watch.Mask)
	in.Log.Write(&logged)
	r.Format, r.ID, r.Time = logged.Format, logged.ID, logged.Time
}

// firstTime reports whether d is news, and notes it.
func (in *Inspector) firstTime(d digest.Sum) bool {
	_, added := in.noted.GetOrPut(d, 0, func() struct{} { return struct{}{} })
	return added
}
