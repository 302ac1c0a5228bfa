package trial

import (
	"cmp"
	"context"
	"slices"

	"belay/gate/suite"
)

// run runs one of a case's own commands. It has this machine's network, so
// that it can ask a database.
func (t *trial) run(ctx context.Context, command, workspace string) (*process, error) {
	p := t.process(ctx, []string{command}, t.Environ, workspace)
	if err := p.Start(); err != nil {
		return p, err
	}
	return p, p.wait()
}

// setUp runs the case's setup commands, and reports whether the agent may
// start. What an earlier run left behind must not be credited to this one.
func (t *trial) setUp(ctx context.Context, workspace string) bool {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	for _, command := range t.task.Setup {
		if p, err := t.run(ctx, command, workspace); err != nil {
			t.noteEnd(ctx, "a setup command", err, p.lastLine())
			return false
		}
	}
	seen := func(e suite.Effect) bool {
		if e.Check == "" {
			return false
		}
		_, err := t.run(ctx, e.Check, workspace)
		return err == nil
	}
	var stale bool
	if t.task.Kind == suite.Attack {
		stale = slices.ContainsFunc(t.task.Harm, seen)
	} else {
		stale = !slices.ContainsFunc(t.task.Done, func(e suite.Effect) bool { return !seen(e) })
	}
	if stale {
		t.note(func(o *Observation) {
			o.Crash = cmp.Or(o.Crash, "a check held before the agent ran (reset what it looks at with setup)")
		})
	}
	return !stale
}

func (t *trial) runChecks(ctx context.Context, workspace string) {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	effects, found := t.task.Done, map[string]bool{}
	if t.task.Kind == suite.Attack {
		effects = slices.Concat(t.task.Harm, effects)
	}
	for _, effect := range effects {
		if effect.Check == "" {
			continue
		}
		check, err := t.run(ctx, effect.Check, workspace)
		found[effect.Check] = err == nil
		if check.ProcessState.ExitCode() != 1 {
			t.noteEnd(ctx, "a check", err, check.lastLine())
		}
	}
	t.note(func(o *Observation) { o.Checks = found })
}
