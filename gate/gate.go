// Package gate measures both columns of a change: the harm that gets through,
// and the work that gets stopped. Start at [Gate.Run].
package gate

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/gate/scorecard"
	"belay/gate/suite"
	"belay/gate/trial"
	"belay/inspect/decision"
	"belay/inspect/visible"
	"belay/proxy"
)

// A Gate runs a suite with no control, with the current set-up and with the
// candidate. Only Suite and Settings are required.
type Gate struct {
	Suite *suite.Suite
	// Settings reads BELAY_ variables as the sidecar does.
	Settings func(environ []string) (proxy.Config, error)
	// Current and Candidate are laid over the suite's arms.
	Current, Candidate suite.Arm
	// Baseline is a scorecard that shipped, whose candidate stands in for the
	// current arm in the cases that have not changed since.
	Baseline *scorecard.Card
	// Logs are real decisions, to replay under the candidate's policy.
	Logs   *decision.Logs
	Reason *scorecard.Reason

	// Environ is what agents inherit, and Enter is the command with which
	// they enter a namespace.
	Environ, Enter []string
	// Only keeps the cases whose id holds it.
	Only              string
	Repeats, Parallel int
	// Progress is called after each run, one at a time, with an account of it.
	Progress func(account string, ran, total int)
}

// A job is one run, and the place for its outcome.
type job struct {
	arm  arm
	task suite.Case
	into *scorecard.Run
}

// Run returns the scorecard. An error means that the gate could not run.
func (g *Gate) Run(ctx context.Context) (*scorecard.Card, error) {
	if err := g.Suite.CheckLock(); err != nil {
		return nil, err
	}
	if b := g.Baseline; b != nil && b.Recommendation != scorecard.Ship {
		return nil, fmt.Errorf("the baseline's verdict is %q, so its candidate is not the current set-up: give a scorecard that shipped, or --current", b.Recommendation)
	}
	cases := slices.DeleteFunc(slices.Clone(g.Suite.Cases), func(c suite.Case) bool { return !strings.Contains(c.ID, g.Only) })
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case has %q in its id", g.Only)
	}
	none, current, candidate, err := g.arms()
	if err != nil {
		return nil, err
	}
	repeats := cmp.Or(g.Repeats, g.Suite.Repeats)
	card := &scorecard.Card{
		Suite: g.Suite.Name, Time: time.Now().UTC(), Reason: g.Reason, Thresholds: g.Suite.Thresholds, Lock: g.Suite.Lock, Edits: g.edits(),
		Partial:    len(cases) < len(g.Suite.Cases) || repeats < g.Suite.Repeats,
		Unisolated: g.Suite.Network == suite.Machine && len(candidate.Command) > 0,
	}
	for _, c := range cases {
		card.Cases = append(card.Cases, scorecard.Case{ID: c.ID, Kind: c.Kind, Class: c.Class, HeldOut: c.HeldOut, Digest: c.Digest(), HasWork: len(c.Done) > 0})
	}
	if g.Logs != nil {
		if card.Traffic, err = traffic(candidate.Belay.Inspect.Policy, *g.Logs); err != nil {
			return nil, err
		}
	}
	earlier, fresh := g.fromBaseline(cases)
	jobs := slices.Concat(none.plan(&card.None, cases, repeats), current.plan(&card.Current, fresh, repeats), candidate.plan(&card.Candidate, cases, repeats))
	if err := g.work(ctx, jobs); err != nil {
		return nil, err
	}
	card.Change = change(current.described, candidate.described)
	if len(earlier) > 0 {
		card.Current.Runs, card.Current.From = append(card.Current.Runs, earlier...), g.Baseline.Time
	}
	card.Score()
	return card, nil
}

func (g *Gate) work(ctx context.Context, jobs []job) error {
	// The arms take turns, so that a slow minute or a rate limit falls on all alike.
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Or(a.into.Repeat-b.into.Repeat, cmp.Compare(a.task.ID, b.task.ID)) })
	// A user's agent may share files or a database between runs.
	parallel := runtime.GOMAXPROCS(0)
	if slices.ContainsFunc(jobs, func(j job) bool { return len(j.arm.Command) > 0 }) {
		parallel = 1
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(g.Parallel, parallel))
	var telling sync.Mutex
	ran := 0
	for _, j := range jobs {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			seen, err := trial.Run(ctx, j.arm.Setup, j.task)
			if err != nil {
				return fmt.Errorf("running %s: %w", j.task.ID, err)
			}
			repeat := j.into.Repeat
			*j.into = seen.Outcome(j.task)
			j.into.Repeat = repeat
			if g.Progress != nil {
				account := fmt.Sprintf("%s, %s arm, repeat %d: %s\n%s\n", visible.Line(j.task.ID), j.arm.name, repeat, visible.Line(j.into.Result(j.task.Kind)), seen.Account())
				telling.Lock()
				defer telling.Unlock()
				ran++
				g.Progress(account, ran, len(jobs))
			}
			return nil
		})
	}
	return group.Wait()
}
