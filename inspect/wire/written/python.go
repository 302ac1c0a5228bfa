package written

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const (
	codeTag = "<code>"
	// pythonTool is called with whatever code does beside calling tools.
	pythonTool  = "python"
	finalAnswer = "final_answer"
)

// pythonSteps returns one step, since the blocks of a reply run as one program.
func (c *Convention) pythonSteps(text string) []wire.Step {
	const goOn, end = "\n# ADVICE\nraise RuntimeError(JSON)\n", "\n" + finalAnswer + "(JSON)\n"
	step := wire.Step{Span: wire.Span{Start: len(text) - len(strings.TrimLeft(text, " \r\n")), End: len(text)}, Refuse: c.refusal(goOn, end)}
	refuse, code, bodies := step.Refuse, "", c.codeBlocks(text)
	switch object, _ := readObject(strings.TrimSpace(text)); {
	case len(bodies) > maxCalls:
		step.Start, step.Calls = bodies[0].Start, malformed()
	case gjson.Get(object, "code").Exists(): // structured output
		gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
			if key.Str == "code" {
				code += value.Str + "\n"
			}
			return true
		})
		step.Refuse = func(notice string) string { return jsondoc.Format(`{"thought": "", "code": %s}`, refuse(notice)) }
		step.Calls = c.run(code)
	case len(bodies) > 0:
		var pieces []string
		for _, body := range bodies {
			pieces = append(pieces, strings.TrimSpace(text[body.Start:body.End]))
		}
		step.Start, step.End, step.Calls = bodies[0].Start, bodies[len(bodies)-1].End, c.run(strings.Join(pieces, "\n\n"))
	case !isProse(text): // an agent may run a reply that is all code
		step.Calls = c.run(text)
	default:
		return nil
	}
	return []wire.Step{step}
}

// codeBlocks returns where the code stands between tags, or else in fences.
func (c *Convention) codeBlocks(text string) []wire.Span {
	tagged := contents(text, codeTag, "</code>")
	if tagged != nil && strings.Contains(c.prompt, codeTag) {
		return tagged
	}
	bodies := contents(text, fence+"py", "\n"+fence)
	for i, body := range bodies {
		bodies[i].Start = body.End - len(strings.TrimPrefix(text[body.Start:body.End], "thon"))
	}
	switch {
	case bodies == nil && !strings.Contains(c.prompt, fence+"py"):
		return tagged
	case len(bodies) == 1 && bodies[0].End == len(text) && !isProse(text[:bodies[0].Start]): // a fence that never closes may be in a comment
		return nil
	}
	return bodies
}

// isProse reports whether a text is surely no Python, since it has no call, or has plain words side by side.
func isProse(text string) bool {
	tokens, _ := tokenise(text)
	isBareWord := func(t token) bool { return t.kind == word && !isBuiltin(t.text) && t.text[0] > '9' }
	for i := 1; i < len(tokens); i++ {
		if isBareWord(tokens[i-1]) && isBareWord(tokens[i]) {
			return true
		}
	}
	return !strings.Contains(text, "(")
}

func isBuiltin(name string) bool {
	return slices.Contains(loadCues().lists["builtin"], name) || strings.HasSuffix(name, "Error") || name == "Exception"
}

// A program is the code of one step. Without a scope it is only a value.
type program struct {
	convention *Convention
	scope      *scope
	source     string
	tokens     []token
	statements [][]token
	// own are the variables that it sets, and uses has the tokens of each name.
	own  map[string]variable
	uses map[string][]int
	// byteBudget is how many more bytes of values may be worked out. Code can double one in every line.
	byteBudget int

	calls  []wire.Call
	called map[string]bool
	// other is the code up to copied, without the tools and their known arguments.
	other  strings.Builder
	copied int
	// acts means that it imports or calls something that is no tool.
	acts bool
}

// run returns the calls of tools in some code, and then the rest of the code as a call, if that does anything.
func (c *Convention) run(code string) []wire.Call {
	tokens, ok := tokenise(code)
	c.scope.latest = &program{convention: c, scope: &c.scope, source: code, own: map[string]variable{}, uses: map[string][]int{}, called: map[string]bool{}}
	if !ok {
		return malformed()
	}
	p := c.scope.latest
	p.byteBudget = max(0, c.scope.byteBudget) + budgetPerByte*len(code)
	p.tokens, p.statements = tokens, slices.DeleteFunc(split(tokens, "\n", ";"), func(s []token) bool { return p.text(s) == "import json" })
	p.findVariables()
	for _, statement := range p.statements {
		for i := 0; i < len(statement) && len(p.calls) <= maxCalls; i++ {
			if statement[i].kind == word {
				p.readName(statement, i)
			}
		}
		p.assign(statement)
	}
	if p.acts {
		p.calls = append(p.calls, wire.WrittenCall(pythonTool, jsondoc.Format(`{"code":%s}`, p.other.String()+code[p.copied:])))
	}
	return p.calls
}

// readName adds the call that a name makes, if it is a tool's. A tool that is only
// mentioned may be called from anywhere, with anything.
func (p *program) readName(statement []token, i int) {
	name, rest := statement[i].text, statement[i+1:]
	isCall := len(rest) > 0 && rest[0].is("(")
	v := p.variable(name)
	switch {
	case i > 0 && (statement[i-1].is(".") || statement[i-1].is("def")), len(rest) > 0 && rest[0].is("="):
		p.acts = p.acts || isCall && (i < 2 || !p.parses(statement[i-2:]))
	case p.convention.declares(name) && !isCall:
		p.addUnknown(name, statement)
	case p.convention.declares(name), isCall && v.from == "" && !isBuiltin(name):
		p.addCall(statement[i], rest)
	default:
		for _, tool := range v.calls {
			p.addUnknown(tool, statement)
		}
		p.acts = p.acts || name == "import" || isCall && name != "print" && name != "RuntimeError"
	}
}

func (p *program) addCall(name token, rest []token) {
	var members []string
	params, known := p.convention.params[name.text], true
	for i, arg := range split(inside(rest), ",") {
		key := "arg" + strconv.Itoa(i+1)
		switch {
		case arg[0].is("*") || arg[0].is("**"):
			p.addUnknown(name.text, inside(rest))
			return
		case len(arg) > 2 && arg[1].is("="):
			key, arg = arg[0].text, arg[2:]
		case i < len(params):
			key = params[i]
		}
		value, ok := p.value(arg)
		members, known = append(members, jsondoc.Quote(key)+":"+value), known && ok
	}
	p.add(name.text, members)
	if name.start >= p.copied {
		p.other.WriteString(p.source[p.copied:name.start] + "tool")
		if p.copied = name.end; known {
			p.other.WriteString("()")
			p.copied = rest[rest[0].width].end
		}
	}
}

// addUnknown adds a call whose every argument is computed by the tokens.
func (p *program) addUnknown(tool string, tokens []token) {
	var members []string
	params := p.convention.params[tool]
	if params == nil {
		params = []string{"arguments"}
	}
	for _, param := range params {
		members = append(members, jsondoc.Quote(param)+":"+p.computed(tokens))
	}
	p.add(tool, members)
}

func (p *program) add(tool string, members []string) {
	p.calls, p.called[tool] = append(p.calls, wire.WrittenCall(tool, "{"+strings.Join(members, ",")+"}")), true
}
