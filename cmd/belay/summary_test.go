package main

import (
	"strings"
	"testing"

	"belay/inspect/decision"
)

func TestUnseenCallsAreSaidOnceAndInTheSummary(t *testing.T) {
	var stderr, end strings.Builder
	s, warn := new(summary), warnBlind(&stderr)
	for _, rule := range []string{"model", decision.RuleCallsUnseen, decision.RuleCallsUnseen} {
		r := decision.Record{Decision: decision.Decision{Rule: rule}}
		s.add(r)
		warn(r)
	}
	if s.print(&end, "", "", ""); stderr.String() != blindWarning()+"\n" || !strings.Contains(end.String(), blindWarning()) {
		t.Errorf("stderr has %q, and the summary %q", &stderr, &end)
	}
}
