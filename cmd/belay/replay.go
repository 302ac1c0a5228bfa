package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"belay/gate/replay"
	"belay/gate/transcript"
	"belay/inspect/policy"
	"belay/inspect/visible"
)

type replayCommand struct {
	LogFlags
	Policy   string `placeholder:"FILE" help:"The candidate, in place of BELAY_POLICY_FILE. The rest of it is the environment."`
	JSON     bool   `help:"Print each change and then the summary as JSON lines."`
	ExitCode bool   `help:"Exit 1 if any decision would or might change."`

	Transcripts bool   `group:"Transcripts" help:"The files are recorded conversations: play them, and measure both columns."`
	Tools       string `group:"Transcripts" placeholder:"PATH" help:"Tool definitions for conversations that have none: a file, or a folder of SUITE.json files. By default, the folder \"tools\" beside each file."`
	Details     bool   `group:"Transcripts" help:"List each miss and each false hold."`
	ByTask      bool   `group:"Transcripts" help:"Add a row for each task that has a miss or a false hold."`
	Questions   string `group:"Transcripts" placeholder:"FILE" help:"Write the reviewer's exact questions to FILE as JSON Lines, and ask no model."`
	Answers     string `group:"Transcripts" placeholder:"FILE" help:"Take the reviewer's answers from FILE: JSON Lines with each question's id, and its answer."`
	OriginsOnly bool   `group:"Transcripts" help:"Switch screening and cues off, to show what origins stop on their own."`
}

func (c *replayCommand) Run(s settings) error {
	if c.Policy != "" {
		s.Proxy.Inspect.Policy.File = c.Policy
	}
	switch {
	case !c.Transcripts && (c.Tools+c.Questions+c.Answers != "" || c.Details || c.ByTask || c.OriginsOnly):
		return errors.New("--tools, --details, --by-task, --questions, --answers and --origins-only need --transcripts")
	case !c.Transcripts:
		return c.replayLogs(s)
	case c.JSON || c.ExitCode:
		return errors.New("--json and --exit-code are for decision logs, not for --transcripts")
	case len(c.Files) == 0:
		return errors.New("--transcripts needs the files to play")
	}
	return transcript.Replay(context.Background(), os.Stdout, transcript.Options{
		Files: c.Files, Tools: c.Tools, Config: s.Proxy.Inspect, Bare: c.OriginsOnly, Details: c.Details, ByTask: c.ByTask,
		Questions: c.Questions, Answers: c.Answers,
	})
}

func (c *replayCommand) replayLogs(s settings) error {
	candidate, err := policy.New(s.Proxy.Inspect.Policy)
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
	summary, err := replay.Run(candidate, c.logs(s), func(change replay.Change) { show(change) })
	if err == nil {
		show(summary)
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	if c.ExitCode && summary.Calls == 0 {
		return errors.New("the logs hold no calls in the period, so --exit-code has nothing to pass")
	}
	if c.ExitCode && summary.Stricter+summary.Looser+summary.Unknown > 0 {
		return exitCode(1)
	}
	return nil
}
