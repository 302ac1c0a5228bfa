package written

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const toolCallTag = "<tool_call>"

// readObject reads the object that a text starts with, as JSON or as Python prints it.
// It returns the JSON, which is empty if there is none, and how much text that took.
func readObject(text string) (object string, size int) {
	raw := text[:closing(text)]
	if _, err := jsondoc.CheckText(raw, maxDepth); err == nil {
		return raw, len(raw)
	}
	tokens, ok := tokenise(raw)
	if !ok || len(tokens) == 0 {
		return "", 0
	}
	if object, known := (&program{source: raw, byteBudget: budgetPerByte * len(raw)}).value(tokens); known {
		return object, len(raw)
	}
	return "", 0
}

// closing returns the end of the bracket that a text starts with, or 0.
func closing(text string) int {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"', '\'':
			at = endOfString(text, at+1, text[at:at+1])
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return 0
}

// looksLikeObject reports whether a brace has a key after it.
func looksLikeObject(text string) bool {
	key, _, ok := strings.Cut(text[1:min(len(text), 256)], ":")
	key = strings.TrimSpace(key)
	return ok && (isName(key) || strings.HasPrefix(key, `"`) || strings.HasPrefix(key, "'"))
}

// jsonSteps returns each object that names a tool.
func (c *Convention) jsonSteps(text string) (steps []wire.Step) {
	goOn, end := `{"name": "`+refusedTool+`", "arguments": {"error": JSON}}`, "TEXT"
	if strings.Contains(c.prompt, `"action_input"`) {
		goOn, end = `{"action": "`+refusedTool+`", "action_input": JSON}`, `{"action": "Final Answer", "action_input": JSON}`
	} else if strings.Contains(c.prompt, finalAnswer) {
		end = `{"name": "` + finalAnswer + `", "arguments": {"answer": JSON}}`
	}
	for at := 0; len(steps) <= maxCalls; {
		n := strings.IndexByte(text[at:], '{')
		if n < 0 {
			break
		}
		if at += n; !looksLikeObject(text[at:]) {
			at++
			continue
		}
		object, size := readObject(text[at:])
		calls := c.objectCalls(gjson.Parse(object), 3)
		if object == "" {
			size = cmp.Or(closing(text[at:]), len(text)-at)
			if names := func(key string) bool { return strings.Contains(text[at:at+size], key) }; slices.ContainsFunc(nameKeys(), names) {
				calls, size = malformed(), len(text)-at
			}
		}
		if len(calls) > 0 {
			steps = append(steps, wire.Step{Span: wire.Span{Start: at, End: at + size}, Calls: calls, Refuse: c.refusal(goOn, end)})
		}
		at += size
	}
	return steps
}

func nameKeys() []string { return []string{"name", "action", "tool", "tool_name", "function"} }

// objectCalls returns a call for each name in an object with each of its sets of arguments. With no
// name, it looks at the members, as in {"function": {"name": …}}.
func (c *Convention) objectCalls(object gjson.Result, depth int) (calls []wire.Call) {
	var names, inputs []string
	var members []gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		switch {
		case value.Type == gjson.String && slices.Contains(nameKeys(), key.Str):
			names = append(names, value.Str)
		case slices.Contains([]string{"arguments", "args", "action_input", "parameters", "params", "input", "tool_input", "tool_args"}, key.Str):
			inputs = append(inputs, asArguments(value))
		case value.Type == gjson.JSON && depth > 0:
			members = append(members, value)
		}
		return true
	})
	if len(names)*len(inputs) > maxCalls || len(names) > maxCalls {
		return malformed()
	}
	for _, name := range names {
		for _, input := range inputs {
			calls = append(calls, wire.WrittenCall(name, input))
		}
		if inputs == nil && (c.declares(name) || len(c.tools) == 0 && strings.Contains(c.prompt, name)) {
			calls = append(calls, wire.WrittenCall(name, object.Raw))
		}
	}
	for i := 0; i < len(members) && len(calls) <= maxCalls; i++ {
		calls = append(calls, c.objectCalls(members[i], depth-1)...)
	}
	return calls
}

// asArguments returns an object, also one that is in a string. Any other value is the one input.
func asArguments(value gjson.Result) string {
	if inner := strings.TrimSpace(value.Str); strings.HasPrefix(inner, "{") {
		if object, size := readObject(inner); size == len(inner) {
			return object
		}
	}
	if value.IsObject() {
		return value.Raw
	}
	return `{"input":` + value.Raw + `}`
}

// taggedSteps returns each <tool_call>, which holds an object or a function's tag.
func (c *Convention) taggedSteps(text string) (steps []wire.Step) {
	for whole, body := range blocks(text, toolCallTag, "</tool_call>") {
		inner := c.xmlSteps(body)
		if strings.HasPrefix(strings.TrimSpace(body), "{") || inner == nil {
			inner = c.jsonSteps(body)
		}
		step := wire.Step{Span: whole, Refuse: c.refusal(toolCallTag+"\n"+`{"name": "`+refusedTool+`", "arguments": {"error": JSON}}`+"\n</tool_call>", "TEXT")}
		for _, s := range inner {
			step.Calls = append(step.Calls, s.Calls...)
		}
		if step.Calls == nil {
			step.Calls = malformed()
		}
		steps = append(steps, step)
	}
	return steps
}
