package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/rate"
	"belay/inspect/visible"
)

// Write prints the report for a terminal.
func (r *Report) Write(w io.Writer) error {
	t := visible.NewTable(w)
	if r.From.IsZero() {
		t.Row("There are no records in the period.")
	} else {
		t.Row(fmt.Sprintf("From %s to %s UTC", r.From.UTC().Format(time.DateTime), r.To.UTC().Format(time.DateTime)))
		r.writeProtection(t)
		r.writeFriction(t)
		r.writeKeys(t)
	}
	if left := decision.LeftOut(r.Older, r.Skipped); left != "" {
		t.Row()
		t.Row(left)
	}
	return t.Flush()
}

func (r *Report) writeProtection(t visible.Table) {
	t.Row()
	t.Row("Tasks", r.Tasks)
	t.Row("Calls", counts(r.Calls))
	t.Row("Reviews", r.Reviews)
	if r.Observed > 0 {
		t.Row("Only observed", fmt.Sprintf("%d of the holds and blocks", r.Observed))
	}
	if len(r.Rules) > 0 {
		t.Row()
		t.Row("RULE", "VERDICT", "LAYER", "CLASS", "COUNT")
	}
	for _, rule := range r.Rules {
		t.Row(rule.Rule, rule.Outcome, rule.Layer, cmp.Or(rule.Class, "-"), rule.Count)
	}
}

func (r *Report) writeFriction(t visible.Table) {
	t.Row()
	if r.Tasks > 0 {
		t.Row("Asks per 100 tasks", fmt.Sprintf("%.1f (asks: %d)", r.AsksPer100Tasks, r.Asks))
	} else {
		t.Row("Asks", r.Asks)
	}
	t.Row("Answers", counts(r.Answers))
	t.Row("Approval rate", share(r.Approval))
	t.Row("Time to decision", r.TimeToDecision)
	t.Row(fmt.Sprintf("Rubber-stamp rate (under %s)", milliseconds(r.ReadingMS)), share(r.RubberStamp))
	for _, layer := range slices.Sorted(maps.Keys(r.Latency)) {
		t.Row("Added latency, "+layer, r.Latency[layer])
	}
	if len(r.AsksByRule) > 0 {
		t.Row()
		t.Row("RULE", "CLASS", "ASKS", "PER 100 TASKS", "APPROVED", "RUBBER-STAMPED", "TIME TO DECISION")
	}
	for _, kind := range r.AsksByRule {
		var row []any
		for _, cell := range kind.Cells() {
			row = append(row, cell)
		}
		t.Row(row...)
	}
	if len(r.Stamped) == 0 {
		return
	}
	t.Row()
	t.Row("These asks were approved faster than they can be read. A standing grant on the next one")
	t.Row("would end them (belay holds grant ID --scope tool --for 30d), and the setting would for good.")
	t.Row("COUNT", "CALL", "RECIPIENTS", "RULE", "SETTING")
	for _, s := range r.Stamped {
		t.Row(s.Count, s.Tool, cmp.Or(s.Recipients, "-"), s.Rule, cmp.Or(s.Hint, "-"))
	}
}

func (r *Report) writeKeys(t visible.Table) {
	t.Row()
	t.Row(fmt.Sprint("Provider credentials seen for the first time: ", len(r.NewKeys)))
	for _, key := range r.NewKeys {
		t.Row(key.Fingerprint, key.First.UTC().Format(time.DateTime))
	}
}

func counts[K ~string](byOutcome map[K]int) string {
	var parts []string
	for _, outcome := range slices.Sorted(maps.Keys(byOutcome)) {
		parts = append(parts, fmt.Sprintf("%s %d", outcome, byOutcome[outcome]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func share(r rate.Rate) string {
	if r.Total == 0 {
		return "-"
	}
	return r.String()
}

func (s Spread) String() string {
	if s.Count == 0 {
		return "-"
	}
	return fmt.Sprintf("median %s, p95 %s (of %d)", milliseconds(s.MedianMS), milliseconds(s.P95MS), s.Count)
}

func milliseconds(ms float64) string {
	if ms < 1000 {
		return fmt.Sprintf("%.3g ms", min(ms, 999))
	}
	return time.Duration(ms * float64(time.Millisecond)).Round(100 * time.Millisecond).String()
}
