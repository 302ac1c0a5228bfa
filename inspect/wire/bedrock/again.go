package bedrock

import (
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

const useBlock = `{"toolUse":{"toolUseId":%s,"name":%s,"input":%s}}`

// KeepAlive implements [wire.Dialect]. The API has no such event, and AWS's
// SDKs pass over one of a kind that they do not know.
func (Converse) KeepAlive(*jsondoc.Node) frame.Frame {
	return frame.Frame{Raw: eventStream{}.Encode(frame.Frame{Name: "keepAlive", Data: []byte("{}")})}
}

// Again implements [wire.Dialect].
func (Converse) Again(next *wire.Next, said *wire.Said) {
	said.Structured = next.Root.Get("outputConfig", "textFormat") != nil
	blocks := wire.List(said.Blocks, resent)
	if blocks != "" {
		blocks += ","
	}
	blocks += wire.List(said.Calls, func(r wire.Refused) string {
		return jsondoc.Format(useBlock, r.Call.ID, r.Call.Name, []byte(r.Args()))
	})
	// Only two vendors' models are documented to take a status. A profile's name shows no vendor.
	status := `"status":"error",`
	if strings.Contains(next.Path, ".") && !strings.Contains(next.Path, "anthropic.") && !strings.Contains(next.Path, "amazon.") {
		status = ""
	}
	results := wire.List(said.Calls, func(r wire.Refused) string {
		return jsondoc.Format(`{"toolResult":{"toolUseId":%s,`+status+`"content":[{"text":%s}]}}`, r.Call.ID, r.Text)
	})
	next.Append(next.Root.Get("messages"), `{"role":"assistant","content":[%s]},{"role":"user","content":[%s]}`, []byte(blocks), []byte(results))
}

// resent returns a block of text or of reasoning as the API takes it back.
func resent(b wire.Block) string {
	if strings.TrimSpace(b.Text("text")) != "" {
		return b.JSON()
	}
	return reasoning(b)
}

// Thinking implements [wire.Thinker].
func (Converse) Thinking(said *wire.Said) string { return wire.List(said.Blocks, reasoning) }

func reasoning(b wire.Block) string {
	switch {
	case b["reasoningContent"] != nil:
		return b.JSON()
	case b["redactedContent"] != nil:
		return `{"reasoningContent":` + b.JSON() + `}`
	case b["reasoning"] != nil || b["signature"] != nil:
		b["text"] = []byte(jsondoc.Quote(b.Text("reasoning")))
		delete(b, "reasoning")
		return `{"reasoningContent":{"reasoningText":` + b.JSON() + `}}`
	}
	return ""
}

// Join implements [wire.Dialect]. Later reasoning is left out: it is signed
// over a history that the client never had.
func (Converse) Join(e *wire.Event, s *wire.Seam) {
	switch name, content := unwrap(e); {
	case name == "messageStart" && s.Follows, (name == "messageStop" || name == "metadata") && s.Continues:
		e.Drop()
	case s.Follows && content.Get("delta", "reasoningContent") != nil:
		s.Omit(e)
	case s.Follows:
		blocks := content.Get("output", "message", "content")
		e.Carry(s.Earlier.Get("output", "message", "content"), blocks)
		for _, block := range blocks.Items() {
			if block.Get("reasoningContent") != nil {
				e.Patch.Remove(block)
			}
		}
	}
}

// Add implements [wire.Dialect].
func (Converse) Add(e *wire.Event, a wire.Addition) {
	_, content := unwrap(e)
	e.Patch.Set(content.Get("stopReason"), `"tool_use"`)
	if message := content.Get("output", "message"); message != nil {
		e.Patch.Extend(message, "content", wire.List(a.Calls, func(c wire.Call) string { return jsondoc.Format(useBlock, c.ID, c.Name, []byte(c.Args)) }))
		return
	}
	for i, c := range a.Calls {
		announce(e, "contentBlockStart", `{"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":%s,"name":%s}}}`, a.Number+i, c.ID, c.Name)
		announce(e, "contentBlockDelta", `{"contentBlockIndex":%d,"delta":{"toolUse":{"input":%s}}}`, a.Number+i, c.Args)
		announce(e, "contentBlockStop", `{"contentBlockIndex":%d}`, a.Number+i)
	}
}
