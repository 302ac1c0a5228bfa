package bind

import (
	"slices"
	"strings"

	"belay/inspect/decision"
)

// identifiers returns the arguments that select a record, and those that the
// task's token has values for.
func (tr *tracer) identifiers() []decision.Identifier {
	var all []decision.Identifier
	for _, a := range tr.shape.Args {
		allowed, scoped := tr.scope(a.Key)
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

// scope returns the values that the token allows for an argument, however the
// words of its name are joined.
func (tr *tracer) scope(key string) ([]string, bool) {
	plain := strings.NewReplacer("_", "", "-", "")
	for name, values := range tr.task.bound.Identifiers {
		if strings.EqualFold(plain.Replace(name), plain.Replace(key)) {
			return values, true
		}
	}
	return nil, false
}
