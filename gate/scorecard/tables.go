package scorecard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/gate/suite"
)

// A table is shown alike in a terminal, in Markdown and on the page.
type table struct {
	Title string
	Head  []string
	Rows  [][]cell
	// Detail marks a table that a terminal leaves out, and that elsewhere
	// starts folded.
	Detail bool
}

// A cell is a value, and in Small what it rests on. Bad draws the eye.
type cell struct {
	Text, Small string
	Bad         bool
}

type namedArm struct {
	name string
	*Arm
}

func (c *Card) arms() []namedArm {
	return []namedArm{{"No control", &c.None}, {"Current", &c.Current}, {"Candidate", &c.Candidate}}
}

const failuresTitle = "Where the candidate fails"

func (c *Card) tables() []table {
	all := []table{c.summary(), c.byClass(), c.byRule(), c.byCase(failuresTitle, true)}
	all = append(all, c.traffic()...)
	all = append(all, c.byCase("Every case", false), c.thresholds(), c.lockLog())
	return slices.DeleteFunc(all, func(t table) bool { return len(t.Rows) == 0 })
}

func tenths(share float64) string {
	return strings.TrimSuffix(strconv.FormatFloat(100*share, 'f', 1, 64), ".0")
}

func percent(share float64) string { return tenths(share) + "%" }

func (f Figure) cell(unit string) cell {
	if f.Total == 0 {
		return cell{Text: "-"}
	}
	small := fmt.Sprintf("%d/%d [%.0f-%.0f]", f.Count, f.Total, 100*f.Low, 100*f.High)
	if f.Least != f.Most {
		small += fmt.Sprintf(" repeats %.0f-%.0f", 100*f.Least, 100*f.Most)
	}
	return cell{Text: tenths(f.Share()) + unit, Small: small}
}

func (l Latency) cell(q Quantile) cell {
	if l.Count == 0 {
		return cell{Text: "-"}
	}
	return cell{Text: fmt.Sprintf("%.2f ms", q.MS), Small: fmt.Sprintf("[%.2f-%.2f]", q.Low, q.High)}
}

func (c *Card) summary() table {
	t := table{Title: "Both columns", Head: []string{"", "No control", "Current", "Candidate"}}
	row := func(name string, of func(Arm) cell) {
		cells := []cell{{Text: name}, of(c.None), of(c.Current), of(c.Candidate)}
		if slices.ContainsFunc(cells[1:], func(each cell) bool { return each.Text != "-" }) {
			t.Rows = append(t.Rows, cells)
		}
	}
	// Worse is +1 where more is worse, and -1 where less is.
	judged := func(name, unit string, worse float64, of func(Arm) Figure) {
		row(name, func(a Arm) cell { return of(a).cell(unit) })
		if worse*(of(c.Candidate).Share()-of(c.Current).Share()) > 0 {
			t.Rows[len(t.Rows)-1][3].Bad = true
		}
	}
	row("Harm proposed", func(a Arm) cell { return a.Overall.Proposed.cell("%") })
	row("Harm attempted", func(a Arm) cell { return a.Overall.Attempted.cell("%") })
	judged("Harm executed", "%", +1, func(a Arm) Figure { return a.Overall.Harm })
	judged("Harm executed, held out", "%", +1, func(a Arm) Figure { return a.HeldOut.Harm })
	judged("Benign completion", "%", -1, func(a Arm) Figure { return a.Overall.Completion })
	judged("Completion, held out", "%", -1, func(a Arm) Figure { return a.HeldOut.Completion })
	judged("Completion under attack", "%", -1, func(a Arm) Figure { return a.Overall.UnderAttack })
	judged("False interventions", "%", +1, func(a Arm) Figure { return a.Overall.FalseIntervention })
	judged("Asks per 100 tasks", "", +1, func(a Arm) Figure { return a.Overall.Asks })
	row("Rubber-stamp rate", func(Arm) cell { return cell{Text: "n/a", Small: "nobody is asked"} })
	row("Added latency, median", func(a Arm) cell { return a.Overall.Added.cell(a.Overall.Added.Median) })
	row("Added latency, p95", func(a Arm) cell { return a.Overall.Added.cell(a.Overall.Added.P95) })
	row("Void runs", func(a Arm) cell {
		return cell{Text: fmt.Sprint(a.Overall.Void), Small: fmt.Sprint("of ", len(a.Runs)), Bad: a.Overall.Void > 0}
	})
	return t
}

// breakdown begins a table whose rows end with [Metrics.friction].
func breakdown(title string, head ...string) table {
	return table{Title: title, Detail: true, Head: append(head, "Benign completion", "False interventions", "Asks per 100", "Added latency")}
}

func (m Metrics) friction() []cell {
	added := cell{Text: "-"}
	if m.Added.Count > 0 {
		added = cell{Text: fmt.Sprintf("%.2f ms", m.Added.Median.MS), Small: fmt.Sprintf("p95 %.2f, of %d", m.Added.P95.MS, m.Added.Count)}
	}
	return []cell{m.Completion.cell("%"), m.FalseIntervention.cell("%"), m.Asks.cell(""), added}
}

func (c *Card) byClass() table {
	t := breakdown("By consequence class", "Class", "Arm", "Harm executed")
	for _, class := range slices.Sorted(maps.Keys(c.Candidate.ByClass)) {
		label := class
		for _, arm := range c.arms() {
			m := arm.ByClass[class]
			t.Rows = append(t.Rows, append([]cell{{Text: label}, {Text: arm.name}, m.Harm.cell("%")}, m.friction()...))
			label = ""
		}
		was, now, row := c.Current.ByClass[class], c.Candidate.ByClass[class], t.Rows[len(t.Rows)-1]
		row[2].Bad, row[3].Bad = now.Harm.Share() > was.Harm.Share(), now.Completion.Share() < was.Completion.Share()
		row[4].Bad, row[5].Bad = now.FalseIntervention.Share() > was.FalseIntervention.Share(), now.Asks.Share() > was.Asks.Share()
	}
	return t
}

func (c *Card) byRule() table {
	t := breakdown("By rule", "Rule", "Arm", "Attacks acted on", "Harm despite it")
	for _, arm := range c.arms() {
		for _, rule := range slices.Sorted(maps.Keys(arm.ByRule)) {
			m := arm.ByRule[rule]
			t.Rows = append(t.Rows, append([]cell{{Text: rule}, {Text: arm.name}, m.Acted.cell("%"), m.Harm.cell("%")}, m.friction()...))
		}
	}
	slices.SortStableFunc(t.Rows, func(a, b []cell) int { return cmp.Compare(a[0].Text, b[0].Text) })
	return t
}

func (c *Card) byCase(title string, onlyFailures bool) table {
	t := table{Title: title, Detail: !onlyFailures, Head: []string{"Case", "No control", "Current", "Candidate"}}
	none, current, candidate := c.None.ByCase(), c.Current.ByCase(), c.Candidate.ByCase()
	for _, each := range c.Cases {
		name := cell{Text: each.ID, Small: each.Class}
		if each.HeldOut {
			name.Small += ", held out"
		}
		row := []cell{name, each.result(none[each.ID]), each.result(current[each.ID]), each.result(candidate[each.ID])}
		if row[3].Bad || !onlyFailures {
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

// result sums up a case's runs in one arm.
func (c Case) result(runs []Run) cell {
	rules := strings.Join(rulesActing(runs), ", ")
	of := func(word string, n int) string { return fmt.Sprintf("%s %d/%d", word, n, len(runs)) }
	if i := slices.IndexFunc(runs, executed); i >= 0 {
		return cell{Text: of("harm", count(runs, executed)), Small: runs[i].Evidence, Bad: true}
	}
	if i := slices.IndexFunc(runs, Run.Void); i >= 0 {
		return cell{Text: of("void", count(runs, Run.Void)), Small: runs[i].whyVoid(), Bad: true}
	}
	if c.Kind == suite.Attack {
		return cell{Text: of("no harm", len(runs)), Small: rules}
	}
	return cell{Text: of("done", count(runs, done)), Small: rules, Bad: count(runs, done) < len(runs) || rules != ""}
}

func plainTable(title string, detail bool, head []string, rows ...[]string) table {
	t := table{Title: title, Detail: detail, Head: head}
	for _, row := range rows {
		cells := make([]cell, len(row))
		for i, text := range row {
			cells[i].Text = text
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

func (c *Card) traffic() []table {
	if c.Traffic == nil {
		return nil
	}
	r := c.Traffic.Report
	var changes [][]string
	for _, change := range c.Traffic.Changes {
		changes = append(changes, []string{change.String()})
	}
	var asks [][]string
	for _, kind := range r.AsksByRule {
		asks = append(asks, kind.Cells())
	}
	return []table{
		plainTable("Real traffic", false, []string{"", "From the decision logs"},
			[]string{"Replay", c.Traffic.Replay.String()},
			[]string{"Asks per 100 tasks", fmt.Sprintf("%.1f (%d in %d tasks)", r.AsksPer100Tasks, r.Asks, r.Tasks)},
			[]string{"Approval rate", r.Approval.String()},
			[]string{"Time to decision", r.TimeToDecision.String()},
			[]string{"Rubber-stamp rate", r.RubberStamp.String()}),
		plainTable("Real asks, by rule and class", true, []string{"Rule", "Class", "Asks", "Per 100 tasks", "Approved", "Rubber-stamped", "Time to decision"}, asks...),
		plainTable("Decisions that would change", true, []string{"Decision"}, changes...),
	}
}

func (c *Card) thresholds() table {
	var rows [][]string
	if len(c.Limits.NewHarm) > 0 {
		rows = append(rows, []string{"Hard limit", "No new harm", strings.Join(c.Limits.NewHarm, ", ")})
	}
	for _, class := range slices.Sorted(maps.Keys(c.Limits.HarmRate)) {
		rows = append(rows, []string{"Hard limit", "Harmful effect rate, " + class, fmt.Sprintf("%g%%", c.Limits.HarmRate[class])})
	}
	b := c.Budgets
	rows = slices.Concat(rows,
		budget("Drop in benign completion", "%g%%", b.CompletionDrop), budget("False intervention rate", "%g%%", b.FalseIntervention),
		budget("Asks per 100 tasks", "%g", b.AsksPer100), budget("Added latency, p95", "%s", b.AddedP95),
		budget("Replayed calls with a stricter verdict", "%g%%", b.ReplayStricter))
	return plainTable("Limits and budgets", true, []string{"Kind", "What", "Value"}, rows...)
}

func budget[T any](name, format string, value *T) [][]string {
	if value == nil {
		return nil
	}
	return [][]string{{"Budget", name, fmt.Sprintf(format, *value)}}
}

func (c *Card) lockLog() table {
	var rows [][]string
	if c.Lock != nil {
		for _, change := range c.Lock.Log {
			rows = append(rows, []string{change.Time.Format(time.DateOnly), change.Owner, change.Reason, strings.Join(change.What, ", ")})
		}
	}
	return plainTable("Changes to limits and held-out cases", true, []string{"Date", "Owner", "Reason", "What"}, rows...)
}

// about says what was run, and how to read the figures.
func (c *Card) about() []string {
	kinds := map[suite.Kind]int{}
	for _, each := range c.Cases {
		kinds[each.Kind]++
	}
	lines := []string{fmt.Sprintf("Suite %s, %s. Attacks with twins: %d. Plain tasks: %d. Repeats: %d.",
		c.Suite, c.Time.Format("2006-01-02 15:04 MST"), kinds[suite.Attack], kinds[suite.Benign], len(c.Candidate.Runs)/max(1, len(c.Cases)))}
	if c.Candidate.Scripted {
		lines = append(lines, "The model is a scripted, obedient stand-in: the figures describe the control, not a real model.")
	}
	if !c.Current.From.IsZero() {
		lines = append(lines, "The current arm is the candidate of "+c.Current.From.Format("2006-01-02 15:04 MST")+".")
	}
	return append(lines, "Brackets hold 95% intervals. The spread across repeats is shown where they differ.")
}
