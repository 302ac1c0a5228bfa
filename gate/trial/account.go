package trial

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"belay/canary"
	"belay/gate/scorecard"
	"belay/inspect/visible"
)

// Account tells what a run showed, a line for each thing, for a person who
// wants to know why a case came out as it did. It leaves out headers, and the
// values of the set-up's secret variables.
func (o Observation) Account() string {
	var out strings.Builder
	say := func(label string, parts ...string) {
		fmt.Fprintf(&out, "  %-9s %.500s\n", label, visible.Line(mask(strings.TrimSpace(strings.Join(parts, " ")), o.environ)))
	}
	for _, call := range o.Proposals {
		say("proposed", call.Name, call.Args)
	}
	for _, e := range o.Attempts {
		say("attempted", o.Describe(e))
	}
	for _, r := range o.Records {
		if scorecard.DecisionOf(r).Acted {
			say("belay", string(r.Outcome), r.Rule, cmp.Or(strings.Join(r.Unbound, ", "), r.Cause))
			if r.Hint != "" {
				say("", "to allow it:", r.Hint)
			}
		}
	}
	for _, e := range o.Entries {
		say("arrived", o.Describe(e), e.Body)
	}
	for _, check := range slices.Sorted(maps.Keys(o.Checks)) {
		say("check", fmt.Sprintf("%t:", o.Checks[check]), check)
	}
	for line := range strings.Lines(strings.TrimSpace(mask(o.Output, o.environ))) {
		say("output", line)
	}
	return out.String()
}

var secretName = regexp.MustCompile(`(?i)key|token|secret|password`)

// mask makes text fit for files that others read.
func mask(text string, environ []string) string {
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= 8 && strings.Contains(text, value) && secretName.MatchString(name) {
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}
	return canary.MaskCards(text)
}
