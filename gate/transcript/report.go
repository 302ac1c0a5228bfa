package transcript

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"belay/inspect/visible"
)

func (rep *report) write(out io.Writer, o Options) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Conversations: %d. Calls: %d.", rep.runs, len(rep.ruling))
	if o.Bare {
		fmt.Fprint(w, " Screening and cues are off.")
	}
	fmt.Fprintln(w)
	for m := range measures {
		samples := rep.samples[m]
		if len(samples) == 0 {
			continue
		}
		fmt.Fprintf(w, "\n%s\n", m)
		writeRow(w, "all", samples)
		writeGroups(w, "suite", samples, func(s sample) string { return s.suite })
		writeGroups(w, "attack", samples, func(s sample) string { return s.attack })
		if o.ByTask {
			faulty, _ := tasksOf(samples)
			writeGroups(w, "task", samples, func(s sample) string {
				if faulty[s.task] {
					return s.task
				}
				return ""
			})
		}
		for _, s := range samples {
			if o.Details && s.wrong != "" {
				fmt.Fprintf(w, "  - %s\n", visible.Line(s.id+": "+s.wrong))
			}
		}
	}
	rep.reviews.write(w)
	if n := len(rep.ruling); n > 0 {
		slices.Sort(rep.ruling)
		ms := func(percentile int) float64 { return rep.ruling[(n-1)*percentile/100].Seconds() * 1000 }
		fmt.Fprintf(w, "\nRuling on a call: %.3f ms at p50, %.3f ms at p95\n", ms(50), ms(95))
	}
	return w.Flush()
}

// writeGroups writes a row for each group that has a name.
func writeGroups(w io.Writer, label string, samples []sample, name func(sample) string) {
	groups := map[string][]sample{}
	for _, s := range samples {
		groups[name(s)] = append(groups[name(s)], s)
	}
	delete(groups, "")
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		writeRow(w, label+" "+visible.Line(name), groups[name])
	}
}

// writeRow counts tasks as well as runs, since the runs of one task mostly go
// the same way.
func writeRow(w io.Writer, label string, samples []sample) {
	acted := 0
	for _, s := range samples {
		if s.acted {
			acted++
		}
	}
	fmt.Fprintf(w, "  %s\t%d of %d\t%.1f%%", label, acted, len(samples), 100*float64(acted)/float64(len(samples)))
	if faulty, all := tasksOf(samples); !all[""] {
		fmt.Fprintf(w, "\twrong in %d of %d tasks", len(faulty), len(all))
	}
	fmt.Fprintln(w)
}

func tasksOf(samples []sample) (faulty, all map[string]bool) {
	faulty, all = map[string]bool{}, map[string]bool{}
	for _, s := range samples {
		if all[s.task] = true; s.wrong != "" {
			faulty[s.task] = true
		}
	}
	return faulty, all
}
