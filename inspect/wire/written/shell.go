package written

import (
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const fence, bashTag = "```", "<execute_bash>"

// fenced returns where the code stands in each fence whose language is wanted. Frameworks
// search for the opening line, whatever it stands in, and take all up to the next fence.
func fenced(text string, wanted func(language string) bool) (bodies []wire.Span) {
	for at := 0; len(bodies) <= maxCalls; {
		n := strings.Index(text[at:], fence)
		if n < 0 {
			break
		}
		at += n
		rest := strings.TrimLeft(text[at:], "` \t")
		code := strings.TrimLeftFunc(rest, inName)
		if at = len(text) - len(code); !wanted(strings.ToLower(rest[:len(rest)-len(code)])) {
			continue
		}
		body, _, _ := strings.Cut(code, "\n"+fence)
		bodies = append(bodies, wire.Span{Start: at, End: at + len(body)})
		at += len(body)
	}
	return bodies
}

// shellSteps returns each block of commands as a call of the tool "bash".
func (c *Convention) shellSteps(text string) (steps []wire.Step) {
	bodies := fenced(text, func(language string) bool {
		return strings.Contains(language, "bash") || slices.Contains([]string{"sh", "shell", "zsh", "console"}, language)
	})
	for whole, body := range blocks(text, bashTag, "</execute_bash>") {
		bodies = append(bodies, wire.Span{Start: whole.Start + len(bashTag), End: whole.Start + len(bashTag) + len(body)})
	}
	slices.SortFunc(bodies, func(a, b wire.Span) int { return a.Start - b.Start })
	// A shell has no way to end the turn.
	const form = "\necho SHELL >&2; false"
	for _, body := range bodies {
		call := wire.WrittenCall("bash", jsondoc.Format(`{"command":%s}`, strings.TrimSpace(text[body.Start:body.End])))
		if last := len(steps) - 1; last >= 0 && body.Start < steps[last].End {
			steps[last].End, steps[last].Calls = max(steps[last].End, body.End), append(steps[last].Calls, call)
			continue
		}
		steps = append(steps, wire.Step{Span: body, Calls: []wire.Call{call}, Refuse: c.refusal(form, form)})
	}
	return steps
}
