// Package ollama is Ollama's own API: /api/chat and /api/generate. Start at
// [Dialect].
package ollama

import (
	"cmp"
	"net/http"

	"belay/inspect/wire"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// Dialect implements [wire.Dialect].
type Dialect struct{}

// Name implements [wire.Dialect].
func (Dialect) Name() string { return "ollama" }

// Error implements [wire.Dialect].
func (Dialect) Error(_ int, message string) (http.Header, []byte) {
	return wire.ErrorHeader(), []byte(jsondoc.Format(`{"error":%s}`, message))
}

// Request implements [wire.Dialect]. A request with no messages is valid:
// it loads the model.
func (d Dialect) Request(root *jsondoc.Node) (*wire.Request, error) {
	b := &wire.Builder{Dialect: d.Name()}
	chat.ReadTools(b, root.Get("tools"))
	b.Text(wire.System, "", root.Get("system"))
	b.Text(wire.User, "", root.Get("prompt"))
	readImages(b, wire.User, "", root)
	for message := range b.Each(root.Get("messages")) {
		readMessage(b, message)
	}
	return b.Finish(root)
}

func readMessage(b *wire.Builder, message *jsondoc.Node) {
	role, callID := wire.RoleOf(message.Get("role").Text()), ""
	if role == wire.Result {
		callID = message.Get("tool_call_id").Text()
		defer b.LooseResult(len(b.Parts), callID, message.Get("tool_name").Text(), message)
	}
	b.Text(role, callID, message.Get("content"))
	readImages(b, role, callID, message)
	for _, item := range message.Get("tool_calls").Items() {
		b.LooseCall(item, readCall(item))
	}
}

func readImages(b *wire.Builder, role wire.Role, callID string, message *jsondoc.Node) {
	for _, image := range message.Get("images").Items() {
		b.File(role, callID, image, wire.File{}, image.Text())
	}
}

func readCall(item *jsondoc.Node) wire.Call {
	return wire.Call{ID: item.Get("id").Text(), Name: item.Get("function", "name").Text(), Args: item.Get("function", "arguments").Value()}
}

// Framing implements [wire.Dialect].
func (Dialect) Framing() frame.Framing { return frame.Lines{} }

// Fault implements [wire.Dialect].
func (d Dialect) Fault(message string) frame.Frame {
	_, body := d.Error(http.StatusBadGateway, message)
	return frame.Frame{Data: body}
}

// Read implements [wire.Dialect].
func (Dialect) Read(e *wire.Event) {
	e.Failed = e.Root.Get("error") != nil
	if e.Last = e.Root.Get("done").True() || e.Failed; e.Last {
		e.Usage(e.Root, "prompt_eval_count", "eval_count", "total_duration", "load_duration", "prompt_eval_duration", "eval_duration")
	}
	e.Grow(0, "content", e.Root.Get("message", "content"))
	e.Grow(0, "thinking", e.Root.Get("message", "thinking"))
	e.Text(0, e.Root.Get("response"))
	e.Text(0, e.Root.Get("message", "content"))
	for _, item := range cmp.Or(e.Root.Get("message"), e.Root).Get("tool_calls").Items() {
		e.Pieces = append(e.Pieces, wire.Piece{Call: readCall(item), Opens: true, Form: wire.Whole, At: item})
	}
}

// Amend implements [wire.Dialect].
func (Dialect) Amend(e *wire.Event, r *wire.Ruling) {
	if message := e.Root.Get("message"); message != nil {
		chat.AmendMessage(e, r, 0, message, "content")
	} else {
		chat.AmendMessage(e, r, 0, e.Root, "response")
	}
}
