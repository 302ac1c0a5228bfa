package anthropic

import (
	"cmp"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// KeepAlive implements [wire.Dialect].
func (Dialect) KeepAlive(*jsondoc.Node) frame.Frame {
	return frame.Frame{Name: "ping", Data: []byte(`{"type":"ping"}`)}
}

// Again implements [wire.Dialect].
func (Dialect) Again(next *wire.Next, said *wire.Said) {
	said.Structured = cmp.Or(next.Root.Get("output_config", "format"), next.Root.Get("output_format")) != nil
	messages := next.Root.Get("messages")
	results := `{"role":"user","content":[` + wire.List(said.Calls, func(r wire.Refused) string { return result(r.Refusal) }) + `]}`
	// A thread has the turn already, and only its newest message can be continued.
	if thread := next.Root.Get("thread"); thread != nil {
		next.Patch.Set(thread, jsondoc.Format(`{"type":"continue","previous_message_id":%s}`, said.ID))
		next.Patch.Set(messages, "["+results+"]")
		return
	}
	next.Append(messages, `{"role":"assistant","content":[%s]},%s`, []byte(wire.List(said.Blocks, resent)), []byte(results))
}

func result(r wire.Refusal) string {
	return jsondoc.Format(`{"type":"tool_result","tool_use_id":%s,"is_error":true,"content":%s}`, r.Call.ID, r.Text)
}

// resent returns a block as the API takes it back.
func resent(b wire.Block) string {
	if input := b.Text("partial_json"); jsondoc.Valid(input) {
		b["input"] = []byte(input)
	}
	delete(b, "partial_json")
	if b.Text("type") == "text" && b.Text("text") == "" {
		return ""
	}
	return b.JSON()
}

func isThinking(kind string) bool { return kind == "thinking" || kind == "redacted_thinking" }

// Join implements [wire.Dialect]. Later thinking is left out: it is signed over
// a history that the client never had.
func (Dialect) Join(e *wire.Event, s *wire.Seam) {
	switch cmp.Or(e.Root.Get("type").Text(), e.Name) {
	case "message_start":
		if s.Follows {
			e.Drop()
		}
	case "content_block_start":
		if s.Follows && isThinking(e.Root.Get("content_block", "type").Text()) {
			s.Omit(e)
		}
	case "message_delta", "message_stop":
		if s.Continues {
			e.Drop()
		}
	default:
		e.Carry(s.Earlier.Get("content"), e.Root.Get("content"))
		for _, block := range e.Root.Get("content").Items() {
			if s.Follows && isThinking(block.Get("type").Text()) {
				e.Patch.Remove(block)
			}
		}
	}
}

// Thinking implements [wire.Thinker].
func (Dialect) Thinking(said *wire.Said) string {
	return wire.List(said.Blocks, func(b wire.Block) string {
		if !isThinking(b.Text("type")) {
			return ""
		}
		return b.JSON()
	})
}

// Add implements [wire.Dialect].
func (Dialect) Add(e *wire.Event, a wire.Addition) {
	const block = `{"type":"tool_use","id":%s,"name":%s,"input":%s}`
	e.Patch.Set(cmp.Or(e.Root.Get("delta"), e.Root).Get("stop_reason"), `"tool_use"`)
	if !e.Stopped && !e.Last {
		e.Patch.Extend(e.Root, "content", wire.List(a.Calls, func(c wire.Call) string { return jsondoc.Format(block, c.ID, c.Name, []byte(c.Args)) }))
		return
	}
	for i, c := range a.Calls {
		announceBlock(e, a.Number+i, jsondoc.Format(block, c.ID, c.Name, []byte("{}")), jsondoc.Format(`{"type":"input_json_delta","partial_json":%s}`, c.Args))
	}
}
