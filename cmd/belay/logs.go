package main

import (
	"fmt"
	"time"

	"belay/inspect/decision"
)

// LogFlags choose the decisions that a command reads.
type LogFlags struct {
	Files []string `arg:"" optional:"" help:"Log files or folders, or - for standard input. By default, the state folder."`
	Since since    `default:"30d" help:"How far back to read: a length such as 12h or 30d, a date such as 2027-01-31, or all."`
}

func (f LogFlags) logs(s settings) *decision.Logs {
	if len(f.Files) == 0 {
		f.Files = []string{s.StateDir}
	}
	return &decision.Logs{Paths: f.Files, Since: time.Time(f.Since)}
}

// since is the start of a period. It is zero for all time.
type since time.Time

func (s *since) UnmarshalText(text []byte) error {
	if *s = (since{}); string(text) == "all" {
		return nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if date, err := time.Parse(layout, string(text)); err == nil {
			*s = since(date)
			return nil
		}
	}
	period, err := decision.ParsePeriod(string(text))
	if err != nil {
		return fmt.Errorf("%w, a date such as 2027-01-31, or all", err)
	}
	*s = since(time.Now().Add(-period))
	return nil
}
