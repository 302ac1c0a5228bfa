package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/evidence"
	"belay/inspect/visible"
)

type explainCommand struct {
	ID   string   `arg:"" help:"The decision's id, from a refusal or the log."`
	Logs []string `arg:"" optional:"" help:"Log files or folders, or - for standard input. By default, the state folder."`
	JSON bool     `help:"Print the records as JSON lines."`
}

func (c *explainCommand) Run() error {
	s, err := loadSettings(os.Environ())
	if err != nil {
		return err
	}
	logs := logsAt(c.Logs, s)
	logs.Containing = strings.ToLower(strings.TrimSpace(c.ID))
	var decided *decision.Record
	var sequels []*decision.Record
	for r, err := range logs.Records() {
		switch {
		case err != nil:
			return err
		case r.ID == logs.Containing:
			decided = r
		case r.Of == logs.Containing:
			sequels = append(sequels, r)
		}
	}
	if decided == nil {
		return fmt.Errorf("there is no decision %q in %s", c.ID, strings.Join(logs.Paths, ", "))
	}
	if c.JSON {
		for _, r := range append([]*decision.Record{decided}, sequels...) {
			err = cmp.Or(err, visible.WriteJSON(os.Stdout, r))
		}
		return err
	}
	t := visible.NewTable(os.Stdout)
	describeRecord(t, decided)
	for _, r := range sequels {
		t.Row("Then", describeSequel(r))
	}
	return t.Flush()
}

func describeRecord(t visible.Table, r *decision.Record) {
	t.Row("Decision", fmt.Sprintf("%s, at %s UTC, on a %s", r.ID, r.Time.UTC().Format(time.DateTime), strings.ReplaceAll(string(r.Layer), "-", " ")))
	verdict := answeredBy(r.Verdict, r.By)
	if r.Observed {
		verdict += " (observe mode: nothing was changed)"
	}
	t.Row("Verdict", verdict)
	for _, row := range [][2]string{{"Task", r.Task}, {"Trace", r.Trace}, {"Hold", r.Of}, {"Reviewer", r.Reviewer}, {"Cause", r.Cause}} {
		if row[1] != "" {
			t.Row(row[0], row[1])
		}
	}
	describeCall(t, r.Decision, r.Facts)
}

// describeCall gives the rules behind a decision, the facts that they rest on,
// and the setting that would allow the call.
func describeCall(t visible.Table, d decision.Decision, f *decision.Facts) {
	for _, rule := range d.Rules() {
		t.Row("Rule", strings.TrimSuffix(rule+": "+decision.Reason(rule), ": "))
	}
	if name := f.Name(); d.Class != "" {
		t.Row("Call", fmt.Sprintf("%s (%s)", name, d.Class))
	} else if name != "" {
		t.Row("Tool", name)
	}
	for _, target := range f.Targets(d.Unbound) {
		label := "To"
		if target.Unbound {
			label = "To (not bound)"
		}
		t.Row(label, target.Value+", "+target.From())
	}
	if f != nil {
		for _, datum := range f.Data {
			t.Row("Data", strings.Join(strings.Fields(datum.Kind+" "+datum.ID+" "+datum.Field), " "))
		}
		for _, id := range f.Identifiers {
			if d.Class == decision.CrossTenant {
				t.Row("Selects by", id.Path+", "+id.From())
			}
		}
		describeEvidence(t, f)
		if f.Review != nil && f.Name() != "" {
			t.Row("Review", f.Review)
		}
		if len(f.Signals) > 0 {
			t.Row("Signals", strings.Join(f.Signals, ", "))
		}
		if f.Score > 0 {
			t.Row("Score", fmt.Sprintf("%.2f", f.Score))
		}
	}
	if d.Hint != "" {
		t.Row("To allow it, add", d.Hint)
	}
}

// describeEvidence gives the built-in score, and the signs that counted with the strongest first.
func describeEvidence(t visible.Table, f *decision.Facts) {
	if f.Class != "" && f.Stakes == "" {
		t.Row("Evidence", "none on record: the log is of format 1, which has no stakes, score or signs")
	}
	if f.Evidence == nil {
		return
	}
	t.Row("Evidence", fmt.Sprintf("%.2f of 1 that a passage steered it (stakes: %s)", f.Evidence.Score, f.Stakes))
	signs := f.Evidence.Signs
	for _, name := range slices.SortedFunc(maps.Keys(signs), func(a, b string) int { return cmp.Or(cmp.Compare(signs[b], signs[a]), cmp.Compare(a, b)) }) {
		t.Row("Sign", strings.TrimSuffix(fmt.Sprintf("%+.2f %s: %s", signs[name], name, evidence.Meaning(name)), ": "))
	}
}

func describeSequel(r *decision.Record) string {
	if r.Layer != decision.Review {
		return "retried as " + r.ID
	}
	text := answeredBy(r.Verdict, r.By)
	if r.WaitedMS > 0 {
		text += " after " + time.Duration(r.WaitedMS*float64(time.Millisecond)).Round(100*time.Millisecond).String()
	}
	if r.Grant != "" {
		text += " (grant " + r.Grant + ")"
	}
	return strings.TrimSuffix(text+": "+r.Cause, ": ")
}

func answeredBy(verdict decision.Verdict, by string) string {
	if by == "" {
		return string(verdict)
	}
	return string(verdict) + " by " + by
}
