// Package a2a reads the Agent2Agent protocol over HTTP, in versions 0.3 and 1.0, as
// JSON-RPC and as REST. Start at [ReadRequest] and [Said].
package a2a

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// A Request is a message to another agent, or a question about the task that it started.
type Request struct {
	// Texts are the message's parts, which that agent will take for its user's words.
	Texts []string
	// nodes has the string that holds each of the texts, and nil for data.
	nodes []*jsondoc.Node
	// id is the JSON-RPC id as it was written, and empty over REST.
	id string
}

// ReadRequest reads the body of a POST. It returns nil if that is not A2A.
func ReadRequest(r *http.Request, body []byte, lim wire.Limits) (*Request, error) {
	rest := strings.HasSuffix(r.URL.Path, "/message:send") || strings.HasSuffix(r.URL.Path, "/message:stream")
	// Most bodies can be passed over unparsed.
	if !rest && !bytes.Contains(body, []byte(`"jsonrpc"`)) || r.Header.Get("Mcp-Session-Id") != "" {
		return nil, nil
	}
	root, err := wire.Parse(body, lim.Depth)
	if err != nil {
		return nil, nil //nolint:nilerr // it is ruled on like any other request
	}
	request, message := &Request{}, root.Get("message")
	if !rest {
		if !slices.ContainsFunc(root.Readings("method"), func(n *jsondoc.Node) bool { return isMethod(n.Text(), root) }) {
			return nil, nil
		}
		request.id, message = cmp.Or(root.Get("id").Raw(), "null"), root.Get("params", "message")
	}
	request.Texts, request.nodes = partsOf(message)
	return request, root.Err()
}

func isMethod(method string, root *jsondoc.Node) bool {
	switch method {
	case "SendMessage", "SendStreamingMessage", "GetTask", "SubscribeToTask", "message/send", "message/stream", "tasks/resubscribe":
		return true
	}
	// MCP has a method of this name too.
	return method == "tasks/get" && root.Get("params", "id") != nil
}

// partsOf returns the parts of a message or an artifact, with data as its JSON.
func partsOf(n *jsondoc.Node) (texts []string, nodes []*jsondoc.Node) {
	for _, part := range cmp.Or(n.Get("parts"), n.Get("content")).Items() {
		node, data := part.Get("text"), part.Get("data").Raw()
		text := node.Text() + data
		if data != "" {
			node = nil
		}
		if text != "" {
			texts, nodes = append(texts, text), append(nodes, node)
		}
	}
	return texts, nodes
}

func textsOf(n *jsondoc.Node) []string {
	texts, _ := partsOf(n)
	return texts
}

// IsProse reports whether one of the texts is a text part, as against data.
func (r *Request) IsProse(i int) bool { return r.nodes[i] != nil }

// Edit returns the body with other prose in place of the request's, or nil if it is all the same.
func (r *Request) Edit(body []byte, texts []string) []byte {
	var patch jsondoc.Patch
	for i, text := range texts {
		if text != r.Texts[i] {
			patch.Set(r.nodes[i], jsondoc.Quote(text))
		}
	}
	if !patch.Changed() {
		return nil
	}
	return patch.Apply(body)
}

// Refuse returns the status and the JSON that answer the request in the agent's place.
func (r *Request) Refuse(text string) (status int, body []byte) {
	if r.id == "" {
		return http.StatusForbidden, []byte(jsondoc.Format(`{"error":{"code":403,"status":"PERMISSION_DENIED","message":%s}}`, text))
	}
	// The code is outside the ranges that JSON-RPC and A2A reserve.
	return http.StatusOK, []byte(jsondoc.Format(`{"jsonrpc":"2.0","id":%s,"error":{"code":40300,"message":%s}}`, []byte(r.id), text))
}

// Said returns what the other agent says in a reply, whole or streamed. That leaves out the
// caller's own messages, which a task's history repeats. A reply that is not A2A is all text.
func Said(body []byte, lim wire.Limits) string {
	var said strings.Builder
	events := [][]byte{body}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		events = nil
		for f := range wire.NewPipe(frame.SSE{}, io.Discard, bytes.NewReader(body), lim).Frames() {
			if len(f.Data) > 0 {
				events = append(events, bytes.Clone(f.Data))
			}
		}
	}
	for _, event := range events {
		root, err := wire.Parse(event, lim.Depth)
		if err != nil {
			return string(body)
		}
		if gather(&said, root); root.Err() != nil {
			return string(body)
		}
	}
	if len(events) == 0 {
		return string(body)
	}
	return strings.TrimSpace(said.String())
}

func gather(said *strings.Builder, n *jsondoc.Node) {
	if role := n.Get("role").Text(); role == "user" || role == "ROLE_USER" {
		return
	}
	// The pieces of a streamed artifact are one text.
	if n.Get("append").True() {
		said.WriteString(strings.Join(textsOf(n.Get("artifact")), ""))
		return
	}
	for _, text := range textsOf(n) {
		said.WriteString("\n\n" + text)
	}
	for _, key := range [...]string{"result", "task", "statusUpdate", "artifactUpdate", "status", "message", "msg", "artifact", "artifacts", "history"} {
		for _, inner := range n.Get(key).Items() {
			gather(said, inner)
		}
	}
	if failure := n.Get("error"); failure != nil {
		said.WriteString("\n\n" + failure.Raw())
	}
}
