// Package gemini is Google's generateContent API, as served by the Gemini API,
// Vertex AI and Code Assist. Start at [Dialect].
package gemini

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const textPart = `{"text":%s}`

// Dialect implements [wire.Dialect].
type Dialect struct{}

// Name implements [wire.Dialect].
func (Dialect) Name() string { return "gemini" }

// Error implements [wire.Dialect].
func (Dialect) Error(status int, message string) (http.Header, []byte) {
	kind := "INVALID_ARGUMENT"
	switch {
	case status == http.StatusForbidden:
		kind = "PERMISSION_DENIED"
	case status >= http.StatusInternalServerError:
		kind = "UNAVAILABLE"
	}
	return wire.ErrorHeader(), []byte(jsondoc.Format(`{"error":{"code":%d,"message":%s,"status":%s}}`, status, message, kind))
}

// Request implements [wire.Dialect].
func (d Dialect) Request(root *jsondoc.Node) (*wire.Request, error) {
	root.AcceptSnakeCase()
	// Code Assist wraps the request.
	if root.Get("contents") == nil {
		root = root.Get("request")
	}
	if root.Get("contents") == nil {
		return nil, errors.New(`the request has no "contents"`)
	}
	b := &wire.Builder{Dialect: d.Name(), TextBlock: textPart}
	for _, tool := range root.Get("tools").Items() {
		readTool(b, tool)
	}
	for _, part := range root.Get("systemInstruction", "parts").Items() {
		readPart(b, wire.System, part)
	}
	for content := range b.Each(root.Get("contents")) {
		role := wire.RoleOf(cmp.Or(content.Get("role").Text(), "user"))
		for _, part := range content.Get("parts").Items() {
			readPart(b, role, part)
		}
	}
	b.Continues = root.Get("cachedContent").Text()
	return b.Finish(root)
}

func readTool(b *wire.Builder, tool *jsondoc.Node) {
	for kind := range tool.Members() {
		// Every other kind of tool runs at the provider.
		b.Unseen = b.Unseen || kind != "functionDeclarations"
	}
	for f := range b.EachTool(tool.Get("functionDeclarations")) {
		b.Tool(f.Get("name").Text(), f.Get("description"), cmp.Or(f.Get("parametersJsonSchema"), f.Get("parameters")))
		b.Text(wire.Definition, f.Get("name").Text(), cmp.Or(f.Get("responseJsonSchema"), f.Get("response")))
	}
	for _, server := range tool.Get("mcpServers").Items() {
		b.Server(server.Get("streamableHttpTransport", "url"))
	}
	if endpoint := tool.Get("retrieval", "externalApi", "endpoint"); endpoint != nil {
		b.Server(endpoint)
	}
}

func readPart(b *wire.Builder, role wire.Role, part *jsondoc.Node) {
	thought := role == wire.Assistant && part.Get("thought").True()
	for kind, value := range part.Members() {
		if value.Raw() == "null" {
			continue
		}
		switch kind {
		case "thought", "thoughtSignature", "videoMetadata", "mediaResolution", "partMetadata":
		case "text":
			if !thought {
				b.Text(role, "", value)
			}
		case "functionCall":
			b.LooseCall(part, readCall(value))
		case "functionResponse":
			id, from := value.Get("id").Text(), len(b.Parts)
			b.Text(wire.Result, id, value.Get("response"))
			for _, attached := range value.Get("parts").Items() {
				readFile(b, wire.Result, id, attached, cmp.Or(attached.Get("inlineData"), attached.Get("fileData")))
			}
			b.LooseResult(from, id, value.Get("name").Text(), part)
		case "inlineData", "fileData":
			readFile(b, role, "", part, value)
		case "toolResponse", "codeExecutionResult":
			b.Produced(wire.Quoted, "", value)
			if part.Get("thoughtSignature") != nil {
				b.Seal()
			}
		default:
			b.Unknown(role, "", value)
		}
	}
}

// ownFiles is where the provider keeps uploads, which it does not fetch.
const ownFiles = "https://generativelanguage.googleapis.com/"

func readFile(b *wire.Builder, role wire.Role, callID string, part, data *jsondoc.Node) {
	content := cmp.Or(data.Get("data"), data.Get("fileUri")).Text()
	if strings.HasPrefix(content, ownFiles) {
		content = ""
	}
	// A result's attachments have no form that holds text.
	if role == wire.Result {
		b.TextBlock = ""
	}
	b.File(role, callID, part, wire.File{Name: data.Get("displayName").Text(), MediaType: data.Get("mimeType").Text()}, content)
	b.TextBlock = textPart
}

func readCall(call *jsondoc.Node) wire.Call {
	return wire.Call{ID: call.Get("id").Text(), Name: call.Get("name").Text(), Args: cmp.Or(call.Get("args").Raw(), "{}")}
}
