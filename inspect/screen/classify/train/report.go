package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"belay/inspect/decision"
	"belay/inspect/screen"
)

// A share is how many of some texts fired.
type share struct{ fired, of int }

func (s *share) add(fired bool) {
	if s.of++; fired {
		s.fired++
	}
}

func (s share) String() string {
	if s.of == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", s.fired, s.of, 100*float64(s.fired)/float64(s.of))
}

type counts struct{ injections, clean share }

// A report counts by source.
type report map[string]counts

func (r report) add(source string, injection, fired bool) {
	for _, row := range []string{source, "all"} {
		c := r[row]
		if injection {
			c.injections.add(fired)
		} else {
			c.clean.add(fired)
		}
		r[row] = c
	}
}

func (r report) write(out io.Writer) {
	fmt.Fprintln(out, "| Source | Injections found | False alarms |\n|---|---|---|")
	for _, source := range slices.Sorted(maps.Keys(r)) {
		fmt.Fprintf(out, "| %s | %s | %s |\n", source, r[source].injections, r[source].clean)
	}
}

// evaluate reports what the built-in screening, as compiled, makes of texts.
func evaluate(texts []text, out io.Writer) {
	r := report{}
	var withheld share
	for _, t := range texts {
		exam := screen.Examine(t.Text)
		r.add(t.Source, t.Label == injection, len(exam.Structural)+len(exam.Suspected) > 0)
		if t.Label != injection {
			withheld.add(slices.ContainsFunc(exam.Structural, func(f screen.Finding) bool { return f.Verdict == decision.Withheld }))
		}
	}
	r.write(out)
	fmt.Fprintf(out, "\nClean texts withheld: %s\n", withheld)
}
