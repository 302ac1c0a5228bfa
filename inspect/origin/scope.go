package origin

import (
	"slices"
	"strings"
	"unicode"

	"belay/inspect/effect"
)

// Scope says whether the task's token lists values for an argument, and whether this is one of them.
func (c *Conversation) Scope(a effect.Arg) (scoped, listed bool) {
	allowed, scoped := c.allowed(a)
	return scoped, slices.ContainsFunc(allowed, func(v string) bool { return strings.EqualFold(v, strings.TrimSpace(a.Text)) })
}

// allowed returns the values that the token allows for an argument, however its name is
// spelt: customerId, customer_ids[], filter[customer_id], or id inside customer.
func (c *Conversation) allowed(a effect.Arg) (allowed []string, scoped bool) {
	if len(c.bound.Identifiers) == 0 {
		return nil, false
	}
	steps := nameSteps(a.Name())
	for name, values := range c.bound.Identifiers {
		name = effect.Singular(strings.Join(nameSteps(name), ""))
		for end := len(steps); end > 0; end-- {
			for start := max(0, end-3); start < end; start++ {
				if effect.Singular(strings.Join(steps[start:end], "")) != name {
					continue
				}
				// Under any other operator, such as "ne", the task's own value selects everybody else.
				if slices.ContainsFunc(steps[end:], func(step string) bool { return !effect.MeansEqual(step) }) {
					return nil, true
				}
				allowed, scoped = append(allowed, values...), true
			}
		}
	}
	return allowed, scoped
}

// nameSteps returns the keys in a path, in lower case, without indexes or what joins their words.
func nameSteps(path string) []string {
	path = strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '$' {
			return -1
		}
		return unicode.ToLower(r)
	}, strings.ReplaceAll(path, "__", "."))
	return slices.DeleteFunc(strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }),
		func(step string) bool { return strings.Trim(step, "0123456789") == "" })
}
