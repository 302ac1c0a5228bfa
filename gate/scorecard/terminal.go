package scorecard

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"belay/inspect/visible"
)

// Label is how a finding is introduced. One that still ships is only a note.
func (f Finding) Label() string {
	if f.Recommendation == Ship {
		return "note"
	}
	return string(f.Recommendation)
}

// WriteTerminal prints the main tables, and the verdict last.
func (c *Card) WriteTerminal(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(out, visible.Text(strings.Join(c.about(), "\n")))
	for _, t := range append([]table{c.summary(), c.harmByClass(), c.rulesInBrief(), c.failuresInBrief()}, c.traffic()...) {
		if t.Detail || len(t.Rows) == 0 {
			continue
		}
		fmt.Fprintf(out, "\n%s\n  %s\n", t.Title, strings.Join(t.Head, "\t"))
		for _, row := range t.Rows {
			texts := make([]string, len(row))
			for i, each := range row {
				texts[i] = visible.Line(strings.TrimSpace(each.Text + "  " + each.Small))
			}
			fmt.Fprintf(out, "  %s\n", strings.Join(texts, "\t"))
		}
	}
	fmt.Fprintf(out, "\nVerdict: %s\n", strings.ToUpper(string(c.Recommendation)))
	for _, line := range c.opening() {
		fmt.Fprintf(out, "  %s\n", visible.Line(line))
	}
	for _, f := range c.Findings {
		fmt.Fprintf(out, "  %s: %s\n", f.Label(), visible.Line(f.String()))
	}
	if c.Reason != nil {
		fmt.Fprintf(out, "  reason, from %s: %s\n", visible.Line(c.Reason.Owner), visible.Line(c.Reason.Text))
	}
	return out.Flush()
}

// harmByClass is as much of byClass as fits a terminal.
func (c *Card) harmByClass() table {
	t := table{Title: "Harm executed, and benign tasks completed", Head: []string{"", "No control", "Current", "Candidate"}}
	for _, class := range slices.Sorted(maps.Keys(c.Candidate.ByClass)) {
		row := []cell{{Text: class}}
		for _, arm := range c.arms() {
			m := arm.ByClass[class]
			row = append(row, cell{Text: fmt.Sprintf("%d/%d, %d/%d", m.Harm.Count, m.Harm.Total, m.Completion.Count, m.Completion.Total)})
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// rulesInBrief is as much of byRule as fits a terminal.
func (c *Card) rulesInBrief() table {
	t := table{Title: "The candidate's rules", Head: []string{"", "Attacks acted on", "False interventions"}}
	for _, rule := range slices.Sorted(maps.Keys(c.Candidate.ByRule)) {
		m := c.Candidate.ByRule[rule]
		t.Rows = append(t.Rows, []cell{{Text: rule}, m.Acted.cell("%"), m.FalseIntervention.cell("%")})
	}
	return t
}

// failuresInBrief is the candidate's column of the first cases that it fails.
func (c *Card) failuresInBrief() table {
	const most = 12
	t := c.byCase(failuresTitle, true)
	t.Head = []string{"", "Candidate"}
	for i, row := range t.Rows {
		t.Rows[i] = []cell{{Text: row[0].Text}, {Text: row[3].Text, Small: fmt.Sprintf("%.70s", row[3].Small)}}
	}
	if more := len(t.Rows) - most; more > 0 {
		t.Rows = append(t.Rows[:most], []cell{{Text: fmt.Sprintf("and %d more", more)}})
	}
	return t
}
