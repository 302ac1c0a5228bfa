package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"belay/gate/replay"
	"belay/inspect/policy"
	"belay/inspect/visible"
)

// ReplayCommands read past traffic.
type ReplayCommands struct {
	Replay replayCommand `cmd:"" help:"Try a policy on past decisions, or on recorded conversations."`
	Report reportCommand `cmd:"" help:"Measure protection and friction from the decision log."`
}

type replayCommand struct {
	LogFlags
	Policy   string `placeholder:"FILE" help:"The candidate, in place of BELAY_POLICY_FILE. The rest of it is the environment."`
	JSON     bool   `help:"Print each change and then the summary as JSON lines."`
	ExitCode bool   `help:"Exit 1 if any decision would or might change."`
}

func (c *replayCommand) Run() error {
	s, err := loadSettings(os.Environ())
	if err != nil {
		return err
	}
	if c.Policy != "" {
		s.Proxy.Inspect.Policy.File = c.Policy
	}
	return c.replayLogs(s)
}

func (c *replayCommand) replayLogs(s settings) error {
	candidate, err := policy.New(s.Proxy.Inspect.Policy)
	if err != nil {
		return err
	}
	logs, err := c.open(s)
	if err != nil {
		return err
	}
	// The buffer keeps the first error in writing, and Flush returns it.
	out := bufio.NewWriter(os.Stdout)
	show := func(line fmt.Stringer) {
		if c.JSON {
			_ = visible.WriteJSON(out, line)
		} else {
			fmt.Fprintln(out, line)
		}
	}
	summary, err := replay.Run(candidate, logs, func(change replay.Change) { show(change) })
	if err == nil {
		show(summary)
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	if c.ExitCode && summary.Stricter+summary.Looser+summary.Unknown > 0 {
		return exitCode(1)
	}
	return nil
}
