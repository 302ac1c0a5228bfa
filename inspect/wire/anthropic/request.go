// Package anthropic is Anthropic's Messages API. Start at [Dialect].
package anthropic

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const textBlock = `{"type":"text","text":%s}`

// Dialect implements [wire.Dialect] and [wire.Answerer].
type Dialect struct{}

// Name implements [wire.Dialect].
func (Dialect) Name() string { return "anthropic-messages" }

// Error implements [wire.Dialect].
func (Dialect) Error(status int, message string) (http.Header, []byte) {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusForbidden:
		kind = "permission_error"
	case status == http.StatusRequestEntityTooLarge:
		kind = "request_too_large"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	return wire.ErrorHeader(), []byte(jsondoc.Format(`{"type":"error","error":{"type":%s,"message":%s}}`, kind, message))
}

// Request implements [wire.Dialect].
func (d Dialect) Request(root *jsondoc.Node) (*wire.Request, error) {
	messages := root.Get("messages")
	if messages == nil {
		return nil, errors.New(`the request has no "messages"`)
	}
	b := &wire.Builder{Dialect: d.Name(), TextBlock: textBlock}
	for tool := range b.EachTool(root.Get("tools")) {
		readTool(b, tool)
		// A server's listing that the client has pinned.
		for _, listed := range tool.Get("tools").Items() {
			readTool(b, listed)
		}
	}
	for _, server := range root.Get("mcp_servers").Items() {
		b.Server(server.Get("url"))
	}
	for _, block := range root.Get("system").Items() {
		readContent(b, wire.System, "", block)
	}
	for message := range b.Each(messages) {
		role := wire.RoleOf(message.Get("role").Text())
		for _, block := range message.Get("content").Items() {
			readBlock(b, role, block)
		}
	}
	b.Continues = root.Get("thread", "previous_message_id").Text()
	b.Stored = root.Get("thread") != nil
	return b.Finish(root)
}

func readTool(b *wire.Builder, tool *jsondoc.Node) {
	if name := tool.Get("name"); name != nil {
		b.Tool(name.Text(), tool.Get("description"), tool.Get("input_schema"))
		b.Text(wire.Definition, name.Text(), tool.Get("input_examples"))
	}
	// A tool with a type of its own may run at the provider.
	if kind := tool.Get("type").Text(); kind != "" && kind != "custom" {
		b.Retained = true
	}
}

// readBlock reads a block of a message.
func readBlock(b *wire.Builder, role wire.Role, block *jsondoc.Node) {
	switch kind := block.Get("type").Text(); {
	case isThinking(kind):
		b.Seal()
		b.Thought(block)
	case strings.HasSuffix(kind, "tool_use"):
		b.Call(block, readCall(block))
	case kind == "tool_result":
		id := block.Get("tool_use_id").Text()
		for _, inner := range block.Get("content").Items() {
			readContent(b, wire.Result, id, inner)
		}
		b.Returned(id, block)
	case kind == "mcp_tool_listing":
		for _, tool := range block.Get("tools").Items() {
			b.Produced(wire.Definition, tool.Get("name").Text(), tool.Get("description"))
			b.Produced(wire.Definition, tool.Get("name").Text(), tool.Get("input_schema"))
		}
	case kind == "mcp_tool_result":
		for _, inner := range block.Get("content").Items() {
			b.Produced(wire.Result, block.Get("tool_use_id").Text(), cmp.Or(inner.Get("text"), inner))
		}
	case strings.HasSuffix(kind, "_tool_result"):
		b.Produced(wire.Quoted, block.Get("tool_use_id").Text(), block.Get("content"))
	default:
		readContent(b, role, "", block)
	}
}

// readContent reads a block that may stand in a message or in a result.
func readContent(b *wire.Builder, role wire.Role, callID string, block *jsondoc.Node) {
	switch kind := block.Get("type").Text(); {
	case block.IsString():
		b.Text(role, callID, block)
	case kind == "text":
		b.Text(role, callID, block.Get("text"))
	case kind == "image", kind == "document":
		b.Text(wire.Quoted, callID, block.Get("title"))
		b.Text(wire.Quoted, callID, block.Get("context"))
		readSource(b, role, callID, block)
	case kind == "search_result":
		b.Text(wire.Quoted, callID, block.Get("source"))
		b.Text(wire.Quoted, callID, block.Get("title"))
		readQuoted(b, callID, block.Get("content"))
	default:
		b.Unknown(role, callID, block)
	}
}

func readSource(b *wire.Builder, role wire.Role, callID string, block *jsondoc.Node) {
	switch source := block.Get("source"); source.Get("type").Text() {
	case "text":
		b.Text(wire.Quoted, callID, source.Get("data"))
	case "content":
		readQuoted(b, callID, source.Get("content"))
	case "url":
		b.File(role, callID, block, wire.File{}, source.Get("url").Text())
	default:
		b.File(role, callID, block, wire.File{MediaType: source.Get("media_type").Text()}, source.Get("data").Text())
	}
}

// readQuoted reads the blocks of a document. They nest no further.
func readQuoted(b *wire.Builder, callID string, blocks *jsondoc.Node) {
	for _, block := range blocks.Items() {
		switch kind := block.Get("type").Text(); {
		case kind == "text":
			b.Text(wire.Quoted, callID, block.Get("text"))
		case kind == "image" && block.Get("source", "content") == nil:
			readSource(b, wire.Quoted, callID, block)
		default:
			b.Text(wire.Quoted, callID, block)
		}
	}
}

func readCall(block *jsondoc.Node) wire.Call {
	return wire.Call{ID: block.Get("id").Text(), Name: block.Get("name").Text(), Args: block.Get("input").Value()}
}

// Answer implements [wire.Answerer]. The results make a user's message of their
// own, which the API joins to the one that follows.
func (Dialect) Answer(body []byte, due wire.Due) []byte {
	if len(due.Refused) == 0 && due.Moved == "" {
		return body
	}
	var patch jsondoc.Patch
	root := jsondoc.Parse(body)
	if due.Moved != "" {
		patch.Set(root.Get("thread", "previous_message_id"), jsondoc.Quote(due.Moved))
	}
	if messages := root.Get("messages"); messages.IsArray() && len(due.Refused) > 0 {
		patch.Prepend(messages, `{"role":"user","content":[`+wire.List(due.Refused, result)+`]}`)
	}
	return patch.Apply(body)
}
