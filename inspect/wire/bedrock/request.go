// Package bedrock is Amazon Bedrock's runtime API. Start at [Converse] and
// [Invoke].
package bedrock

import (
	"cmp"
	"net/http"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const textBlock = `{"text":%s}`

// Converse implements [wire.Dialect] for Converse and ConverseStream.
type Converse struct{}

// Name implements [wire.Dialect].
func (Converse) Name() string { return "bedrock-converse" }

// Error implements [wire.Dialect].
func (Converse) Error(status int, message string) (http.Header, []byte) {
	kind := "ValidationException"
	switch {
	case status == http.StatusForbidden:
		kind = "AccessDeniedException"
	case status >= http.StatusInternalServerError:
		kind = "InternalServerException"
	}
	header := wire.ErrorHeader()
	header.Set("X-Amzn-Errortype", kind)
	return header, []byte(jsondoc.Format(`{"message":%s}`, message))
}

// Request implements [wire.Dialect].
func (d Converse) Request(root *jsondoc.Node) (*wire.Request, error) {
	b := &wire.Builder{Dialect: d.Name(), TextBlock: textBlock}
	for tool := range b.EachTool(root.Get("toolConfig", "tools")) {
		if spec := tool.Get("toolSpec"); spec != nil {
			b.Tool(spec.Get("name").Text(), spec.Get("description"), spec.Get("inputSchema", "json"))
		}
		b.Retained = b.Retained || tool.Get("systemTool") != nil
	}
	for _, block := range root.Get("system").Items() {
		readContent(b, wire.System, "", block)
	}
	for _, variable := range root.Get("promptVariables").Members() {
		b.Text(wire.Quoted, "", variable.Get("text"))
	}
	for message := range b.Each(root.Get("messages")) {
		role := wire.RoleOf(message.Get("role").Text())
		for _, block := range message.Get("content").Items() {
			readBlock(b, role, block)
		}
	}
	return b.Finish(root)
}

func readBlock(b *wire.Builder, role wire.Role, block *jsondoc.Node) {
	if use := block.Get("toolUse"); use != nil {
		b.Call(block, readCall(use))
	}
	if result := block.Get("toolResult"); result != nil {
		id := result.Get("toolUseId").Text()
		for _, inner := range result.Get("content").Items() {
			readContent(b, wire.Result, id, inner)
		}
		b.Returned(id, block)
	}
	readContent(b, role, "", block)
}

// readContent reads a union, whose one key says what it holds.
func readContent(b *wire.Builder, role wire.Role, callID string, block *jsondoc.Node) {
	for kind, value := range block.Members() {
		switch {
		case role != wire.Result && (kind == "toolUse" || kind == "toolResult"):
		case kind == "cachePoint":
		case kind == "reasoningContent":
			b.Thought(block)
		case kind == "text", kind == "json":
			b.Text(role, callID, value)
		case kind == "guardContent" && value.Get("text") != nil:
			b.Text(guardedRole(role, value.Get("text", "qualifiers")), callID, value.Get("text", "text"))
		case kind == "document", kind == "image", kind == "video", kind == "audio":
			readFile(b, role, callID, block, kind, value)
		case kind == "searchResult":
			b.Text(wire.Quoted, callID, value)
		default:
			b.Unknown(role, callID, value)
		}
	}
}

// guardedRole tells the retrieved documents that a guardrail checks against from the message's own words.
func guardedRole(role wire.Role, qualifiers *jsondoc.Node) wire.Role {
	for _, qualifier := range qualifiers.Items() {
		if qualifier.Text() == "grounding_source" {
			return wire.Quoted
		}
	}
	return role
}

func readFile(b *wire.Builder, role wire.Role, callID string, block *jsondoc.Node, kind string, file *jsondoc.Node) {
	b.Text(wire.Quoted, callID, file.Get("context"))
	source, format := file.Get("source"), file.Get("format").Text()
	if text := cmp.Or(source.Get("text"), source.Get("content")); text != nil {
		b.Text(wire.Quoted, callID, text)
		return
	}
	mediaType := kind + "/" + format
	if kind == "document" {
		mediaType = map[string]string{"pdf": "application/pdf", "txt": "text/plain", "md": "text/markdown", "csv": "text/csv", "html": "text/html"}[format]
	}
	b.File(role, callID, block, wire.File{Name: cmp.Or(file.Get("name").Text(), kind) + "." + format, MediaType: mediaType}, source.Get("bytes").Text())
}

func readCall(use *jsondoc.Node) wire.Call {
	return wire.Call{ID: use.Get("toolUseId").Text(), Name: use.Get("name").Text(), Args: use.Get("input").Value()}
}
