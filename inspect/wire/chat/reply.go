package chat

import (
	"net/http"
	"strconv"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// oldSlot is the slot of a function_call, which has no index.
const oldSlot = -2

// signed is the member of a turn's first call in which Gemini's endpoint puts its signature.
const signed = "extra_content"

// Framing implements [wire.Dialect].
func (Dialect) Framing() frame.Framing { return frame.SSE{} }

// Fault implements [wire.Dialect].
func (d Dialect) Fault(message string) frame.Frame {
	_, body := d.Error(http.StatusBadGateway, message)
	return frame.Frame{Data: body}
}

// Read implements [wire.Dialect].
func (Dialect) Read(e *wire.Event) {
	e.ID, e.Failed = e.Root.Get("id").Text(), e.Root.Get("error") != nil
	e.Last = e.Failed
	e.Usage(e.Root, "usage")
	for place, choice := range e.Root.Get("choices").Items() {
		lane := laneOf(place, choice)
		e.Text(lane, choice.Get("text"))
		readChoice(e, lane, choice.Get("delta"), wire.Fragment)
		readChoice(e, lane, choice.Get("message"), wire.Whole)
		reason := choice.Get("finish_reason")
		e.Stopped = e.Stopped || reason.Text() != ""
		if reason.Text() == "tool_calls" || reason.Text() == "function_call" {
			e.StopReason(lane, reason, "stop")
		}
	}
}

func laneOf(place int, choice *jsondoc.Node) int {
	if index := choice.Get("index"); index != nil {
		return index.Int()
	}
	return place
}

func readChoice(e *wire.Event, lane int, message *jsondoc.Node, form wire.Form) {
	if message == nil {
		return
	}
	// Servers that show the model's reasoning want it back with its calls.
	for _, key := range []string{"content", "reasoning_content", "reasoning", "reasoning_details", "thinking_blocks"} {
		e.Grow(0, key, message.Get(key))
	}
	for _, block := range message.Get("content").Items() {
		e.Text(lane, block)
		e.Text(lane, block.Get("text"))
	}
	for _, item := range message.Get("tool_calls").Items() {
		call, free := readCall(item)
		index := item.Get("index")
		e.Number(index)
		opens := form == wire.Whole || index == nil && call.Name != "" && call.ID == ""
		e.Pieces = append(e.Pieces, wire.Piece{Call: call, Lane: lane, Slot: index.Int(), Opens: opens, Form: form, Free: free, At: item})
	}
	if old := message.Get("function_call"); old != nil {
		if call, _ := readCall(old); call.Name+call.Args != "" {
			e.Pieces = append(e.Pieces, wire.Piece{Call: call, Lane: lane, Slot: oldSlot, Opens: form == wire.Whole, Form: form, At: old})
		}
	}
}

// Amend implements [wire.Dialect].
func (Dialect) Amend(e *wire.Event, r *wire.Ruling) {
	for _, p := range e.Pieces {
		if r.Refuses(p.Lane) && !p.Refused() {
			e.Patch.Set(p.At.Get("index"), strconv.Itoa(p.Rank()))
			// The next turn fails without the signature, so it passes to the call that is first now.
			if signature := r.Opening(p.Lane).Get(signed); signature != nil && p.Rank() == 0 && p.Name != "" && p.At.Get(signed) == nil {
				e.Patch.Put(p.At, signed, signature.Raw())
			}
		}
	}
	for place, choice := range e.Root.Get("choices").Items() {
		for _, key := range []string{"delta", "message"} {
			AmendMessage(e, r, laneOf(place, choice), choice.Get(key), "content")
		}
	}
}

// AmendMessage adds a lane's notice to the message that holds its first call,
// and removes a list of calls that is left empty: the API would reject it.
func AmendMessage(e *wire.Event, r *wire.Ruling, lane int, message *jsondoc.Node, textKey string) {
	if !r.Refuses(lane) {
		return
	}
	first, kept := false, false
	for _, p := range e.PiecesIn(message) {
		first, kept = first || p.First(), kept || !p.Refused()
	}
	if !kept {
		e.Patch.Remove(message.Get("tool_calls"))
	}
	if content := message.Get(textKey); first && content.IsArray() {
		e.Patch.Prepend(content, jsondoc.Format(`{"type":"text","text":%s}`, r.Notice(lane)))
	} else if first {
		e.Patch.AppendText(message, textKey, r.Notice(lane))
	}
}
