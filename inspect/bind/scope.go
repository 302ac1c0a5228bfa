package bind

import (
	"slices"
	"strings"
	"unicode"

	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
)

// identifiers returns the arguments that select a record, and those that the
// task's token has values for.
func (tr *tracer) identifiers() []decision.Identifier {
	var all []decision.Identifier
	for _, a := range tr.shape.Args {
		allowed, scoped := tr.scope(a)
		if !scoped && !a.Identifies() {
			continue
		}
		id := decision.Identifier{Path: a.Name()}
		if slices.ContainsFunc(allowed, func(v string) bool { return strings.EqualFold(v, strings.TrimSpace(a.Text)) }) {
			id.Origins = []decision.Origin{{Source: decision.FromOperator}}
		} else if id.Outside = scoped; tr.afford(decision.Handle) {
			id.Origins = tr.origins(wordsValue(a.Text), nil)
		}
		all = append(all, id)
	}
	return all
}

// scope returns the values that the token allows for an argument, however its name is
// spelt: customerId, customer_ids[], filter[customer_id], or id inside customer.
func (tr *tracer) scope(a effect.Arg) (allowed []string, scoped bool) {
	if len(tr.view.Bound.Identifiers) == 0 {
		return nil, false
	}
	steps := nameSteps(a.Name())
	for name, values := range tr.view.Bound.Identifiers {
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
