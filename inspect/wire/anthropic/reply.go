package anthropic

import (
	"cmp"
	"net/http"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// Framing implements [wire.Dialect].
func (Dialect) Framing() frame.Framing { return frame.SSE{} }

// Fault implements [wire.Dialect].
func (d Dialect) Fault(message string) frame.Frame {
	_, body := d.Error(http.StatusBadGateway, message)
	return frame.Frame{Name: "error", Data: body}
}

// Read implements [wire.Dialect].
func (Dialect) Read(e *wire.Event) {
	slot := e.Root.Get("index").Int()
	e.Number(e.Root.Get("index"))
	switch cmp.Or(e.Root.Get("type").Text(), e.Name) {
	case "message_start":
		readMessage(e, e.Root.Get("message"))
	case "content_block_start":
		block := e.Root.Get("content_block")
		readProse(e, slot, block)
		if block.Get("type").Text() == "tool_use" {
			piece := wire.Piece{Call: readCall(block), Slot: slot, Form: wire.Whole}
			if block.Get("input").Empty() {
				piece.Form = wire.Draft
			}
			e.Pieces = append(e.Pieces, piece)
		}
	case "content_block_delta":
		e.Text(0, e.Root.Get("delta", "text"))
		readDelta(e, slot, e.Root.Get("delta"))
		// The provider's own tools stream their input in the same way.
		call := wire.Call{Args: e.Root.Get("delta", "partial_json").Text()}
		e.Pieces = append(e.Pieces, wire.Piece{Call: call, Slot: slot, IfOpen: true})
	case "content_block_stop":
		e.Pieces = append(e.Pieces, wire.Piece{Slot: slot, IfOpen: true})
	case "message_delta":
		e.Stopped = e.Root.Get("delta", "stop_reason") != nil
		e.Usage(e.Root, "usage")
		readStop(e, e.Root.Get("delta"))
	case "message_stop":
		e.Last = true
	case "error":
		e.Last, e.Failed = true, true
	default:
		readMessage(e, e.Root)
	}
}

func readDelta(e *wire.Event, slot int, delta *jsondoc.Node) {
	for key, more := range delta.Members() {
		if key == "citation" {
			e.Grow(slot, "citations", more)
		} else if key != "type" && more.IsString() {
			e.Grow(slot, key, more)
		}
	}
}

func readMessage(e *wire.Event, message *jsondoc.Node) {
	e.ID = message.Get("id").Text()
	e.Usage(message, "usage")
	for slot, block := range message.Get("content").Items() {
		readProse(e, slot, block)
		if block.Get("type").Text() == "tool_use" {
			e.Pieces = append(e.Pieces, wire.Piece{Call: readCall(block), Slot: slot, Form: wire.Whole, At: block})
		}
	}
	readStop(e, message)
}

// readProse marks a block's text, and what the provider's own tools did.
func readProse(e *wire.Event, slot int, block *jsondoc.Node) {
	e.Block(slot, block)
	e.Text(0, block.Get("text"))
	if strings.Contains(block.Get("type").Text(), "_tool_") {
		readBlock(e.Hosted(), wire.Assistant, block)
	}
}

func readStop(e *wire.Event, message *jsondoc.Node) {
	if reason := message.Get("stop_reason"); reason.Text() == "tool_use" {
		e.StopReason(0, reason, "end_turn")
	}
}

// Amend implements [wire.Dialect].
func (Dialect) Amend(e *wire.Event, r *wire.Ruling) {
	r.Renumber(e, e.Root.Get("index"))
	closeHosted(e, r)
	if len(e.Pieces) == 0 || !e.Pieces[0].First() || r.Notice(0) == "" {
		return
	}
	first := e.Pieces[0]
	if first.At != nil {
		e.Patch.Insert(first.At, jsondoc.Format(textBlock, r.Notice(0)))
		return
	}
	announceBlock(e, first.Slot, jsondoc.Format(textBlock, ""), jsondoc.Format(`{"type":"text_delta","text":%s}`, r.Notice(0)))
}
