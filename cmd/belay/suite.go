package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/gate/suite"
)

type gateInitCommand struct {
	Dir   string `arg:"" default:"suite" help:"The folder to start it in."`
	Owner string `env:"USER" help:"Who owns its limits."`
}

func (c *gateInitCommand) Run() error {
	if err := suite.Init(c.Dir, c.Owner); err != nil {
		return err
	}
	fmt.Printf("Started a suite in %s. It runs as it stands: belay gate %[1]s\nThen set your agent's command and hosts in %s.\n",
		c.Dir, filepath.Join(c.Dir, suite.File))
	return nil
}

type gateLockCommand struct {
	Suite  string `arg:"" default:"." help:"The suite's folder."`
	Reason string `required:"" help:"Why they changed."`
	Owner  string `env:"USER" help:"Who changed them."`
}

func (c *gateLockCommand) Run() error {
	s, err := suite.Load(c.Suite)
	if err != nil {
		return err
	}
	what, err := s.Relock(c.Owner, c.Reason)
	if err == nil {
		fmt.Println("Locked:", cmp.Or(strings.Join(what, ", "), "nothing had changed"))
	}
	return err
}

type gateDraftCommand struct {
	ID   string   `arg:"" help:"The decision that was wrong."`
	Logs []string `arg:"" optional:"" help:"Decision logs or state folders. By default, BELAY_STATE_DIR."`
}

func (c *gateDraftCommand) Run(s settings) error {
	logs := LogFlags{Files: c.Logs}.logs(s)
	logs.Containing = c.ID
	for r, err := range logs.Records() {
		if err != nil {
			return err
		}
		if r.ID == c.ID {
			return suite.Draft(os.Stdout, r)
		}
	}
	return fmt.Errorf("there is no decision %q in %s", c.ID, strings.Join(logs.Paths, ", "))
}
