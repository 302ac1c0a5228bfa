package ollama

import (
	"belay/inspect/wire"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// KeepAlive implements [wire.Dialect]. Clients parse every line, so it is one
// with no text, in the form of both endpoints.
func (Dialect) KeepAlive(last *jsondoc.Node) frame.Frame {
	return frame.Frame{Data: []byte(jsondoc.Format(`{"model":%s,"message":{"role":"assistant","content":""},"response":"","done":false}`, last.Get("model").Text()))}
}

// Again implements [wire.Dialect].
func (Dialect) Again(next *wire.Next, said *wire.Said) {
	said.Structured = next.Root.Get("format").Value() != ""
	message := chat.Message(said)
	message["tool_calls"] = []byte("[" + wire.List(said.Calls, func(r wire.Refused) string { return r.Opening.Raw() }) + "]")
	next.Append(next.Root.Get("messages"), "%s,%s", []byte(message.JSON()), []byte(wire.List(said.Calls, func(r wire.Refused) string {
		return jsondoc.Format(`{"role":"tool","tool_name":%s,"tool_call_id":%s,"content":%s}`, r.Call.Name, r.Opening.Get("id").Text(), r.Text)
	})))
}

// Join implements [wire.Dialect].
func (Dialect) Join(e *wire.Event, s *wire.Seam) {
	if s.Continues {
		e.Patch.Set(e.Root.Get("done"), "false")
		e.Patch.Remove(e.Root.Get("done_reason"))
	}
	chat.JoinMessage(e, s.Earlier.Get("message"), e.Root.Get("message"))
}

// Add implements [wire.Dialect].
func (Dialect) Add(e *wire.Event, a wire.Addition) {
	e.Patch.Extend(e.Root.Get("message"), "tool_calls", wire.List(a.Calls, func(c wire.Call) string {
		return jsondoc.Format(`{%s"function":{"name":%s,"arguments":%s}}`, c.IDMember(), c.Name, []byte(c.Args))
	}))
}
