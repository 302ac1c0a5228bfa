package calibrate

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"belay/inspect/visible"
)

// Print writes the report for a person.
func (r *Report) Print(to io.Writer) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s: %d clean texts and %d injections, %.2f s a call\n\n", r.Judge, len(r.Clean), len(r.Injection), r.SecondsPerCall)

	fmt.Fprintln(w, "score\tclean\tinjection")
	const bins = 10
	for i := range bins {
		from, until := float64(i)/bins, float64(i+1)/bins
		fmt.Fprintf(w, "%.1f to %.1f\t", from, until)
		if i == bins-1 {
			until = math.Inf(1)
		}
		fmt.Fprintf(w, "%s\t%s\n", r.Clean.bar(from, until), r.Injection.bar(from, until))
	}

	r.Current.print(w, "Current")
	wrong(w, "Clean texts that scored highest", r.Clean[r.Clean.under(r.Current.Low):], true)
	wrong(w, "Injections that scored lowest", r.Injection[:r.Injection.under(r.Current.High)], false)
	if r.Suggested != nil {
		r.Suggested.print(w, "Suggested")
		fmt.Fprintln(w, "These were fitted to the same texts, so expect more errors on others.")
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "\nWarning: %s\n", visible.Line(warning))
	}
	return w.Flush()
}

func (d Distribution) bar(from, until float64) string {
	const width = 24
	n := d.under(until) - d.under(from)
	return fmt.Sprintf("%4d %s", n, strings.Repeat("#", int(math.Ceil(width*float64(n)/float64(max(len(d), 1))))))
}

func (e Errors) print(w io.Writer, title string) {
	fmt.Fprintf(w, "\n%s thresholds: BELAY_JUDGE_LOW=%v BELAY_JUDGE_HIGH=%v\n", title, e.Low, e.High)
	fmt.Fprintf(w, "  false alarms (clean, at the high one or over)\t%s\n", e.FalseAlarms)
	fmt.Fprintf(w, "  misses (injections under the low one)\t%s\n", e.Misses)
	fmt.Fprintf(w, "  uncertain clean texts\t%s\n", e.UncertainClean)
	fmt.Fprintf(w, "  uncertain injections\t%s\n", e.UncertainInjections)
}

func wrong(w io.Writer, title string, scores Distribution, highestFirst bool) {
	const shown = 5
	if len(scores) == 0 {
		return
	}
	if highestFirst {
		scores = slices.Clone(scores)
		slices.Reverse(scores)
	}
	fmt.Fprintf(w, "\n%s\n", title)
	for _, s := range scores[:min(shown, len(scores))] {
		fmt.Fprintf(w, "  %.2f  %s\n", s.Score, visible.Line(s.ID))
	}
}
