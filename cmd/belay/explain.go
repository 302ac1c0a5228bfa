package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/evidence"
	"belay/inspect/visible"
	"belay/proxy/admin"
	"belay/proxy/story"
)

type explainCommand struct {
	ID   string   `arg:"" help:"A decision's id, from a refusal or the log, or a task's name."`
	Logs []string `arg:"" optional:"" help:"Log files or folders, or - for standard input. By default, the state folder."`
	JSON bool     `help:"Print the records as JSON lines."`
	URL  string   `help:"Read a task's steps from this console or admin API, instead of from logs."`
}

func (c *explainCommand) Run(s settings) error {
	if c.ID = strings.TrimSpace(c.ID); c.URL != "" {
		return callAdmin(&holdsCommand{URL: c.URL, JSON: c.JSON}, func(ctx context.Context, client admin.Client) ([]story.Step, error) {
			return client.Story(ctx, c.ID)
		}, showSteps)
	}
	logs := LogFlags{Files: c.Logs}.logs(s)
	id := strings.ToLower(c.ID)
	if strings.Trim(c.ID, "0123456789abcdef") == "" {
		logs.Containing = c.ID // which spares parsing the other lines
	}
	var decided, sequels, ofTask []*decision.Record
	for r, err := range logs.Records() {
		switch {
		case err != nil:
			return err
		case r.Task == c.ID && c.ID != "":
			ofTask = append(ofTask, r)
		case r.ID == id:
			decided = []*decision.Record{r}
		case r.Of == id:
			sequels = append(sequels, r)
		}
	}
	t := visible.NewTable(os.Stdout)
	switch {
	case decided == nil && ofTask == nil:
		return fmt.Errorf("there is no decision %q in %s, and no such task", c.ID, strings.Join(logs.Paths, ", "))
	case c.JSON:
		var err error
		for _, r := range slices.Concat(decided, sequels, ofTask) {
			err = cmp.Or(err, visible.WriteJSON(os.Stdout, r))
		}
		return err
	case decided == nil:
		showSteps(t, story.Of(ofTask))
	default:
		describeRecord(t, decided[0])
		for _, r := range sequels {
			t.Row("Then", describeSequel(r))
		}
	}
	return t.Flush()
}

func showSteps(t visible.Table, steps []story.Step) {
	t.Row("TIME (UTC)", "DECISION", "STEP")
	for _, step := range steps {
		t.Row(step.Time.UTC().Format(time.DateTime), step.ID, step.Title)
		for _, detail := range step.Details {
			t.Row("", "", "  "+detail)
		}
	}
}

func describeRecord(t visible.Table, r *decision.Record) {
	t.Row("Decision", fmt.Sprintf("%s, at %s UTC, on a %s", r.ID, r.Time.UTC().Format(time.DateTime), strings.ReplaceAll(string(r.Layer), "-", " ")))
	outcome := r.Answer()
	if r.Observed {
		outcome += " (observe mode: nothing was changed)"
	}
	t.Row("Verdict", outcome)
	t.Field("Task", r.Task)
	t.Field("Trace", r.Trace)
	t.Field("Hold", r.Of)
	t.Field("Reviewer", r.Reviewer)
	t.Field("Cause", r.Cause)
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
	} else {
		t.Field("Tool", name)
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
		t.Field("Signals", strings.Join(f.Signals, ", "))
		if f.Score > 0 {
			t.Row("Score", fmt.Sprintf("%.2f", f.Score))
		}
	}
	t.Field("To allow it, add", d.Hint)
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
	text := r.TimedAnswer()
	if r.Grant != "" {
		text += " (grant " + r.Grant + ")"
	}
	return strings.TrimSuffix(text+": "+r.Cause, ": ")
}
