// Package chat is OpenAI's Chat Completions API, which many other servers also
// speak, and the older Completions API. Start at [Dialect].
package chat

import (
	"cmp"
	"errors"
	"net/http"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// Dialect implements [wire.Dialect].
type Dialect struct{}

// Name implements [wire.Dialect].
func (Dialect) Name() string { return "openai-chat" }

// Error implements [wire.Dialect].
func (Dialect) Error(status int, message string) (http.Header, []byte) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return wire.ErrorHeader(), []byte(jsondoc.Format(`{"error":{"message":%s,"type":%s,"param":null,"code":"belay_refused"}}`, message, kind))
}

// Request implements [wire.Dialect].
func (d Dialect) Request(root *jsondoc.Node) (*wire.Request, error) {
	messages, prompt := root.Get("messages"), root.Get("prompt")
	if messages == nil && prompt == nil {
		return nil, errors.New(`the request has no "messages"`)
	}
	b := &wire.Builder{Dialect: d.Name(), TextBlock: `{"type":"text","text":%s}`}
	ReadTools(b, root.Get("tools"))
	ReadTools(b, root.Get("functions"))
	for _, text := range prompt.Items() {
		if text.IsString() {
			b.Text(wire.User, "", text)
		}
	}
	for message := range b.Each(messages) {
		readMessage(b, message)
	}
	b.Retained = b.Retained || root.Get("store").True()
	b.Unseen = b.Unseen || root.Get("web_search_options") != nil || root.Get("plugins") != nil
	return b.Finish(root)
}

// ReadTools adds a list of definitions in this API's form.
func ReadTools(b *wire.Builder, tools *jsondoc.Node) {
	for tool := range b.EachTool(tools) {
		definition := cmp.Or(tool.Get("function"), tool.Get("custom"), tool)
		if name := definition.Get("name"); name != nil {
			b.Tool(name.Text(), definition.Get("description"), definition.Get("parameters"))
		} else {
			b.Server(tool.Get("server_url"))
		}
	}
}

func readMessage(b *wire.Builder, message *jsondoc.Node) {
	role, callID := wire.RoleOf(message.Get("role").Text()), ""
	if role == wire.Result {
		callID = message.Get("tool_call_id").Text()
		defer b.LooseResult(len(b.Parts), callID, message.Get("name").Text(), message)
	}
	for _, block := range message.Get("content").Items() {
		readBlock(b, role, callID, block)
	}
	for _, item := range message.Get("tool_calls").Items() {
		if call, _ := readCall(item); call.ID != "" {
			b.Call(item, call)
		} else {
			b.LooseCall(item, call)
		}
	}
	for _, block := range signedThinking(message) {
		b.Thought(block)
	}
	if old := message.Get("function_call"); old != nil {
		call, _ := readCall(old)
		b.LooseCall(old, call)
	}
}

func readBlock(b *wire.Builder, role wire.Role, callID string, block *jsondoc.Node) {
	switch kind := block.Get("type").Text(); {
	case block.IsString():
		b.Text(role, callID, block)
	case kind == "text", kind == "refusal":
		b.Text(role, callID, block.Get(kind))
	case kind == "image_url", kind == "video_url":
		b.File(role, callID, block, wire.File{}, cmp.Or(block.Get(kind, "url"), block.Get(kind)).Text())
	case kind == "input_audio":
		b.File(role, callID, block, wire.File{MediaType: "audio/" + block.Get(kind, "format").Text()}, "")
	case kind == "file":
		b.Text(wire.Quoted, callID, block.Get(kind, "filename"))
		b.File(role, callID, block, wire.File{Name: block.Get(kind, "filename").Text()}, block.Get(kind, "file_data").Text())
	default:
		b.Unknown(role, callID, block)
	}
}

// readCall reads a call or a fragment of one, and whether it takes free text.
func readCall(item *jsondoc.Node) (call wire.Call, free bool) {
	function, custom := item.Get("function"), item.Get("custom")
	if function == nil && custom == nil {
		function = item
	}
	// Some servers send both forms, one of them empty.
	return wire.Call{
		ID:   item.Get("id").Text(),
		Name: function.Get("name").Text() + custom.Get("name").Text(),
		Args: function.Get("arguments").Value() + custom.Get("input").Value(),
	}, custom.Get("name").Text() != "" && function.Get("name").Text() == ""
}
