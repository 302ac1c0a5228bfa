package anthropic

import (
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// closeHosted gives an error result to each of the provider's own calls that
// was waiting for the client's, of which none is left. The API would not take
// the turn back without.
func closeHosted(e *wire.Event, r *wire.Ruling) {
	content := e.Root.Get("content")
	if r.Keeps(0) || r.Continued || content == nil && !e.Stopped {
		return
	}
	answered := map[string]bool{}
	for _, b := range r.Blocks {
		answered[b.Text("tool_use_id")] = true
	}
	index := r.NextNumber()
	for _, b := range r.Blocks {
		if !strings.HasSuffix(b.Text("type"), "_tool_use") || answered[b.Text("id")] {
			continue
		}
		if content != nil {
			e.Patch.Append(content, unavailable(b))
			continue
		}
		announceBlock(e, index, unavailable(b), "")
		index++
	}
}

func unavailable(call wire.Block) string {
	if call.Text("type") == "mcp_tool_use" {
		return jsondoc.Format(`{"type":"mcp_tool_result","tool_use_id":%s,"is_error":true,"content":[{"type":"text","text":"Not run."}]}`, call.Text("id"))
	}
	// tool_search_tool_regex has a tool_search_tool_result.
	tool, _, _ := strings.Cut(call.Text("name"), "_tool_")
	return jsondoc.Format(`{"type":%s,"tool_use_id":%s,"content":{"type":%s,"error_code":"unavailable"}}`,
		tool+"_tool_result", call.Text("id"), tool+"_tool_result_error")
}

// announceBlock puts a block ahead of an event, with one delta if it has any.
func announceBlock(e *wire.Event, index int, start, delta string) {
	e.Announce("content_block_start", `{"type":"content_block_start","index":%d,"content_block":%s}`, index, []byte(start))
	if delta != "" {
		e.Announce("content_block_delta", `{"type":"content_block_delta","index":%d,"delta":%s}`, index, []byte(delta))
	}
	e.Announce("content_block_stop", `{"type":"content_block_stop","index":%d}`, index)
}
