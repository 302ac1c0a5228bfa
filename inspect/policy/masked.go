package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/inspect/decision"
)

// cutsToken finds a wildcard in the middle of a word of a path.
var cutsToken = regexp.MustCompile(`[\w-]\*|\*[\w-]|[\w-]\{|\}[\w-]`)

// refuseMasked stops a value that was copied from a log. It would match the log
// in a replay, and never the real call.
func refuseMasked(entry string) error {
	if decision.HasMaskedToken(entry) {
		return fmt.Errorf("%q has a token as the log masks it, which no call holds: give the real one", entry)
	}
	return nil
}

// ReadsMasked reports whether the policy could turn on a part of a logged call
// that the log masked: the inside of a token in a path, or of a card number.
func (p *Policy) ReadsMasked(f decision.Facts) bool {
	reads := func(value string) bool {
		if !decision.IsMasked(value) {
			return false
		}
		if !strings.Contains(value, "/") {
			return p.recipients.exact[value] || p.anyCondition(func(c *condition) bool { return c.recipients.exact[value] })
		}
		return p.anyCondition(func(c *condition) bool { return c.cutsTokens })
	}
	return f.Request != nil && reads(f.Request.Path) ||
		slices.ContainsFunc(f.Recipients, func(r decision.Recipient) bool { return reads(r.Value) })
}

func (p *Policy) anyCondition(test func(*condition) bool) bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool { return test(&r.when) || r.unless != nil && test(r.unless) })
}
