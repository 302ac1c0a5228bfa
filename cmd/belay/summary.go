package main

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"belay/gate/report"
	"belay/inspect/decision"
	"belay/inspect/visible"
)

// A summary counts the decisions of one run, and keeps the first that stopped something.
type summary struct {
	mu       sync.Mutex
	models   int
	outcomes map[decision.Outcome]int
	stops    []decision.Record
	observed bool
	blind    bool
	reviews  report.Reviews
}

const mostStops = 8

func blindWarning() string {
	return "belay: WARNING: " + decision.Reason(decision.RuleCallsUnseen) + " Give the agent native tool calls, or a convention from docs/protocols.md."
}

// warnBlind returns an observer of the log that prints that warning once.
func warnBlind(w io.Writer) func(decision.Record) {
	warn := sync.OnceFunc(func() { fmt.Fprintln(w, blindWarning()) })
	return func(r decision.Record) {
		if r.Rule == decision.RuleCallsUnseen {
			warn()
		}
	}
}

func (s *summary) add(r decision.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcomes == nil {
		s.outcomes = map[decision.Outcome]int{}
	}
	s.observed = s.observed || r.Observed
	s.reviews.Add(&r)
	switch {
	case r.Rule == decision.RuleCallsUnseen:
		s.blind = true
	case r.Rule == "model":
		s.models++
	case r.Rule == "telemetry", r.Rule == "upgrade" && r.Hint == "": // clients go on without these
	case r.Outcome == decision.Allow && !r.IsCall():
	default:
		s.outcomes[r.Outcome]++
		if r.Outcome.Stops() && len(s.stops) < mostStops {
			s.stops = append(s.stops, r)
		}
	}
}

func (s *summary) print(w io.Writer, screening, reviewing, logPath string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.outcomes)+s.models == 0 {
		fmt.Fprintln(w, "belay: no request came through. If the agent made any, they went to its own servers or around belay.")
		return
	}
	n := s.outcomes
	fmt.Fprintf(w, "belay: model requests: %d. Calls: %d allowed, %d held (%d then approved), %d blocked. Texts: %d flagged, %d withheld, %d unjudged.\n",
		s.models, n[decision.Allow], n[decision.Hold], n[decision.Approved]+n[decision.Granted], n[decision.Block],
		n[decision.Flagged], n[decision.Withheld], n[decision.Unjudged])
	for _, r := range s.stops {
		what := r.Cause
		if r.Facts != nil {
			what = r.Facts.Name() + " " + strings.Join(r.Unbound, ", ")
		}
		fmt.Fprintf(w, "  %s %-8s %s: %s\n", r.ID, r.Outcome, r.Rule, visible.Line(strings.TrimSpace(what)))
	}
	if s.reviews.Calls > 0 {
		fmt.Fprintf(w, "belay: reviews: %s.\n", s.reviews)
	}
	fmt.Fprintln(w, "belay:", reviewing)
	if s.blind {
		fmt.Fprintln(w, blindWarning())
	}
	if s.observed {
		fmt.Fprintln(w, "belay: observe mode, so nothing was stopped.")
	}
	fmt.Fprintf(w, "belay: %s\nbelay: the log is %s; `belay explain ID` explains a decision.\n", screening, logPath)
}
