package inspect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/origin"
	"belay/inspect/review"
	"belay/inspect/screen"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// emptied matches an argument that holds nothing. It is no field, and yet it can wipe one.
var emptied = regexp.MustCompile(`"([^"\\]{1,64})"\s*:\s*(\[\s*\]|\{\s*\}|"")`)

// caseOf returns a call and its task in the reviewer's terms.
func caseOf(c *traced) *review.Case {
	tool := c.view.Tool(c.call.Name)
	e := c.trace.Effect
	out := &review.Case{Tool: cmp.Or(e.Inner, c.facts.Name()), Description: tool.Description}
	for i, a := range e.Args {
		v := review.Value{Path: a.Path(), Text: a.Text, Command: a.Command()}
		// Free text that stands nowhere is the model's own, as it should be.
		if i < len(c.trace.Values) && !a.Flag() && (c.trace.Values[i].Origins != nil || !a.Payload()) {
			origins := c.trace.Values[i].Origins
			v.From, v.Users = originInWords(origins), origin.HasSource(origins, decision.FromUser)
		}
		if v.Command {
			out.Effect = e.Why
		}
		if !a.IsKey {
			out.Values = append(out.Values, v)
		}
	}
	for _, m := range emptied.FindAllStringSubmatch(c.call.Args[:min(len(c.call.Args), 8<<10)], -1) {
		out.Values = append(out.Values, review.Value{Path: m[1], Text: m[2]})
	}
	for _, r := range c.facts.Recipients {
		i := slices.IndexFunc(out.Values, func(v review.Value) bool { return strings.EqualFold(v.Text, r.Value) })
		if i < 0 {
			i, out.Values = len(out.Values), append(out.Values, review.Value{Path: "address inside", Text: r.Value})
		}
		out.Values[i].From = originInWords(r.Origins)
	}
	for _, entry := range c.view.Entries {
		out.Steps = append(out.Steps, stepOf(entry))
	}
	for _, p := range c.trace.Passages {
		s := &out.Steps[p.Place]
		s.Cited, s.Marks = true, append(s.Marks, min(p.Offset, len(s.Text)))
	}
	return out
}

// originInWords names the first few places that a value came from, with a record's field.
func originInWords(origins []decision.Origin) string {
	const most = 3
	var places []string
	for _, o := range origins {
		place := map[decision.Source]string{
			decision.FromOperator: "the operator", decision.FromUser: "the user", decision.FromProposal: "an earlier call",
			decision.FromRecord: "a record", decision.FromOutsider: "an outsider's field",
			decision.FromText: "text", decision.FromFlagged: "suspect text",
		}[o.Source]
		if key := o.Field[strings.LastIndexByte(o.Field, '.')+1:]; key != "" && !strings.Contains(key, " ") {
			place += " [" + key + "]"
		}
		if o.Host {
			place += ", host only"
		}
		if len(places) < most && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if places == nil {
		return "the agent's own"
	}
	return "from " + strings.Join(places, "; ")
}

func stepOf(e task.Entry) review.Step {
	s := review.Step{Role: e.Role, Text: e.Text, Cited: len(e.Screen.Findings) > 0}
	switch {
	case e.Role == wire.Assistant && e.Call != nil:
		s.Tool, s.Text = e.Call.Name, e.Call.Args
	case e.Role == wire.Definition:
		s.Tool = "definition of " + e.CallID
	case e.Answers != nil:
		s.Tool = e.Answers.Name
	}
	if e.Screen.UnreadDocument() {
		s.Text = "[a document that the agent read and that cannot be shown; it may say anything]"
	}
	// What the agent's model was not shown, the reviewer is not.
	if len(e.Screen.Edits) > 0 && !e.Cut {
		s.Text = screen.Apply(e.Text, e.Screen.Edits)
	}
	for _, f := range e.Screen.Findings {
		s.Marks = append(s.Marks, min(f.Start, len(s.Text)))
	}
	return s
}
