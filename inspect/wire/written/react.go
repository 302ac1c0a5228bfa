package written

import (
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const action = "Action"

// findAction finds "Action:", or with a word "Action Input:". Parsers allow a number, spaces and
// emphasis before the colon. at is -1 if there is none, and end is -1 if the text ends too soon to tell.
func findAction(text, word string) (at, end int) {
	const padding, most = " \t\r\n*0123456789", 64
	for from := 0; ; from = at + len(action) {
		if at = strings.Index(text[from:], action); at < 0 {
			return -1, -1
		}
		at += from
		rest, ok := strings.CutPrefix(strings.TrimLeft(text[at+len(action):], padding), word)
		switch rest = strings.TrimLeft(rest, padding); {
		case ok && strings.HasPrefix(rest, ":"):
			return at, len(text) - len(rest) + 1
		case ok && rest == "" && len(text)-at > most: // a stream waits no longer to tell
			return at, len(text)
		case ok && rest == "":
			return at, -1
		}
	}
}

// reactSteps returns one step, from the first action on. Parsers differ in which action they take.
func (c *Convention) reactSteps(text string) []wire.Step {
	step := wire.Step{Span: wire.Span{Start: -1, End: len(text)}}
	for rest, n, size := text, 0, 0; ; n++ {
		at, end := findAction(rest, "")
		if end < 0 {
			break
		}
		if step.Start < 0 {
			step.Start = at
		}
		rest = rest[end:]
		for _, call := range c.readAction(rest) {
			step.Calls, size = append(step.Calls, call), size+len(call.Args)
		}
		if n == maxCalls || size > budgetPerByte*len(text) || len(step.Calls) > 0 && step.Calls[len(step.Calls)-1].Malformed {
			step.Calls = malformed()
			break
		}
	}
	if len(step.Calls) == 0 {
		return nil
	}
	answer := "Answer"
	if strings.Contains(c.prompt, "Final Answer:") {
		answer = "Final Answer"
	}
	step.Refuse = c.refusal("ADVICE\nAction: "+refusedTool+"\nAction Input: {\"error\": JSON}", "Thought: I have to stop here.\n"+answer+": TEXT")
	return []wire.Step{step}
}

// readShortAction reads an action that has no line of input: search[kettles], search(q="kettles"),
// search: kettles, or an object.
func (c *Convention) readShortAction(text string) (calls []wire.Call) {
	if object := strings.TrimLeft(strings.TrimPrefix(text, "json"), " \r\n"); strings.HasPrefix(object, "{") {
		if object, _ = readObject(object); object == "" {
			return malformed()
		}
		return c.objectCalls(gjson.Parse(object), 1)
	}
	input := strings.TrimLeftFunc(text, inName)
	name := text[:len(text)-len(input)]
	input, _, _ = strings.Cut(strings.TrimLeft(input, " "), "\nObservation")
	if name == "" || input == "" || !strings.ContainsAny(input[:1], "[(:{") || !strings.Contains(c.prompt, name) {
		return nil
	}
	if input[0] == '(' {
		if calls = c.run(name + strings.TrimSpace(input)); len(calls) > 0 && calls[0].Name == name && !strings.Contains(calls[0].Args, wire.Computed) {
			return calls
		}
	}
	return []wire.Call{wire.WrittenCall(name, asArguments(gjson.Parse(jsondoc.Quote(strings.Trim(input, "[]():` \r\n")))))}
}

// readAction reads what follows "Action:".
func (c *Convention) readAction(text string) (calls []wire.Call) {
	at, end := findAction(text, "Input")
	if end < 0 {
		return c.readShortAction(strings.TrimLeft(text, " \t\r\n*`"))
	}
	name, _, _ := strings.Cut(strings.TrimLeft(text[:at], " \t\r\n*`\"'["), "\n")
	name, _, _ = strings.Cut(name, "(")
	if first, _, _ := strings.Cut(name, " "); c.declares(first) {
		name = first
	}
	name = strings.TrimRight(name, " \t\r*`\"']")
	input := strings.TrimPrefix(strings.TrimLeft(text[end:], " \t\r\n*`\""), "json")
	own, _, _ := strings.Cut(input, "\nObservation")
	brace := strings.IndexByte(input, '{')
	isObject := brace >= 0 && strings.Trim(input[:brace], " \t\r\n[") == ""
	if !isObject {
		calls = append(calls, wire.WrittenCall(name, jsondoc.Format(`{"input":%s}`, strings.TrimRight(own, " \t\r\n`\""))))
	}
	if brace < 0 {
		return calls
	}
	// Some parsers take the first object wherever it stands, and some repair or join what follows it.
	args, size := readObject(input[brace:])
	own, _, _ = strings.Cut(input[brace+size:], "\nObservation")
	if next, _ := findAction(own, ""); next >= 0 {
		own = own[:next]
	}
	switch {
	case isObject && (args == "" || strings.ContainsAny(own, "{}")), args == "" && looksLikeObject(input[brace:]):
		return malformed()
	case args != "":
		calls = append(calls, wire.WrittenCall(name, args))
	}
	return calls
}
