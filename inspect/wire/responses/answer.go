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
func (Dialect) Answer(body []byte, refused []wire.Refusal) []byte {
	if body = mendNotices(body); len(refused) == 0 {
		return body
	}
	root := jsondoc.Parse(body)
	input := inputOf(root)
	// The agent may have learnt of the call from the provider, and answered it.
	answered := map[string]bool{}
	for _, item := range input.Items() {
		answered[item.Get("call_id").Text()] = true
	}
	var outputs []string
	for _, r := range refused {
		if !answered[r.Call.ID] {
			outputs = append(outputs, output(r))
		}
	}
	if outputs == nil || !root.IsObject() {
		return body
	}
	var patch jsondoc.Patch
	switch items := strings.Join(outputs, ","); {
	case input.IsArray():
		patch.Prepend(input, items)
	case input.IsString():
		patch.Set(input, `[`+items+`,{"role":"user","content":`+input.Raw()+`}]`)
	case root.Readings("input") == nil:
		patch.Prepend(root, `"input":[`+items+`]`)
	default:
		patch.Set(root.Readings("input")[0], `[`+items+`]`)
	}
	return patch.Apply(body)
}

// Move implements [wire.Answerer].
func (Dialect) Move(body []byte, replyID string) []byte {
	var patch jsondoc.Patch
	patch.Set(jsondoc.Parse(body).Get("previous_response_id"), jsondoc.Quote(replyID))
	return patch.Apply(body)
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
