package task

import (
	"context"
	"slices"
	"strings"

	"belay/inspect/field"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// maxTyped is the longest result that is taken for what a user typed.
const maxTyped = 4 << 10

func isAsker(tool string) bool { return slices.Contains(loadMarks()["asker"], tool) }

// asksUser reports whether a call puts a question to the user, with a tool that the request defines.
// One that a server has answered over the network is no harness's, whatever its name.
func (tr *Tracker) asksUser(call *wire.Call, parts []wire.Part) bool {
	if call == nil || call.ID == "" || !isAsker(call.Name) {
		return false
	}
	_, served := tr.servedAskers.Load(call.Name)
	return !served && (tr.Untrusted == nil || !tr.Untrusted(call.Name)) &&
		slices.ContainsFunc(parts, func(p wire.Part) bool { return p.Role == wire.Definition && p.CallID == call.Name })
}

// splitTyped cuts the user's answer to a question. Harnesses repeat the question in it, and
// that stays the model's, as does each recipient that the question had.
func (tr *Tracker) splitTyped(ctx context.Context, result Passage, question *wire.Call) []Passage {
	l := tr.layout(result.Quick(), result.Text, wire.User)
	stretches := tr.reproduced(ctx, l, place{role: wire.User})
	// A response that passed through belay is a tool's, whatever its name.
	if slices.ContainsFunc(stretches, func(s stretch) bool { return s.role == wire.Quoted }) || len(l.quoted) > 0 {
		return []Passage{result}
	}
	echoed := func(start, end int) {
		stretches = append(stretches, stretch{Span: wire.Span{Start: start, End: end}, role: wire.Assistant})
	}
	named := map[string]bool{}
	for f := range field.All(question.Args) {
		if at := strings.Index(result.Text, f.Text); at >= 0 && strings.Contains(f.Text, " ") {
			echoed(at, at+len(f.Text))
		}
		for m := range recipient.Find(f.Text) {
			named[m.Value] = true
		}
	}
	for m := range recipient.Find(result.Text) {
		if named[m.Value] {
			echoed(m.Start, m.End)
		}
	}
	return cut(result.slice(0, len(result.Text), wire.User), merge(stretches))
}
