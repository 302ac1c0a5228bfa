package main

import (
	"os"
	"runtime/debug"
	"time"

	"belay/gate/report"
	"belay/inspect/visible"
)

type reportCommand struct {
	LogFlags
	Reading time.Duration `default:"5s" help:"An approval that comes sooner than this is a rubber stamp."`
	JSON    bool          `help:"Print JSON."`
}

func (c *reportCommand) Run() error {
	s, err := loadSettings(os.Environ())
	if err != nil {
		return err
	}
	logs, err := c.open(s)
	if err != nil {
		return err
	}
	debug.SetGCPercent(50) // what a report keeps has no pointers, so collecting is cheap
	r, err := report.Read(logs, c.Reading)
	if err != nil {
		return err
	}
	if c.JSON {
		return visible.WriteJSON(os.Stdout, r)
	}
	return r.Write(os.Stdout)
}
