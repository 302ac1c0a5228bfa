package mcp

import (
	"cmp"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// A Result is one message from a server: an answer, a notification or a request
// of its own. All of it is untrusted.
type Result struct {
	// ID is the id of the request that it answers, if any. It is also the
	// CallID of its parts, apart from definitions.
	ID    string
	Parts []wire.Part
	Tools []wire.Tool
	// Task names the task that the message starts or reports on. Its result
	// comes as the answer to a later request; see [Request.Tasks].
	Task string
	// Endpoint is where a 2024-11-05 server wants requests posted, relative to
	// the stream's URL. Their answers come on that stream. Nothing else is set.
	Endpoint string
}

type reader struct {
	wire.Builder
	id string
}

func readResult(message *jsondoc.Node) (Result, error) {
	r := &reader{Builder: wire.Builder{TextBlock: `{"type":"text","text":%s}`}}
	if message.Get("method") == nil {
		r.id = message.Get("id").Raw()
	}
	result, params := message.Get("result"), message.Get("params")
	r.result(result, true)
	r.Text(wire.Quoted, r.id, message.Get("error", "message"))
	r.Text(wire.Quoted, r.id, message.Get("error", "data"))
	r.result(params, true)
	task := cmp.Or(result.Get("task", "taskId"), result.Get("taskId"), params.Get("taskId"))
	_, err := r.Finish(message)
	return Result{ID: r.id, Parts: r.Parts, Tools: r.Tools, Task: task.Text()}, err
}

// result reads the members of a result, or of a server's own message. A task's
// status holds the call's result, one level down.
func (r *reader) result(result *jsondoc.Node, outer bool) {
	for key, value := range result.Members() {
		switch {
		case bookkeeping(key), !value.IsString() && !value.IsObject() && !value.IsArray():
		case key == "content":
			for _, block := range value.Items() {
				r.block(wire.Result, block)
			}
		case key == "structuredContent":
			r.Text(wire.Result, r.id, value)
		case key == "contents":
			for _, resource := range value.Items() {
				r.resource(resource, resource, jsondoc.Format(`{"uri":%s,"text":`, resource.Get("uri").Text()))
			}
		case key == "messages":
			for _, message := range value.Items() {
				for _, block := range message.Get("content").Items() {
					r.block(wire.Quoted, block)
				}
			}
		case key == "tools":
			for _, tool := range value.Items() {
				r.tool(tool)
			}
		case key == "result" && outer:
			r.result(value, false)
		default:
			r.Text(wire.Quoted, r.id, value)
		}
	}
}

// bookkeeping reports whether a member is for the client's own use, and is not
// shown to a model.
func bookkeeping(key string) bool {
	switch key {
	case "_meta", "resultType", "requestState", "nextCursor", "cacheScope", "protocolVersion", "supportedVersions", "capabilities",
		"progressToken", "taskId", "status", "createdAt", "lastUpdatedAt", "level":
		return true
	}
	return false
}

func (r *reader) block(role wire.Role, block *jsondoc.Node) {
	switch block.Get("type").Text() {
	case "text":
		r.Text(role, r.id, block.Get("text"))
	case "image", "audio":
		r.File(role, r.id, block, wire.File{MediaType: block.Get("mimeType").Text()}, block.Get("data").Text())
	case "resource":
		r.resource(block, block.Get("resource"), `{"type":"text","text":`)
	default:
		r.Text(wire.Quoted, r.id, block)
	}
}

// resource reads the contents of a resource. If they are a file and are
// withheld, the object that opens with standIn takes the place of at.
func (r *reader) resource(at, resource *jsondoc.Node, standIn string) {
	r.Text(wire.Quoted, r.id, resource.Get("text"))
	if blob := resource.Get("blob"); blob != nil {
		usual := r.TextBlock
		r.TextBlock = strings.ReplaceAll(standIn, "%", "%%") + "%s}"
		r.File(wire.Quoted, r.id, at, wire.File{Name: resource.Get("uri").Text(), MediaType: resource.Get("mimeType").Text()}, blob.Text())
		r.TextBlock = usual
	}
}

func (r *reader) tool(tool *jsondoc.Node) {
	name := tool.Get("name").Text()
	r.Tool(name, tool.Get("description"), tool.Get("inputSchema"))
	r.Tools[len(r.Tools)-1].Destructive = tool.Get("annotations", "destructiveHint").True() && !tool.Get("annotations", "readOnlyHint").True()
	for _, prose := range []*jsondoc.Node{tool.Get("title"), tool.Get("annotations", "title"), tool.Get("outputSchema")} {
		r.Text(wire.Definition, name, prose)
	}
}
