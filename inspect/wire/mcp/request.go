// Package mcp reads the Model Context Protocol over HTTP, in every revision
// from 2024-11-05 to 2026-07-28. Start at [ReadRequest] and [GuardReply].
package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// A Request is the body of one POST: a message, or a batch of them.
type Request struct {
	// Calls are what the server is asked to do. An ID is the JSON-RPC id as it
	// was written. A message that parsers would read differently gives a call
	// for each reading. Reading a resource or a prompt is a call named for its
	// method, and so is any method that belay does not know.
	Calls []wire.Call
	// Cancelled are the ids of earlier requests that the client has given up.
	Cancelled []string
	// Tasks maps the id of a request that asks about a task to that task.
	Tasks map[string]string
	// Foreign means that a message has members which JSON-RPC does not define,
	// and which a server of another kind might act on.
	Foreign bool

	batch    bool
	awaiting []awaited
}

// An awaited is a message that expects an answer.
type awaited struct{ id, method string }

// Awaits reports whether any message expects an answer.
func (r *Request) Awaits() bool { return len(r.awaiting) > 0 }

const toolsCall = "tools/call"

// ReadRequest reads the body of a POST. It returns nil if that is not MCP.
func ReadRequest(header http.Header, body []byte, lim wire.Limits) (*Request, error) {
	claimed := header.Get("Mcp-Session-Id") != "" || header.Get("Mcp-Protocol-Version") != "" || header.Get("Mcp-Method") != ""
	// Most bodies can be passed over unparsed. Escapes could hide the version.
	if len(body) == 0 || !claimed && !bytes.Contains(body, []byte(`"2.0"`)) && !bytes.Contains(body, []byte(`\u00`)) {
		return nil, nil
	}
	root, err := wire.Parse(bytes.TrimPrefix(body, []byte("\ufeff")), lim.Depth)
	if err != nil {
		if claimed {
			return nil, err
		}
		return nil, nil
	}
	if !speaksMCP(root, claimed) {
		return nil, root.Err()
	}
	if err := checkBatch(root); err != nil {
		return nil, err
	}
	req := &Request{batch: root.IsArray()}
	for _, message := range root.Items() {
		err := cmp.Or(req.read(message), checkMirrors(header, message))
		if err = cmp.Or(root.Err(), err); err != nil {
			return nil, err
		}
	}
	return req, nil
}

// maxBatch bounds the messages of a batch, each of which is decided and recorded.
const maxBatch = 1000

func checkBatch(root *jsondoc.Node) error {
	if root.Len() > maxBatch {
		return fmt.Errorf("the JSON-RPC batch has more messages than the limit of %d", maxBatch)
	}
	return root.Err()
}

// speaksMCP tells MCP from the other protocols that use JSON-RPC.
func speaksMCP(root *jsondoc.Node, claimed bool) bool {
	if root.IsObject() {
		return isMessage(root, claimed)
	}
	for _, item := range root.Scan() {
		if isMessage(item, claimed) {
			return true
		}
	}
	return false
}

func isMessage(message *jsondoc.Node, claimed bool) bool {
	if message.Readings("jsonrpc") == nil {
		return false
	}
	methods := message.Readings("method")
	return claimed || slices.ContainsFunc(methods, func(n *jsondoc.Node) bool { return acts(n.Text()) || routine(n.Text()) }) ||
		// This is the client's answer to a request from the server.
		methods == nil && (message.Readings("result") != nil || message.Readings("error") != nil)
}

func acts(method string) bool {
	return method == toolsCall || method == "resources/read" || method == "prompts/get"
}

// routine reports whether a method only keeps the protocol going.
func routine(method string) bool {
	switch method {
	case "initialize", "ping", "server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list",
		"resources/subscribe", "resources/unsubscribe", "subscriptions/listen", "completion/complete", "logging/setLevel",
		"tasks/get", "tasks/result", "tasks/list", "tasks/cancel", "tasks/update":
		return true
	}
	return strings.HasPrefix(method, "notifications/")
}

// maxReadings bounds the calls that one message can turn into.
const maxReadings = 16

func (r *Request) read(message *jsondoc.Node) error {
	if !message.IsObject() {
		return errors.New("a JSON-RPC batch holds something other than a message")
	}
	for key := range message.Members() {
		r.Foreign = r.Foreign || !slices.Contains([]string{"jsonrpc", "id", "method", "params", "result", "error"}, key)
	}
	id, method, params := message.Get("id").Raw(), message.Get("method").Text(), message.Get("params")
	if id != "" && method != "" {
		r.awaiting = append(r.awaiting, awaited{id, method})
	}
	switch {
	case method == toolsCall:
		return r.readCall(id, params)
	case method == "notifications/cancelled":
		r.Cancelled = append(r.Cancelled, params.Get("requestId").Raw())
	case method == "tasks/get", method == "tasks/result":
		if r.Tasks == nil {
			r.Tasks = map[string]string{}
		}
		r.Tasks[id] = params.Get("taskId").Text()
	case method != "" && !routine(method):
		r.Calls = append(r.Calls, wire.Call{ID: id, Name: method, Args: withoutMeta(params), Kind: method})
	}
	return nil
}

func (r *Request) readCall(id string, params *jsondoc.Node) error {
	names, arguments := params.Readings("name"), params.Readings("arguments")
	if names == nil {
		return errors.New(`a tools/call has no "name"`)
	}
	if arguments == nil {
		arguments = []*jsondoc.Node{nil}
	}
	if len(names)*len(arguments) > maxReadings {
		return fmt.Errorf(`a tools/call repeats "name" or "arguments" so that it has over %d readings`, maxReadings)
	}
	for _, name := range names {
		for _, args := range arguments {
			r.Calls = append(r.Calls, wire.Call{ID: id, Name: name.Value(), Args: cmp.Or(args.Value(), "{}"), Kind: toolsCall})
		}
	}
	return nil
}

// withoutMeta leaves out what the client says about itself.
func withoutMeta(params *jsondoc.Node) string {
	if !params.IsObject() {
		return cmp.Or(params.Raw(), "{}")
	}
	object := append(make([]byte, 0, len(params.Raw())), '{')
	for key, value := range params.Scan() {
		if key != "_meta" {
			object = append(append(append(jsondoc.AppendQuote(object, key), ':'), value.Raw()...), ',')
		}
	}
	return jsondoc.View(append(bytes.TrimSuffix(object, []byte(",")), '}'))
}
