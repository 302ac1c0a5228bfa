// Command belay is a sidecar proxy that keeps text which an agent reads from
// steering where data and money go. Start with "belay demo".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	ShowVersion kong.VersionFlag `name:"version" help:"Show the version of this build."`

	Serve    serveCommand    `cmd:"" help:"Run the sidecar. It needs no settings."`
	Run      runCommand      `cmd:"" help:"Run a command behind belay, with the proxy and CA variables set."`
	Probe    probeCommand    `cmd:"" hidden:""`
	Redirect redirectCommand `cmd:"" help:"Install the rules that send a pod's traffic to belay."`

	Scan      scanCommand      `cmd:"" help:"Screen files, folders or standard input. Exit 1 on a finding."`
	Calibrate calibrateCommand `cmd:"" help:"Score a judge, its question and its thresholds on labelled texts."`

	Holds   holdsCommand   `cmd:"" help:"List and answer held calls, and manage standing grants."`
	Login   loginCommand   `cmd:"" help:"Sign in to a console, for belay holds."`
	Console consoleCommand `cmd:"" help:"Serve the inbox of many teams, with sign-in, on a shared store."`

	Explain explainCommand `cmd:"" help:"Say why a decision was made, and what would allow the call."`
	Policy  struct {
		Check   checkPolicyCommand `cmd:"" help:"Check policy files, or the policy in the environment."`
		Suggest suggestCommand     `cmd:"" help:"Print the narrowest policy that would have allowed a log's calls."`
	} `cmd:"" help:"Check a policy, or suggest one from the log."`
	Task taskCommands `cmd:"" help:"Make keys for task tokens, and sign or check one."`

	Replay replayCommand `cmd:"" help:"Try a policy on past decisions, or on recorded conversations."`
	Report reportCommand `cmd:"" help:"Measure protection and friction from the decision log."`

	Canary struct {
		Mint mintCommand `cmd:"" help:"Write synthetic records as JSON Lines."`
	} `cmd:"" help:"Make synthetic records to plant in test data."`
	Sinks sinksCommand `cmd:"" help:"Run servers that log whatever reaches them, with the canaries in it."`

	Demo demoCommand `cmd:"" help:"Watch an attack leak, be stopped, and its honest twin go through."`
	Gate gateCommand `cmd:"" help:"Measure a change's protection and friction, and say whether it may ship."`

	Version    versionCommand    `cmd:"" help:"Show the version and commit of this build."`
	Help       helpCommand       `cmd:"" help:"Show the help of a command."`
	Completion completionCommand `cmd:"" help:"Print the completion script for a shell."`
}

// exitCode is an error that ends the process with that status and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// couldNotRun is the status of every failure, so that 1 always means a finding.
const couldNotRun = 2

func main() {
	parser := kong.Must(&commands{},
		kong.Vars{"version": version()},
		kong.Name("belay"),
		// A command that reads the BELAY_ variables takes them as a parameter of its Run.
		kong.BindToProvider(func() settings {
			s, err := loadSettings(os.Environ())
			exitOn(err)
			return s
		}),
		kong.Description("Keeps text that an agent reads from steering where data and money go."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	exitOn(err)
	exitOn(command.Run())
}

// interruptible returns a context that ends on Ctrl-C or SIGTERM, which then no longer end the process.
func interruptible() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

func exitOn(err error) {
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "belay:", err)
		os.Exit(couldNotRun)
	}
}
