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

func (c *reportCommand) Run(s settings) error {
	debug.SetGCPercent(50) // what a report keeps has no pointers, so collecting is cheap
	r, err := report.Read(c.logs(s), c.Reading)
	if err != nil {
		return err
	}
	if c.JSON {
		return visible.WriteJSON(os.Stdout, r)
	}
	return r.Write(os.Stdout)
}
