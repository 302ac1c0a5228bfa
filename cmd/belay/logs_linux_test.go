package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/policy"
)

// writeMillionCalls logs calls to two recipients, each in a task of its own.
// One in twenty is held.
func writeMillionCalls(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	log := decision.NewLog(out)
	for i := range 1_000_000 {
		origins := []decision.Origin{{Source: decision.FromRecord, Tool: "get_claim", Field: "claimant_email"}}
		if i%20 == 0 {
			origins[0].Source = decision.FromText
		}
		f := decision.Facts{Tool: "send_email", Class: decision.Message, Recipients: []decision.Recipient{
			{Kind: decision.Email, Value: fmt.Sprintf("claimant%d@home.example", i), Path: "to", Origins: origins},
			{Kind: decision.Email, Value: "desk@insurer.example", Path: "cc.0", Origins: []decision.Origin{{Source: decision.FromUser}}},
		}}
		log.Write(&decision.Record{
			Task: decision.NewID(), Layer: decision.ModelResponse, Decision: policy.Decide(&policy.Policy{}, f), Facts: &f, AddedMS: float64(i%997) / 1000,
		})
	}
	return errors.Join(out.Flush(), file.Close())
}

func BenchmarkMillionRecords(b *testing.B) {
	path := filepath.Join(b.TempDir(), "decisions.jsonl")
	if err := writeMillionCalls(path); err != nil {
		b.Fatal(err)
	}
	for name, run := range map[string]struct{ command, policy string }{
		"report":             {"report", ""},
		"replay-unchanged":   {"replay", ""},
		"replay-all-changed": {"replay", "{presets: [pypi, npm, github], rules: [{name: no-mail, tool: 'send_*', action: block}]}"},
		"suggest":            {"policy suggest", ""},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				command := exec.Command("belay", append(strings.Fields(run.command), path)...)
				command.Env = []string{"BELAY_POLICY=" + run.policy}
				if err := command.Run(); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
			}
		})
	}
}
