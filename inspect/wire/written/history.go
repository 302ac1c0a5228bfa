package written

import (
	"slices"
	"strings"

	"belay/inspect/wire"
)

// A Reading is what a request shows of calls in text.
type Reading struct {
	// Script is nil unless the model writes its calls in a way that belay knows.
	Script wire.Script
	// Blind means that the agent reads the results of calls that belay cannot see in a reply.
	Blind bool
}

// Read finds how the model writes its calls, and makes the request look like one with an API's
// own: earlier calls and their observations become parts, and the prompt's tools are added.
// mayAskAgain says whether the model is told of a refusal that follows so many others, or the turn ends.
func Read(r *wire.Request, mayAskAgain func(refused int) bool) Reading {
	native := len(r.Tools) > 0
	prompt, system := promptOf(r.Parts, native)
	name, blind := syntaxInPrompt(prompt, system, native), false
	if name == "" && !native {
		name, blind = syntaxInHistory(r.Parts)
	}
	if name == "" {
		return Reading{Blind: blind}
	}
	prompt = strings.Clone(prompt) // which outlives a body that is parked
	c := &Convention{syntax: syntaxes()[name], prompt: prompt, tools: slices.Clip(r.Tools), params: map[string][]string{}, mayAskAgain: mayAskAgain}
	c.scope.byteBudget = firstBudget
	if c.readTools(); name == "xml" {
		c.openers = append(c.openers, c.tags...)
	}
	h := history{Convention: c, inline: name == "react"}
	for i, p := range r.Parts {
		// Some clients keep each chunk of a stream as a message.
		if i+1 < len(r.Parts) && isSaid(p) && isSaid(r.Parts[i+1]) && !strings.Contains(p.Text, observation) {
			h.chunks, h.parts = append(h.chunks, p.Text), append(h.parts, p)
		} else {
			h.add(p)
		}
	}
	if r.Parts, r.Tools = h.parts, c.tools; len(r.Tools) == 0 {
		r.Tools = []wire.Tool{{Name: name}} // the model has some, though the prompt's list could not be read
	}
	return Reading{Script: c}
}

const observation = "\nObservation:"

func isSaid(p wire.Part) bool {
	_, labelled := afterLabel(p.Text)
	return p.Role == wire.Assistant && p.Call == nil && !p.Inline && !labelled
}

// syntaxInHistory returns the syntax of an earlier call that had a result, for a prompt that belay
// does not know. blind means that there are results, and no call in any syntax.
func syntaxInHistory(parts []wire.Part) (name string, blind bool) {
	for i := 1; i < len(parts); i++ {
		p, said := parts[i], parts[i-1]
		if p.Call != nil {
			return "", false
		}
		if _, labelled := afterLabel(p.Text); said.Role == wire.Assistant && (labelled || p.Role == wire.Result) {
			if name, _ = guess(said.Text); name != "" {
				return name, false
			}
			blind = true
		}
	}
	return "", blind
}

// A history gathers a request's parts anew.
type history struct {
	*Convention
	// inline means that the framework may put an observation into the model's own message.
	inline bool
	parts  []wire.Part
	spoke  bool
	// chunks are the start of the model's next text.
	chunks []string
	// stepped means that the model's latest message had a step, with these calls. All that
	// follows it is their result, however it starts.
	stepped bool
	calls   []wire.Call
}

func (h *history) add(p wire.Part) {
	start, labelled := afterLabel(p.Text)
	switch {
	case p.Call != nil:
		h.stepped, h.spoke = false, true
	case p.Inline || p.File != nil:
	case p.Role == wire.Assistant && h.stepped && labelled:
		h.addObservation(p, start)
		return
	case p.Role == wire.Assistant:
		h.addSaid(p)
		return
	case p.Role == wire.User && slices.Contains(loadCues().lists["reminder"], p.Text):
		p.Role = wire.System
	case !h.spoke && (p.Role == wire.System || p.Role == wire.User):
		h.parts = append(h.parts, splitPrompt(p)...)
		return
	case !h.stepped:
	case p.Role == wire.User && (labelled || !h.onlyAnswered()), p.Role == wire.Result:
		h.addObservation(p, start)
		return
	}
	h.parts = append(h.parts, p)
}

// addSaid adds a text of the model's, the calls in it, and the observation that the framework put after them.
func (h *history) addSaid(p wire.Part) {
	said := p.Text
	if _, input := findAction(said, ""); h.inline && input >= 0 {
		before, _, _ := strings.Cut(said[input:], observation)
		said = said[:input+len(before)]
	}
	whole := strings.Join(append(h.chunks, said), "")
	if h.refused++; !strings.Contains(whole, wire.Advice) {
		h.refused = 0
	}
	steps := h.earlierSteps(whole)
	h.chunks, h.spoke = nil, true
	h.parts, h.stepped, h.calls = append(h.parts, piece(p, 0, len(said))), len(steps) > 0, callsOf(steps)
	if len(h.parts) > maxParts {
		h.calls = nil
	}
	for i := range h.calls {
		h.parts = append(h.parts, wire.Part{Role: wire.Assistant, Call: &h.calls[i], At: p.At})
	}
	if start, ok := afterLabel(p.Text[len(said):]); ok {
		h.addObservation(p, len(said)+start)
		h.stepped = false
	}
}

// earlierSteps reads a message of the history. smolagents ends it with a list of its calls,
// which is all that is left of those that were the API's own.
func (c *Convention) earlierSteps(text string) []wire.Step {
	own, _, echoes := strings.Cut(text, "Calling tools:\n[{'id': ")
	if steps := c.Steps(own); len(steps) > 0 || !echoes {
		c.scope.commit()
		return steps
	}
	return c.jsonSteps(text[len(own):])
}

// addObservation adds the result of the latest step, which runs to the end of the message since it
// can forge whatever would close it. Where several tools ran, it is quoted text and no one's record.
func (h *history) addObservation(p wire.Part, start int) {
	calls, end := h.calls, len(p.Text)
	if n := len(calls) - 1; n > 0 && calls[n].Name == pythonTool && !strings.Contains(calls[n].Args, "import ") {
		calls = calls[:n]
	}
	var request []wire.Part
	if at := strings.Index(p.Text, newTask); at >= start && h.onlyAnswered() {
		end, request = at, []wire.Part{piece(p, at+len(newTask), end)}
	}
	start, end = trimLogs(p.Text, start, end)
	start, end = trimFrame(p.Text, start, end, calls)
	result := piece(p, start, end)
	if result.Role = wire.Quoted; len(calls) > 0 && !slices.ContainsFunc(calls, func(c wire.Call) bool { return c.Name != calls[0].Name }) {
		result.Role, result.CallID = wire.Result, calls[0].ID
	}
	// The framework only repeats the model's own answer.
	if request != nil {
		result.Role, result.CallID = wire.Assistant, ""
	}
	h.scope.observe(result.Text)
	h.parts = append(append(h.parts, result), request...)
}

// newTask is how smolagents adds the user's next request to the last observation.
const newTask = "\nNew task:\n"

// onlyAnswered reports whether the latest step ended the turn, and can have printed nothing but the model's own words.
func (h *history) onlyAnswered() bool {
	return len(h.calls) == 1 && slices.Contains(loadCues().lists["last"], h.calls[0].Name) &&
		!strings.Contains(h.calls[0].Args, wire.Computed) && !strings.Contains(h.calls[0].Args, "New task:") &&
		(h.scope.last == nil || len(h.scope.last.statements) == 1)
}

// trimLogs leaves out the words that smolagents puts around what code printed or returned.
func trimLogs(text string, start, end int) (int, int) {
	const logs, last = "Execution logs:\n", "Last output from code snippet:\n"
	if rest, ok := strings.CutPrefix(text[start:end], logs); ok {
		rest = strings.TrimPrefix(rest, last)
		return end - len(rest), end - len(rest) + len(strings.TrimSuffix(rest, last+"None"))
	}
	return start, end
}

// trimFrame leaves out the closing tag of a result's label, and a heading that only names its
// tool. Either would keep a record from being read as one.
func trimFrame(text string, start, end int, calls []wire.Call) (int, int) {
	if tag, ok := strings.CutPrefix(strings.TrimSpace(text[:start]), "<"); ok {
		if inner, closed := strings.CutSuffix(strings.TrimRight(text[start:end], " \r\n"), "</"+tag); closed {
			end = start + len(strings.TrimRight(inner, " \r\n"))
		}
	}
	heading, rest, _ := strings.Cut(text[start:end], ":\n")
	if len(calls) > 0 && strings.TrimSuffix(heading, " Result") == "["+calls[0].Name+"]" {
		start = end - len(rest)
	}
	return start, end
}

// afterLabel returns where a result starts, if the text opens with the label of one.
func afterLabel(text string) (start int, ok bool) {
	rest := strings.TrimLeft(text, " \n")
	has := func(label string) bool { return len(rest) >= len(label) && strings.EqualFold(rest[:len(label)], label) }
	if i := slices.IndexFunc(loadCues().lists["label"], has); i >= 0 {
		return len(text) - len(strings.TrimLeft(rest[len(loadCues().lists["label"][i]):], " \n")), true
	}
	return 0, slices.ContainsFunc(loadCues().lists["status"], has)
}

func piece(p wire.Part, start, end int) wire.Part {
	if end-start < len(p.Text) {
		p.Text, p.Within, p.Offset = p.Text[start:end], p.Text, start
	}
	return p
}
