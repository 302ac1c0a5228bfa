package wire

import (
	"encoding/json"
	"maps"

	"belay/inspect/wire/jsondoc"
)

// A count is a member that says what a reply used: a number, or an object of them.
type count struct {
	key  string
	node *jsondoc.Node
}

// Usage marks the members of an object that count what the reply has used so far.
func (e *Event) Usage(object *jsondoc.Node, keys ...string) {
	for _, key := range keys {
		if n := object.Get(key); n != nil {
			e.usages = append(e.usages, count{key, n})
		}
	}
}

// A usage has the first and the latest statement of each count. A stream may
// give the input's only at its start.
type usage map[string][2]*jsondoc.Node

func (u usage) note(e *Event) {
	for _, c := range e.usages {
		if first := u[c.key][0]; first != nil {
			u[c.key] = [2]*jsondoc.Node{first, c.node}
		} else {
			u[c.key] = [2]*jsondoc.Node{c.node, c.node}
		}
	}
}

// addedTo returns what has been spent once this reply is counted too.
func (u usage) addedTo(spent map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, spent)
	for key, stated := range u {
		all[key] = u.sum(count{key, stated[1]}, spent)
	}
	return all
}

// total returns the JSON of a count, with what earlier replies spent.
func (u usage) total(c count, spent map[string]any) string {
	data, _ := json.Marshal(u.sum(c, spent)) // it was decoded from JSON
	return string(data)
}

func (u usage) sum(c count, spent map[string]any) any {
	var first, latest any
	_, _ = json.Unmarshal([]byte(u[c.key][0].Raw()), &first), json.Unmarshal([]byte(c.node.Raw()), &latest) // both were checked
	own := combine(first, latest, func(_, latest float64) float64 { return latest })
	return combine(spent[c.key], own, func(a, b float64) float64 { return a + b })
}

// combine merges two JSON values. Where they are not both numbers or both objects, b wins.
func combine(a, b any, numbers func(a, b float64) float64) any {
	switch b := b.(type) {
	case nil:
		return a
	case float64:
		old, _ := a.(float64)
		return numbers(old, b)
	case map[string]any:
		old, _ := a.(map[string]any)
		for key, value := range old {
			b[key] = combine(value, b[key], numbers)
		}
	}
	return b
}
