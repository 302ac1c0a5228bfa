package written

import (
	"html"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const functionTag, invokeTag, toolTag = "<function=", "<invoke ", "<tool>"

// blocks yields the place and the content of each block. The last may lack its
// closer, which agents often make a stop sequence.
func blocks(text, opener, closer string) iter.Seq2[wire.Span, string] {
	return func(yield func(wire.Span, string) bool) {
		for rest, n := text, 0; n <= maxCalls; n++ {
			before, body, ok := strings.Cut(rest, opener)
			if !ok {
				return
			}
			start := len(text) - len(rest) + len(before)
			if body, rest, _ = strings.Cut(body, closer); !yield(wire.Span{Start: start, End: len(text) - len(rest)}, body) {
				return
			}
		}
	}
}

// contents returns where the content of each block stands.
func contents(text, opener, closer string) (spans []wire.Span) {
	for whole, body := range blocks(text, opener, closer) {
		spans = append(spans, wire.Span{Start: whole.Start + len(opener), End: whole.Start + len(opener) + len(body)})
	}
	return spans
}

// xmlSteps returns one step for <function=NAME>, <invoke name="NAME">, <tool>NAME</tool> and the tags of declared tools.
func (c *Convention) xmlSteps(text string) []wire.Step {
	step, goOn, end := wire.Step{Span: wire.Span{Start: len(text)}}, "TEXT", "TEXT"
	note := func(whole wire.Span, call wire.Call) {
		step.Start, step.End, step.Calls = min(step.Start, whole.Start), max(step.End, whole.End), append(step.Calls, call)
	}
	add := func(opener, closer, form string) {
		for whole, body := range blocks(text, opener, closer) {
			name := strings.Trim(opener, "<>")
			if form != "" {
				name, body, _ = strings.Cut(body, ">")
				name, goOn = attribute(name), form
			}
			note(whole, wire.WrittenCall(name, parameters(body)))
		}
	}
	add(functionTag, "</function>", functionTag+refusedTool+">\n<parameter=error>TEXT</parameter>\n</function>")
	add(invokeTag, "</invoke>", invokeTag+`name="`+refusedTool+"\">\n<parameter name=\"error\">TEXT</parameter>\n</invoke>")
	for whole, body := range blocks(text, toolTag, "</tool_input>") {
		name, input, _ := strings.Cut(body, "</tool>")
		_, input, _ = strings.Cut(input, "<tool_input>")
		goOn, end = toolTag+refusedTool+"</tool><tool_input>TEXT</tool_input>", "<final_answer>TEXT</final_answer>"
		note(whole, wire.WrittenCall(strings.TrimSpace(name), asArguments(gjson.Parse(jsondoc.Quote(input)))))
	}
	for _, tag := range c.tags {
		add(tag, "</"+tag[1:], "")
	}
	if step.Calls == nil {
		return nil
	}
	if c.declares("attempt_completion") {
		end = "<attempt_completion>\n<result>TEXT</result>\n</attempt_completion>"
	}
	step.Refuse = c.refusal(goOn, end)
	return []wire.Step{step}
}

// attribute returns the name in the rest of a tag: `=to`, or ` name="to"`.
func attribute(text string) string {
	if _, quoted, ok := strings.Cut(strings.ReplaceAll(text, "'", `"`), `name="`); ok {
		text, _, _ = strings.Cut(quoted, `"`)
	}
	return strings.Trim(text, "= \"'\n")
}

// parameters returns an element's children as an object. Text that stands in none is the "input".
func parameters(body string) string {
	var members []string
	add := func(key, value string) {
		value = strings.TrimSpace(value)
		if object, size := readObject(value); strings.HasPrefix(value, "{") && size == len(value) {
			members = append(members, jsondoc.Quote(key)+":"+object)
		} else if value != "" {
			members = append(members, jsondoc.Format("%s:%s", key, value))
		}
		// Some parsers decode entities.
		if decoded := html.UnescapeString(value); decoded != value {
			members = append(members, jsondoc.Format("%s:%s", key, decoded))
		}
	}
	for body != "" {
		loose, rest, _ := strings.Cut(body, "<")
		tag, rest, _ := strings.Cut(rest, ">")
		key, element := tag, tag
		if named, ok := strings.CutPrefix(tag, "parameter"); ok && attribute(named) != named {
			key, element = attribute(named), "parameter"
		}
		if !isName(key) {
			add("input", body)
			break
		}
		add("input", loose)
		value, after, _ := strings.Cut(rest, "</"+element+">")
		add(key, value)
		body = after
	}
	return "{" + strings.Join(members, ",") + "}"
}
