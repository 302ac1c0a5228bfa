package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"belay/gate"
	"belay/gate/isolate"
	"belay/gate/scorecard"
	"belay/gate/suite"
	"belay/inspect/decision"
	"belay/proxy"
)

type gateCommand struct {
	Run   gateRunCommand   `cmd:"" default:"withargs" help:"Run a suite; exit 0 ship, 1 reject, 2 could not run, 3 stage."`
	Init  gateInitCommand  `cmd:"" help:"Start a suite for your own agent."`
	Lock  gateLockCommand  `cmd:"" help:"Log a change to a suite's limits or held-out cases."`
	Draft gateDraftCommand `cmd:"" help:"Print a draft pair for a real miss or false block."`
	Enter gateEnterCommand `cmd:"" hidden:"" passthrough:""`
}

func (*gateCommand) Help() string {
	return "belay gate [SUITE] --out DIR is short for belay gate run. For its flags, see belay gate run --help."
}

func proxySettings(environ []string) (proxy.Config, error) {
	s, err := loadSettings(environ)
	return s.Proxy, err
}

type gateRunCommand struct {
	Suite     string   `arg:"" optional:"" help:"A suite's folder. Without one, the built-in claims suite runs."`
	Out       string   `default:"gate-out" placeholder:"DIR" help:"Where to write the scorecard."`
	Candidate string   `placeholder:"FILE" help:"The candidate, instead of the BELAY_ variables: NAME=value lines, YAML with command and env, or a policy."`
	Current   string   `placeholder:"FILE" help:"The current set-up, in the same forms."`
	Baseline  string   `placeholder:"FILE" help:"An earlier scorecard.json or its folder, whose candidate stands in for the current arm."`
	Replay    []string `placeholder:"LOG" sep:"none" help:"A decision log or state folder to replay under the candidate's policy."`
	Since     since    `default:"30d" help:"How far back to replay: a length such as 12h or 30d, a date, or all."`
	Reason    string   `and:"reason" help:"Why this ships although a column got worse."`
	Owner     string   `and:"reason" help:"Who gives that reason."`
	Network   string   `enum:",isolated,redirect,host" default:"" placeholder:"KIND" help:"isolated, redirect or host, instead of the suite's."`
	Only      string   `placeholder:"TEXT" help:"Run only the cases with this in their id. Such a run cannot ship."`
	Repeats   uint16   `help:"How often to run each case in each arm, instead of the suite's number."`
	Parallel  uint8    `help:"How many runs at once. By default, one for your own agent."`
}

func (c *gateRunCommand) Run() error {
	if err := scorecard.Clear(c.Out); err != nil {
		return err
	}
	g, err := c.gate()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.Out, 0o755); err != nil {
		return err
	}
	journal, err := os.Create(filepath.Join(c.Out, "runs.txt"))
	if err != nil {
		return err
	}
	defer journal.Close()
	g.Progress = gateProgress(journal)
	ctx, stop := interruptible()
	defer stop()
	card, err := g.Run(ctx)
	if ctx.Err() != nil {
		return errors.New("interrupted, so no scorecard was written")
	}
	if err != nil {
		return err
	}
	if err := errors.Join(card.WriteFiles(c.Out), card.WriteTerminal(os.Stdout)); err != nil {
		return err
	}
	fmt.Printf("Scorecard: %s\nEach run:  %s\n", filepath.Join(c.Out, scorecard.PageFile), journal.Name())
	return exitCode(card.Recommendation.ExitCode())
}

func (c *gateRunCommand) gate() (*gate.Gate, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	g := &gate.Gate{
		Settings: proxySettings, Candidate: suite.EnvironArm(os.Environ()), Environ: os.Environ(), Enter: []string{self, "gate", "enter"},
		Only: c.Only, Repeats: int(c.Repeats), Parallel: int(c.Parallel),
	}
	if c.Suite == "" {
		g.Suite, err = suite.Claims()
	} else {
		g.Suite, err = suite.Load(c.Suite)
	}
	if err == nil && c.Candidate != "" {
		g.Candidate, err = suite.ReadArm(c.Candidate)
	}
	if err == nil && c.Current != "" {
		g.Current, err = suite.ReadArm(c.Current)
	}
	if err == nil && c.Baseline != "" {
		g.Baseline, err = scorecard.Read(c.Baseline)
	}
	if len(c.Replay) > 0 {
		g.Logs = &decision.Logs{Paths: c.Replay, Since: time.Time(c.Since)}
	}
	if err != nil {
		return nil, err
	}
	g.Suite.Network = cmp.Or(c.Network, g.Suite.Network)
	// A pipeline passes empty flags when nobody gave a reason.
	if reason, owner := strings.TrimSpace(c.Reason), strings.TrimSpace(c.Owner); reason != "" && owner != "" {
		g.Reason = &scorecard.Reason{Owner: owner, Text: reason}
	}
	return g, nil
}

// gateProgress adds each run's account to the journal, and draws a bar on a
// terminal. Elsewhere it prints a line now and then, so that a pipeline does
// not take a long suite for a dead one.
func gateProgress(journal io.Writer) func(account string, ran, total int) {
	var bar *progressbar.ProgressBar
	last := time.Now()
	return func(account string, ran, total int) {
		// Neither a journal nor a bar that cannot be written is a reason to stop.
		_, _ = io.WriteString(journal, account)
		if term.IsTerminal(int(os.Stderr.Fd())) {
			if bar == nil {
				bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
			}
			_ = bar.Set(ran)
		} else if time.Since(last) > 30*time.Second {
			last = time.Now()
			fmt.Fprintf(os.Stderr, "%d of %d runs\n", ran, total)
		}
	}
}

// gateEnterCommand is the first moment of an agent's life in its namespace.
type gateEnterCommand struct {
	Args []string `arg:""`
}

func (c *gateEnterCommand) Run() error {
	err := isolate.Enter(c.Args)
	if _, failedExec := errors.AsType[*os.PathError](err); failedExec {
		return exitCode(notStarted(err))
	}
	return err
}
