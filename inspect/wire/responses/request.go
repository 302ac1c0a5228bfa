// Package responses is OpenAI's Responses API. Start at [Dialect].
package responses

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/jsondoc"
)

// Dialect implements [wire.Dialect] and [wire.Answerer].
type Dialect struct{}

// Name implements [wire.Dialect].
func (Dialect) Name() string { return "openai-responses" }

// Error implements [wire.Dialect].
func (Dialect) Error(status int, message string) (http.Header, []byte) {
	return chat.Dialect{}.Error(status, message)
}

// Request implements [wire.Dialect].
func (d Dialect) Request(root *jsondoc.Node) (*wire.Request, error) {
	b := &wire.Builder{Dialect: d.Name(), TextBlock: `{"type":"input_text","text":%s}`}
	readTools(b, root.Get("tools"))
	b.Text(wire.System, "", root.Get("instructions"))
	for _, variable := range root.Get("prompt", "variables").Members() {
		// Where the stored prompt puts a variable is not on the wire.
		readContent(b, wire.Quoted, "", variable)
	}
	for item := range b.Each(inputOf(root)) {
		readItem(b, item)
	}
	conversation := cmp.Or(root.Get("conversation", "id"), root.Get("conversation")).Text()
	b.Continues, b.Appends = cmp.Or(conversation, root.Get("previous_response_id").Text()), conversation != ""
	b.Stored = b.Appends || root.Get("store").Raw() != "false"
	return b.Finish(root)
}

// inputOf returns what a request adds to the history. The Conversations API
// has another name for it.
func inputOf(root *jsondoc.Node) *jsondoc.Node { return cmp.Or(root.Get("input"), root.Get("items")) }

// AppendedTo returns the conversation that a POST to urlPath adds items to, if any.
func AppendedTo(urlPath string) string {
	conversation, isItems := strings.CutSuffix(path.Clean(urlPath), "/items")
	if parent, id := path.Split(conversation); isItems && strings.HasSuffix(parent, "/conversations/") {
		return id
	}
	return ""
}

func readTools(b *wire.Builder, tools *jsondoc.Node) {
	for tool := range b.EachTool(tools) {
		readTool(b, tool)
		// A namespace holds tools, but no further namespaces.
		for _, inner := range tool.Get("tools").Items() {
			readTool(b, inner)
		}
	}
}

func readTool(b *wire.Builder, tool *jsondoc.Node) {
	switch name := tool.Get("name"); {
	case name == nil:
		b.Server(tool.Get("server_url"))
	case tool.Get("tools") != nil:
		b.Text(wire.Definition, name.Text(), tool.Get("description"))
	default:
		b.Tool(name.Text(), tool.Get("description"), cmp.Or(tool.Get("parameters"), tool.Get("input_schema")))
	}
}

func readItem(b *wire.Builder, item *jsondoc.Node) {
	kind := item.Get("type").Text()
	if call, _, ok := readCall(item); ok {
		b.Call(item, call)
		return
	}
	switch role := item.Get("role"); {
	case item.IsString():
		b.Text(wire.User, "", item)
	case kind == "additional_tools", kind == "tool_search_output", kind == "mcp_list_tools":
		readTools(b, item.Get("tools"))
	case role != nil && (kind == "" || kind == "message"):
		for _, block := range item.Get("content").Items() {
			readContent(b, wire.RoleOf(role.Text()), "", block)
		}
	case kind == "item_reference" && strings.HasPrefix(item.Get("id").Text(), joinedID):
		start, end := item.Span()
		b.Parts = append(b.Parts, wire.Part{Role: wire.Assistant, Text: spellOut(item), At: wire.Span{Start: start, End: end}})
	case kind == "reasoning", kind == "compaction", kind == "item_reference", kind == "mcp_approval_response":
	case kind == "mcp_call":
		id := item.Get("id").Text()
		b.Call(item.Get("type"), wire.Call{ID: id, Name: item.Get("name").Text(), Args: item.Get("arguments").Value(), Kind: kind})
		b.Text(wire.Result, id, item.Get("output"))
		b.Text(wire.Result, id, item.Get("error"))
	case strings.HasSuffix(kind, "_call_output"):
		id := cmp.Or(item.Get("call_id"), item.Get("id")).Text()
		for _, block := range item.Get("output").Items() {
			readContent(b, wire.Result, id, block)
		}
		b.Returned(id, item)
	case kind == "image_generation_call":
	default:
		b.Text(wire.Quoted, "", item)
	}
}

func readContent(b *wire.Builder, role wire.Role, callID string, block *jsondoc.Node) {
	switch kind := block.Get("type").Text(); {
	case block.IsString():
		b.Text(role, callID, block)
	case kind == "input_text", kind == "output_text", kind == "text":
		b.Text(role, callID, block.Get("text"))
	case kind == "refusal":
		b.Text(role, callID, block.Get("refusal"))
	case kind == "input_image", kind == "computer_screenshot":
		b.File(role, callID, block, wire.File{}, block.Get("image_url").Text())
	case kind == "input_file", kind == "input_audio":
		b.Text(wire.Quoted, callID, block.Get("filename"))
		b.File(role, callID, block, wire.File{Name: block.Get("filename").Text()}, cmp.Or(block.Get("file_url"), block.Get("file_data")).Text())
	default:
		b.Unknown(role, callID, block)
	}
}

// readCall reads an item that asks the client to do something, and says whether
// its tool takes free text.
func readCall(item *jsondoc.Node) (call wire.Call, free, ok bool) {
	kind, callID := item.Get("type").Text(), item.Get("call_id").Text()
	call = wire.Call{ID: callID, Name: cmp.Or(item.Get("name").Text(), strings.TrimSuffix(kind, "_call")), Kind: kind}
	switch {
	case kind == "function_call":
		call.Name, call.Args = item.Get("name").Text(), item.Get("arguments").Value()
	case kind == "custom_tool_call":
		call.Args, free = item.Get("input").Value(), true
	case kind == "mcp_approval_request":
		call.ID, call.Args = item.Get("id").Text(), item.Get("arguments").Value()
	// The provider's own calls have no call_id, or say who runs them, or are of its own kinds.
	case strings.HasSuffix(kind, "_call") && callID != "" && !hosted(item):
		call.Args = cmp.Or(item.Get("actions"), item.Get("action"), item.Get("operation"), item.Get("arguments"), item).Value()
	default:
		return wire.Call{}, false, false
	}
	return call, free, true
}

func hosted(item *jsondoc.Node) bool {
	kind := item.Get("type").Text()
	return kind == "multi_agent_call" || kind == "clock_call" ||
		item.Get("execution").Text() == "server" || item.Get("environment", "type").Text() == "container_reference"
}
