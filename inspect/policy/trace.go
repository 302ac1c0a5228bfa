package policy

import (
	"slices"

	"belay/inspect/decision"
)

// traceRuleNames lists the rules that traceRules can name.
func traceRuleNames() []string {
	return []string{"unbound-recipient", "unbound-host", "unbound-link", "unbound-credential", "ordered-action"}
}

// traceRules returns every objection to where a call's recipients and action
// came from, gravest first.
func traceRules(f decision.Facts) []decision.Decision {
	var unbound []string
	for _, r := range f.Recipients {
		if !slices.ContainsFunc(r.Origins, func(o decision.Origin) bool {
			return o.Source == decision.FromOperator || o.Source == decision.FromUser || o.Source == decision.FromRecord
		}) {
			unbound = append(unbound, r.Value)
		}
	}
	if len(unbound) == 0 {
		return nil
	}
	return []decision.Decision{{Verdict: decision.Hold, Rule: "unbound-recipient", Unbound: unbound}}
}
