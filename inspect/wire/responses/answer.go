package responses

import (
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// blankScreen is a PNG of one pixel: a computer call takes no other answer
// than a screenshot.
const blankScreen = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="

// Answer implements [wire.Answerer].
func (Dialect) Answer(body []byte, due wire.Due) []byte {
	if body = mendNotices(body); len(due.Refused)+len(due.Added) == 0 && due.Moved == "" {
		return body
	}
	var patch jsondoc.Patch
	root := jsondoc.Parse(body)
	if due.Moved != "" {
		patch.Set(root.Get("previous_response_id"), jsondoc.Quote(due.Moved))
	}
	switch input, items := inputOf(root), dueItems(inputOf(root), due); {
	case items == "" || !root.IsObject():
	case input.IsArray():
		patch.Prepend(input, items)
	case input.IsString():
		patch.Set(input, `[`+items+`,{"role":"user","content":`+input.Raw()+`}]`)
	default:
		patch.Put(root, "input", `[`+items+`]`)
	}
	return patch.Apply(body)
}

// dueItems returns the result of each refused call, and each added call that the input has a result for.
func dueItems(input *jsondoc.Node, due wire.Due) string {
	// The agent may have learnt of a refused call from the provider, and answered it.
	named := map[string]int{}
	for _, item := range input.Items() {
		named[item.Get("call_id").Text()]++
	}
	var items []string
	for _, r := range due.Refused {
		if named[r.Call.ID] == 0 {
			items = append(items, output(r))
		}
	}
	for _, c := range due.Added {
		if named[c.ID] == 1 {
			items = append(items, jsondoc.Format(`{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`, c.ID, c.Name, c.Args))
		}
	}
	return strings.Join(items, ",")
}

func output(r wire.Refusal) string {
	format := `{"type":%[1]s,"call_id":%[2]s,"output":%[3]s}`
	switch r.Call.Kind {
	case "mcp_approval_request":
		format = `{"type":"mcp_approval_response","approval_request_id":%[2]s,"approve":false,"reason":%[3]s}`
	case "shell_call":
		format = `{"type":%[1]s,"call_id":%[2]s,"output":[{"stdout":"","stderr":%[3]s,"outcome":{"type":"exit","exit_code":1}}]}`
	case "local_shell_call":
		format = `{"type":%[1]s,"id":%[2]s,"call_id":%[2]s,"output":%[3]s}`
	case "apply_patch_call":
		format = `{"type":%[1]s,"call_id":%[2]s,"status":"failed","output":%[3]s}`
	case "computer_call":
		format = `{"type":%[1]s,"call_id":%[2]s,"output":{"type":"computer_screenshot","image_url":"` + blankScreen + `"}}`
	case "tool_search_call":
		format = `{"type":"tool_search_output","call_id":%[2]s,"execution":"client","tools":[]}`
	}
	return jsondoc.Format(format, r.Call.Kind+"_output", r.Call.ID, r.Text)
}
