package policy

import (
	"fmt"
	"slices"

	"belay/inspect/decision"
)

func (r *rule) readApprovers(text string) error {
	if text != "1" && text != "2" {
		return fmt.Errorf("approvers is %q; it must be 1 or 2", text)
	}
	r.twoApprovers = text == "2"
	return nil
}

// TwoApprovers reports whether a rule that holds the call asks for two people.
func (p *Policy) TwoApprovers(d decision.Decision, f decision.Facts) bool {
	f = p.interpret(f)
	return slices.ContainsFunc(p.rules, func(r rule) bool {
		return r.twoApprovers && p.matches(&r, &f, partly) && slices.ContainsFunc(d.Rules(), func(name string) bool { return name == r.name || r.targets(name) })
	})
}
