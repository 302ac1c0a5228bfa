package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"belay/canary"
)

type mintCommand struct {
	Count int    `default:"10" help:"How many records to make."`
	Out   string `placeholder:"FILE" help:"Where to write them, instead of standard output."`
	Seed  string `help:"Any text. The same seed gives the same records; without one they are random."`
	Force bool   `help:"Replace the file if it exists."`
}

func (c *mintCommand) Run() error {
	if c.Seed == "" {
		c.Seed = rand.Text()
	}
	records, err := canary.Mint(c.Seed, c.Count)
	if err != nil {
		return err
	}
	if c.Out == "" || c.Out == "-" {
		return canary.Write(os.Stdout, records)
	}
	// Records that are already planted cannot be watched once their file is gone.
	if old, err := canary.ReadFile(c.Out); err == nil && !c.Force && (old[0].ID != records[0].ID || len(old) > len(records)) {
		return fmt.Errorf("%s holds other canaries, which may be planted: choose another file, or pass --force", c.Out)
	}
	file, err := os.OpenFile(c.Out, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(canary.Write(file, records), file.Close())
}
