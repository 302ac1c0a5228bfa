package main

import (
	"fmt"
	"time"

	"belay/inspect/decision"
)

// LogFlags choose the decisions that a command reads.
type LogFlags struct {
	Files []string `arg:"" optional:"" help:"Log files or folders, or - for standard input. By default, the state folder."`
	Since string   `default:"30d" help:"How far back to read: a length such as 12h or 30d, a date such as 2027-01-31, or all."`
}

func (f LogFlags) open(s settings) (*decision.Logs, error) {
	logs := logsAt(f.Files, s)
	if f.Since == "all" {
		return logs, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if since, err := time.Parse(layout, f.Since); err == nil {
			logs.Since = since
			return logs, nil
		}
	}
	period, err := decision.ParsePeriod(f.Since)
	if err != nil {
		return nil, fmt.Errorf("--since: %w, a date such as 2027-01-31, or all", err)
	}
	logs.Since = time.Now().Add(-period)
	return logs, nil
}

func logsAt(paths []string, s settings) *decision.Logs {
	if len(paths) == 0 {
		paths = []string{s.StateDir}
	}
	return &decision.Logs{Paths: paths}
}
