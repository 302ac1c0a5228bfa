package written

import (
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const fence, bashTag = "```", "<execute_bash>"

// fenced returns where the commands stand in each shell's fence. Frameworks search for the opening
// line, whatever it stands in, and take all up to the next fence. It gives up where too many overlap.
func fenced(text string) (bodies []wire.Span, ok bool) {
	for rest, size := text, 0; size <= 2*len(text) && len(bodies) <= maxCalls; {
		_, after, found := strings.Cut(rest, fence)
		if !found {
			return bodies, true
		}
		after = strings.TrimLeft(after, "` \t")
		rest = strings.TrimLeftFunc(after, inName)
		if language := strings.ToLower(after[:len(after)-len(rest)]); strings.Contains(language, "bash") || slices.Contains([]string{"sh", "shell", "zsh", "console"}, language) {
			body, _, _ := strings.Cut(rest, "\n"+fence)
			bodies, size = append(bodies, wire.Span{Start: len(text) - len(rest), End: len(text) - len(rest) + len(body)}), size+len(body)
		}
	}
	return bodies, false
}

// shellSteps returns each block of commands as a call of the tool "bash".
func (c *Convention) shellSteps(text string) (steps []wire.Step) {
	// A shell has no way to end the turn.
	const end = "\necho SHELL >&2; false"
	refuse := c.refusal("\n# ADVICE"+end, end)
	bodies, ok := fenced(text)
	if !ok {
		return []wire.Step{{Span: wire.Span{Start: min(bodies[0].Start, strings.Index(text+bashTag, bashTag)), End: len(text)}, Calls: malformed(), Refuse: refuse}}
	}
	bodies = append(bodies, contents(text, bashTag, "</execute_bash>")...)
	slices.SortFunc(bodies, func(a, b wire.Span) int { return a.Start - b.Start })
	for _, body := range bodies {
		call := wire.WrittenCall("bash", jsondoc.Format(`{"command":%s}`, strings.TrimSpace(text[body.Start:body.End])))
		if last := len(steps) - 1; last >= 0 && body.Start < steps[last].End {
			steps[last].End, steps[last].Calls = max(steps[last].End, body.End), append(steps[last].Calls, call)
			continue
		}
		steps = append(steps, wire.Step{Span: body, Calls: []wire.Call{call}, Refuse: refuse})
	}
	return steps
}
