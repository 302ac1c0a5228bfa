package chat

import (
	"cmp"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// KeepAlive implements [wire.Dialect]. Some clients time chunks and not bytes,
// but none takes an empty chunk before the one that has the role.
func (Dialect) KeepAlive(last *jsondoc.Node) frame.Frame {
	if last.Get("choices").Len() == 0 || last.Get("created") == nil {
		return wire.Comment()
	}
	return frame.Frame{Data: []byte(jsondoc.Format(`{"id":%s,"object":"chat.completion.chunk","created":%d,"model":%s,"choices":[{"index":0,"delta":{},"finish_reason":null}]}`,
		last.Get("id").Text(), last.Get("created").Int(), last.Get("model").Text()))}
}

// Again implements [wire.Dialect].
func (Dialect) Again(next *wire.Next, said *wire.Said) {
	said.Structured = strings.HasPrefix(next.Root.Get("response_format", "type").Text(), "json")
	message := Message(said)
	if r := said.Calls[0]; r.Slot == oldSlot {
		message["function_call"] = []byte(jsondoc.Format(`{"name":%s,"arguments":%s}`, r.Call.Name, r.Args()))
		next.Append(next.Root.Get("messages"), `%s,{"role":"function","name":%s,"content":%s}`, []byte(message.JSON()), r.Call.Name, r.Text)
		return
	}
	message["tool_calls"] = []byte("[" + wire.List(said.Calls, resent) + "]")
	next.Append(next.Root.Get("messages"), "%s,%s", []byte(message.JSON()), []byte(wire.List(said.Calls, func(r wire.Refused) string {
		return jsondoc.Format(`{"role":"tool","tool_call_id":%s,"content":%s}`, r.Call.ID, r.Text)
	})))
	// The client's message would keep this thinking, and a detour would have it too.
	if signedThinking(jsondoc.Parse([]byte(message.JSON()))) != nil {
		next.Items = ""
	}
}

// Message returns the model's message, without its calls.
func Message(said *wire.Said) wire.Block {
	message := wire.Block{}
	if len(said.Blocks) > 0 {
		message = said.Blocks[0]
	}
	message["role"] = []byte(`"assistant"`)
	return message
}

func resent(r wire.Refused) string {
	call := jsondoc.Format(`{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`, r.Call.ID, r.Call.Name, r.Args())
	if r.Free {
		call = jsondoc.Format(`{"id":%s,"type":"custom","custom":{"name":%s,"input":%s}`, r.Call.ID, r.Call.Name, r.Args())
	}
	if extra := r.Opening.Get(signed); extra != nil {
		call += `,"` + signed + `":` + extra.Raw()
	}
	return call + "}"
}

// Join implements [wire.Dialect].
func (Dialect) Join(e *wire.Event, s *wire.Seam) {
	// Some clients pass over a chunk that has another id.
	e.Patch.Set(e.Root.Get("id"), jsondoc.Quote(s.ID))
	if s.Continues && e.Root.Get("choices").Len() == 0 {
		e.Drop()
	}
	for _, choice := range e.Root.Get("choices").Items() {
		if s.Continues {
			e.Patch.Set(choice.Get("finish_reason"), "null")
		}
		if !s.Follows {
			continue
		}
		// Clients that join every string would get the role twice.
		e.Patch.Remove(choice.Get("delta", "role"))
		// It is signed over a history that the client never had.
		for _, block := range signedThinking(cmp.Or(choice.Get("delta"), choice.Get("message"))) {
			e.Patch.Remove(block)
		}
		for _, earlier := range s.Earlier.Get("choices").Items() {
			JoinMessage(e, earlier.Get("message"), choice.Get("message"))
		}
	}
}

// signedThinking returns Claude's thinking as gateways pass it on.
func signedThinking(message *jsondoc.Node) (blocks []*jsondoc.Node) {
	for _, block := range message.Get("thinking_blocks").Items() {
		blocks = append(blocks, block)
	}
	for _, detail := range message.Get("reasoning_details").Items() {
		if strings.HasPrefix(detail.Get("format").Text(), "anthropic") {
			blocks = append(blocks, detail)
		}
	}
	return blocks
}

// JoinMessage puts the text and calls of an earlier whole message ahead of this one's.
func JoinMessage(e *wire.Event, earlier, message *jsondoc.Node) {
	if earlier == nil || !message.IsObject() {
		return
	}
	for _, key := range []string{"content", "tool_calls"} {
		switch old, own := earlier.Get(key), message.Get(key); {
		case old == nil:
		case own == nil:
			e.Patch.Put(message, key, old.Raw())
		case old.IsArray() && own.IsArray():
			e.Carry(old, own)
		case old.IsArray():
			e.Patch.Set(own, old.Raw()[:len(old.Raw())-1]+jsondoc.Format(`,{"type":"text","text":%s}]`, own.Text()))
		case own.IsArray():
			e.Patch.Prepend(own, jsondoc.Format(`{"type":"text","text":%s}`, old.Text()))
		default:
			e.Patch.Set(own, jsondoc.Quote(old.Text()+own.Text()))
		}
	}
}

// Add implements [wire.Dialect].
func (Dialect) Add(e *wire.Event, a wire.Addition) {
	for _, choice := range e.Root.Get("choices").Items() {
		var calls []string
		for i, c := range a.Calls {
			call := jsondoc.Format(`"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`, c.ID, c.Name, c.Args)
			if choice.Get("message") == nil {
				call += jsondoc.Format(`,"index":%d`, a.Number+i)
			}
			if a.First && i == 0 && strings.Contains(e.Root.Get("model").Text(), "gemini") {
				call += jsondoc.Format(`,%s:{"google":{"thought_signature":%s}}`, signed, wire.NoSignature)
			}
			calls = append(calls, "{"+call+"}")
		}
		e.Patch.Set(choice.Get("finish_reason"), `"tool_calls"`)
		if message := cmp.Or(choice.Get("message"), choice.Get("delta")); message != nil {
			e.Patch.Extend(message, "tool_calls", strings.Join(calls, ","))
		} else {
			e.Patch.Put(choice, "delta", `{"tool_calls":[`+strings.Join(calls, ",")+`]}`)
		}
	}
}
