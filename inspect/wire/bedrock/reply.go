package bedrock

import (
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// Framing implements [wire.Dialect].
func (Converse) Framing() frame.Framing { return eventStream{} }

// Fault implements [wire.Dialect].
func (Converse) Fault(message string) frame.Frame {
	return frame.Frame{Name: exception + "modelStreamErrorException", Data: []byte(jsondoc.Format(`{"message":%s}`, message))}
}

// unwrap returns an event's name and content. Under InvokeModel, Amazon's own
// models send the same events with the name as a key.
func unwrap(e *wire.Event) (name string, content *jsondoc.Node) {
	if e.Name == chunk {
		for name, content := range e.Root.Members() {
			if strings.HasPrefix(name, "contentBlock") || strings.HasPrefix(name, "message") || name == "metadata" {
				return name, content
			}
		}
	}
	return e.Name, e.Root
}

// Read implements [wire.Dialect].
func (Converse) Read(e *wire.Event) {
	name, content := unwrap(e)
	slot := content.Get("contentBlockIndex").Int()
	e.Number(content.Get("contentBlockIndex"))
	e.Usage(content, "usage", "metrics")
	switch name {
	case "":
		for slot, block := range content.Get("output", "message", "content").Items() {
			e.Text(0, block.Get("text"))
			e.Block(slot, block)
			for _, cited := range block.Get("citationsContent", "content").Items() {
				e.Text(0, cited.Get("text"))
			}
			if use := block.Get("toolUse"); forClient(use) {
				e.Pieces = append(e.Pieces, wire.Piece{Call: readCall(use), Slot: slot, Form: wire.Whole, At: block})
			}
			readHosted(e, block.Get("toolResult", "content"))
		}
	case "contentBlockStart":
		if use := content.Get("start", "toolUse"); forClient(use) {
			e.Pieces = append(e.Pieces, wire.Piece{Call: readCall(use), Slot: slot, Form: wire.Draft})
		}
	case "contentBlockDelta":
		e.Text(0, content.Get("delta", "text"))
		e.Grow(slot, "text", content.Get("delta", "text"))
		reasoning := content.Get("delta", "reasoningContent")
		e.Grow(slot, "reasoning", reasoning.Get("text"))
		e.Grow(slot, "signature", reasoning.Get("signature"))
		e.Grow(slot, "redactedContent", reasoning.Get("redactedContent"))
		readHosted(e, content.Get("delta", "toolResult"))
		e.Pieces = append(e.Pieces, wire.Piece{Call: readCall(content.Get("delta", "toolUse")), Slot: slot, IfOpen: true})
	case "contentBlockStop":
		e.Pieces = append(e.Pieces, wire.Piece{Slot: slot, IfOpen: true})
	default:
		e.Trailed, e.Failed = name == "messageStop", strings.HasPrefix(name, exception)
		e.Last = e.Trailed || e.Failed
	}
	if reason := content.Get("stopReason"); reason.Text() == "tool_use" {
		e.StopReason(0, reason, "end_turn")
	}
}

func readHosted(e *wire.Event, result *jsondoc.Node) {
	for _, block := range result.Items() {
		readContent(e.Hosted(), wire.Quoted, "", block)
	}
}

// forClient reports whether a use of a tool is the agent's to carry out.
func forClient(use *jsondoc.Node) bool {
	return use != nil && use.Get("type").Text() != "server_tool_use"
}

// Amend implements [wire.Dialect].
func (Converse) Amend(e *wire.Event, r *wire.Ruling) {
	_, content := unwrap(e)
	r.Renumber(e, content.Get("contentBlockIndex"))
	if len(e.Pieces) == 0 || !e.Pieces[0].First() || r.Notice(0) == "" {
		return
	}
	first := e.Pieces[0]
	if first.At != nil {
		e.Patch.Insert(first.At, jsondoc.Format(textBlock, r.Notice(0)))
		return
	}
	announce(e, "contentBlockDelta", `{"contentBlockIndex":%d,"delta":{"text":%s}}`, first.Slot, r.Notice(0))
	announce(e, "contentBlockStop", `{"contentBlockIndex":%d}`, first.Slot)
}

func announce(e *wire.Event, name, format string, args ...any) {
	if e.Name == chunk {
		name, format = chunk, `{"`+name+`":`+format+`}`
	}
	e.Announce(name, format, args...)
}
