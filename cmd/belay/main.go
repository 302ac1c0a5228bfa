// Command belay is a sidecar proxy that keeps text which an agent reads from
// steering where data and money go. Start with "belay demo".
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"
)

type commands struct {
	ShowVersion kong.VersionFlag `name:"version" help:"Show the version of this build."`

	ProxyCommands
	ScreenCommands
	HoldCommands
	PolicyCommands
	ReplayCommands
	CanaryCommands
	GateCommands
	ProgramCommands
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
		kong.Description("Keeps text that an agent reads from steering where data and money go."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err == nil {
		err = command.Run()
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "belay:", err)
		os.Exit(couldNotRun)
	}
}
