package responses

import (
	"cmp"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// Framing implements [wire.Dialect].
func (Dialect) Framing() frame.Framing { return frame.SSE{} }

// Fault implements [wire.Dialect]. The API's error event is flat, but the SDKs
// raise only on a member called "error".
func (Dialect) Fault(message string) frame.Frame {
	return frame.Frame{Name: "error", Data: []byte(jsondoc.Format(
		`{"type":"error","code":"belay_refused","message":%[1]s,"param":null,"error":{"type":"server_error","code":"belay_refused","message":%[1]s}}`, message))}
}

// Read implements [wire.Dialect].
func (Dialect) Read(e *wire.Event) {
	slot := e.Root.Get("output_index").Int()
	e.Number(e.Root.Get("output_index"))
	switch kind := cmp.Or(e.Root.Get("type").Text(), e.Name); kind {
	case "":
		readResponse(e, e.Root, func(n *jsondoc.Node) { e.Text(0, n) })
	case "error":
		e.Last, e.Failed = true, true
	case "response.completed", "response.incomplete", "response.failed":
		e.Last = true
		readResponse(e, e.Root.Get("response"), e.Aside)
	case "response.output_text.delta":
		e.Text(0, e.Root.Get("delta"))
	case "response.output_text.done":
		e.Aside(e.Root.Get("text"))
	case "response.content_part.added", "response.content_part.done":
		e.Aside(e.Root.Get("part", "text"))
	case "response.output_item.added":
		readOutput(e, e.Root.Get("item"), wire.Piece{Slot: slot, Form: wire.Draft}, e.Aside)
	case "response.output_item.done":
		e.Block(slot, e.Root.Get("item"))
		readOutput(e, e.Root.Get("item"), wire.Piece{Slot: slot, Form: wire.Whole}, e.Aside)
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		e.Pieces = append(e.Pieces, wire.Piece{Call: wire.Call{Args: e.Root.Get("delta").Text()}, Slot: slot})
	case "response.function_call_arguments.done", "response.custom_tool_call_input.done":
		call := wire.Call{Name: e.Root.Get("name").Text(), Args: cmp.Or(e.Root.Get("arguments"), e.Root.Get("input")).Value()}
		e.Pieces = append(e.Pieces, wire.Piece{Call: call, Slot: slot, Form: wire.Whole})
	default:
		readResponse(e, e.Root.Get("response"), e.Aside)
		// Any other event about a call goes wherever the call does.
		if e.Root.Get("output_index") != nil {
			e.Pieces = append(e.Pieces, wire.Piece{Slot: slot, IfOpen: true})
		}
	}
}

func readResponse(e *wire.Event, response *jsondoc.Node, text func(*jsondoc.Node)) {
	e.ID, e.Failed = response.Get("id").Text(), response.Get("status").Text() == "failed"
	e.Aside(response.Get("output_text"))
	e.Usage(response, "usage")
	for slot, item := range response.Get("output").Items() {
		e.Block(slot, item)
		readOutput(e, item, wire.Piece{Slot: wire.AnySlot, Form: wire.Whole, At: item}, text)
	}
}

func readOutput(e *wire.Event, item *jsondoc.Node, piece wire.Piece, text func(*jsondoc.Node)) {
	var isCall bool
	if piece.Call, piece.Free, isCall = readCall(item); isCall {
		e.Pieces = append(e.Pieces, piece)
	} else if item.Get("type").Text() == "message" {
		for _, block := range item.Get("content").Items() {
			text(block.Get("text"))
		}
	} else if piece.Form == wire.Whole {
		readItem(e.Hosted(), item)
	}
}

// Amend implements [wire.Dialect].
func (Dialect) Amend(e *wire.Event, r *wire.Ruling) {
	r.Renumber(e, e.Root.Get("output_index"))
	if len(e.Pieces) == 0 {
		return
	}
	dropOrphans(e, r, cmp.Or(e.Root.Get("response"), e.Root))
	id, notice, itemFormat := noticeID, r.Notice(0), messageFormat+"}"
	if notice == "" {
		return
	}
	if r.Continued {
		// Clients that parse the answer pass over commentary.
		id, itemFormat = joinedID+wire.LastDecision(notice)+"_", messageFormat+`,"phase":"commentary"}`
	}
	id += strings.TrimPrefix(r.ID, "resp_")
	id = id[:min(len(id), maxID)]
	part := []byte(jsondoc.Format(partFormat, notice))
	item := jsondoc.Format(itemFormat, id, "completed", part)
	first := e.Pieces[0]
	if first.At != nil {
		e.Patch.Insert(first.At, item)
	}
	// Some clients read only the events, others only the final response.
	if !first.First() || e.Raw == nil {
		return
	}
	announce := announcer(e, max(first.Slot, 0))
	announce("output_item.added", `"item":`+itemFormat, id, "in_progress", []byte{})
	announce("content_part.added", `"item_id":%s,"content_index":0,"part":`+partFormat, id, "")
	announce("output_text.delta", `"item_id":%s,"content_index":0,"delta":%s,"logprobs":[]`, id, notice)
	announce("output_text.done", `"item_id":%s,"content_index":0,"text":%s,"logprobs":[]`, id, notice)
	announce("content_part.done", `"item_id":%s,"content_index":0,"part":%s`, id, part)
	announce("output_item.done", `"item":%s`, []byte(item))
}

// announcer returns a function that puts an event about one item ahead of e.
func announcer(e *wire.Event, index int) func(kind, rest string, args ...any) {
	return func(kind, rest string, args ...any) {
		head := []any{"response." + kind, e.Root.Get("sequence_number").Int(), index}
		e.Announce("response."+kind, `{"type":%s,"sequence_number":%d,"output_index":%d,`+rest+`}`, append(head, args...)...)
	}
}

const (
	messageFormat = `{"id":%s,"type":"message","role":"assistant","status":%s,"content":[%s]`
	partFormat    = `{"type":"output_text","text":%s,"annotations":[],"logprobs":[]}`
	// noticeID starts the id of the message that stands for a refused call.
	noticeID = "msg_belay_"
	// joinedID goes on with the decision's id, since a client may send back only a reference.
	joinedID = noticeID + "on_"
	// maxID is the longest id that the API accepts back.
	maxID = 64
)
