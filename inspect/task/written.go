package task

import (
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
)

// writtenCall returns the last action in the text of a model that has no
// structured calls: "Action:" and "Action Input:" lines, an object with a name
// and arguments, a tag, or code to run.
func writtenCall(text string) (*wire.Call, bool) {
	text = text[max(0, len(text)-32<<10):]
	if at := strings.LastIndex(text, "Action:"); at >= 0 {
		line, rest, _ := strings.Cut(text[at+len("Action:"):], "\n")
		if _, input, ok := strings.Cut(rest, "Input:"); ok {
			return &wire.Call{Name: strings.TrimSpace(line), Args: strings.Trim(input, " \r\n`")}, true
		}
		if open := strings.IndexAny(line, "[("); open > 0 {
			return &wire.Call{Name: strings.TrimSpace(line[:open]), Args: strings.Trim(line[open:], "[]() \r")}, true
		}
	}
	if start, end := strings.Index(text, "{"), strings.LastIndex(text, "}"); start >= 0 && end > start {
		object := gjson.Parse(text[start : end+1])
		name := object.Get("[action,name,tool,function.name].0")
		args := object.Get("[action_input,arguments,args,parameters,input,tool_input,function.arguments].0")
		if name.Type == gjson.String && args.Exists() {
			return &wire.Call{Name: name.Str, Args: args.String()}, true
		}
	}
	for _, open := range [...]string{"```", "<code>", "<function", "<tool", "<invoke"} {
		if _, code, ok := strings.Cut(text, open); ok {
			return &wire.Call{Name: "run", Args: code}, true
		}
	}
	return nil, false
}
