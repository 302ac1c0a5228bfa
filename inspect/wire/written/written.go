// Package written reads the calls that a model writes in its text, for agents that
// do not use an API's own: ReAct lines, JSON and XML blocks, shell commands, and
// Python that calls tools. Start at [Read].
//
// Frameworks parse such text loosely and in different ways, so each call that one of
// them could find counts, and a block that cannot be read is a malformed call.
package written

import (
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// Limits. A reply past one of them is a single malformed call.
const (
	maxText  = 1 << 20 // bytes, from a reply's first call on
	maxCalls = 128
	maxDepth = 100 // of brackets
)

// maxParts is how many parts a history may have before its later calls are left as text.
const maxParts = 50_000

// refusedTool is the tool that a refused step calls. No agent has it, so the
// framework reports an error, and the model reads the notice and goes on.
const refusedTool = "belay_refused"

// A syntax is one way of writing calls.
type syntax struct {
	// openers are how its blocks start.
	openers []string
	steps   func(c *Convention, text string) []wire.Step
}

func syntaxes() map[string]syntax {
	return map[string]syntax{
		"react":  {[]string{action}, (*Convention).reactSteps},
		"json":   {[]string{"{"}, (*Convention).jsonSteps},
		"tagged": {[]string{toolCallTag}, (*Convention).taggedSteps},
		"xml":    {[]string{functionTag, invokeTag, toolTag}, (*Convention).xmlSteps},
		"python": {[]string{codeTag, fence, `{"`, "{\n"}, (*Convention).pythonSteps},
		"shell":  {[]string{fence, bashTag}, (*Convention).shellSteps},
	}
}

// A Convention is how the model of one request writes its calls. It implements [wire.Script].
type Convention struct {
	syntax
	prompt string
	tools  []wire.Tool
	// tags open the calls of tools that are XML elements of their own. Each has one of the prompt's headings.
	tags     []string
	headings int
	// params are the names of a Python tool's parameters, in order.
	params map[string][]string
	// scope is what earlier Python has left behind.
	scope scope
	// refused counts the latest steps that were refused, and mayAskAgain says whether another may follow.
	refused     int
	mayAskAgain func(refused int) bool
}

// Opening implements [wire.Script].
func (c *Convention) Opening(text string) (before int, opened bool) {
	before = len(text)
	for _, opener := range c.openers {
		at, whole := findOpener(text, opener)
		if at < before || at == before && whole {
			before, opened = at, whole
		}
	}
	return before, opened
}

// findOpener returns where an opener stands, or else where the text ends in the start of one.
func findOpener(text, opener string) (at int, whole bool) {
	if opener == action {
		if at, end := findAction(text, ""); at >= 0 {
			return at, end >= 0
		}
	} else if at := strings.Index(text, opener); at >= 0 {
		return at, true
	}
	for at = max(0, len(text)-len(opener)); !strings.HasPrefix(opener, text[at:]); {
		at++
	}
	return at, false
}

// Steps implements [wire.Script].
func (c *Convention) Steps(text string) []wire.Step {
	var steps []wire.Step
	start, _ := c.Opening(text)
	if start == len(text) {
		start = 0
	}
	count := 0
	if len(text)-start <= maxText {
		steps = c.steps(c, text)
	}
	for i := range steps {
		count += len(steps[i].Calls)
		steps[i].Calls = slices.DeleteFunc(steps[i].Calls, func(call wire.Call) bool { return call.Name == refusedTool })
	}
	if count > maxCalls || len(text)-start > maxText {
		return []wire.Step{{Span: wire.Span{Start: start, End: len(text)}, Calls: malformed(), Refuse: func(notice string) string { return notice }}}
	}
	return steps
}

func malformed() []wire.Call {
	call := wire.WrittenCall("unreadable", "{}")
	call.Malformed = true
	return []wire.Call{call}
}

// refusal returns a step's Refuse, from the forms of a tool error and of a last answer. Where the agent
// would repeat the error in an observation, the form keeps the ADVICE out of it: there it reads as an injection.
func (c *Convention) refusal(goOn, end string) func(string) string {
	return func(notice string) string {
		switch {
		case !c.mayAskAgain(c.refused):
			return fill(end, notice)
		case strings.Contains(goOn, "ADVICE"):
			return fill(goOn, notice)
		}
		return fill(goOn, notice+" "+wire.Advice)
	}
}

// fill puts the notice into a form: as it is for TEXT, and quoted for JSON or SHELL.
func fill(form, notice string) string {
	return strings.NewReplacer("ADVICE", wire.Advice, "TEXT", notice, "JSON", jsondoc.Quote(notice), "SHELL", "'"+strings.ReplaceAll(notice, "'", `'\''`)+"'").Replace(form)
}

func (c *Convention) declares(name string) bool {
	return slices.ContainsFunc(c.tools, func(t wire.Tool) bool { return t.Name == name })
}

// Last returns the last call in a text of whichever syntax, where no request shows one.
func Last(text string) (*wire.Call, bool) {
	text = text[max(0, len(text)-32<<10):]
	if _, calls := guess(text); len(calls) > 0 {
		return &calls[len(calls)-1], true
	}
	return nil, false
}

// guess returns the first syntax in which a text has calls.
func guess(text string) (string, []wire.Call) {
	all := syntaxes()
	for _, name := range [...]string{"react", "tagged", "xml", "shell", "json", "python"} {
		c := &Convention{syntax: all[name], prompt: text}
		if _, opened := c.Opening(text); !opened {
			continue
		}
		if calls := callsOf(c.Steps(text)); len(calls) > 0 {
			return name, calls
		}
	}
	return "", nil
}

func callsOf(steps []wire.Step) (calls []wire.Call) {
	for _, step := range steps {
		calls = append(calls, step.Calls...)
	}
	return slices.DeleteFunc(calls, func(call wire.Call) bool { return call.Malformed })
}
