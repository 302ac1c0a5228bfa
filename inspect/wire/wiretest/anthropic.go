package wiretest

import (
	"cmp"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/anthropic"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

func anthropicAPI() API {
	const url = "https://api.anthropic.com/v1/messages"
	return API{Name: "anthropic", Dialect: anthropic.Dialect{}, URL: url, StreamURL: url, request: anthropicRequest, whole: anthropicWhole, events: anthropicEvents, receive: anthropicReceive, resend: anthropicResend}
}

const anthropicMessage = `{"id":%s,"type":"message","role":"assistant","model":"stand-in","content":[%s],"stop_reason":%s,"stop_sequence":null,"usage":{"input_tokens":1,"output_tokens":1}}`

const anthropicThinking = `{"type":"thinking","thinking":"Hm.","signature":%s}`

func anthropicCall(_ int, c wire.Call) string {
	return jsondoc.Format(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, c.ID, c.Name, []byte(c.Args))
}

func anthropicRequest(c Conversation) string {
	tools := list(c.Tools, func(_ int, t wire.Tool) string {
		return jsondoc.Format(`{"name":%s,"description":%s,"input_schema":%s}`, t.Name, t.Description, []byte(t.Schema))
	})
	steps := list(c.Steps, func(_ int, s Step) string {
		return jsondoc.Format(`{"role":"assistant","content":[%s]},{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":[{"type":"text","text":%s}]}]}`,
			[]byte(anthropicCall(0, s.Call)), s.Call.ID, s.Result)
	})
	return jsondoc.Format(`{"model":"stand-in","max_tokens":1024,"stream":%t,"system":%s,"tools":[%s],"messages":[%s]}`,
		c.Stream, c.System, tools, join(ifText(`{"role":"user","content":%s}`, c.User), steps))
}

func anthropicWhole(r turn) string {
	return jsondoc.Format(anthropicMessage, r.ID, join(ifText(anthropicThinking, r.signature),
		ifText(`{"type":"text","text":%s}`, r.Text), list(r.Calls, anthropicCall)), stopReason(r, "tool_use", "end_turn"))
}

func anthropicEvents(r turn) []frame.Frame {
	var e events
	e.add("message_start", `{"type":"message_start","message":`+anthropicMessage+`}`, r.ID, []byte{}, []byte("null"))
	index := 0
	block := func(start, delta, content string) {
		e.add("content_block_start", `{"type":"content_block_start","index":%d,"content_block":%s}`, index, []byte(start))
		e.add("ping", `{"type":"ping"}`)
		pieces := fragments(content)
		if content == r.signature {
			e.add("content_block_delta", `{"type":"content_block_delta","index":%d,"delta":{"type":"thinking_delta","thinking":"Hm."}}`, index)
			pieces = []string{content}
		}
		for _, piece := range pieces {
			e.add("content_block_delta", `{"type":"content_block_delta","index":%d,"delta":`+delta+`}`, index, piece)
		}
		e.add("content_block_stop", `{"type":"content_block_stop","index":%d}`, index)
		index++
	}
	if r.signature != "" {
		block(`{"type":"thinking","thinking":"","signature":""}`, `{"type":"signature_delta","signature":%s}`, r.signature)
	}
	if r.Text != "" {
		block(`{"type":"text","text":""}`, `{"type":"text_delta","text":%s}`, r.Text)
	}
	for _, c := range r.Calls {
		block(anthropicCall(0, wire.Call{ID: c.ID, Name: c.Name, Args: "{}"}), `{"type":"input_json_delta","partial_json":%s}`, c.Args)
	}
	e.add("message_delta", `{"type":"message_delta","delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":1}}`, stopReason(r, "tool_use", "end_turn"))
	e.add("message_stop", `{"type":"message_stop"}`)
	return e
}

func anthropicReceive(c *client, _ string, data gjson.Result) {
	kind := data.Get("type").Str
	if index := data.Get("index"); index.Exists() {
		c.block(index, kind == "content_block_start")
	}
	// Each count stands until it is stated again.
	for i, key := range []string{"input_tokens", "output_tokens"} {
		c.counts[i] = cmp.Or(data.Get("usage."+key).Int(), data.Get("message.usage."+key).Int(), c.counts[i])
	}
	c.Tokens = int(c.counts[0] + c.counts[1])
	switch kind {
	case "message_start":
		c.require(c.blocks == 0, "a second message starts")
	case "message":
		for _, block := range data.Get("content").Array() {
			c.say(block.Get("text").Str)
			c.sign(block.Get("signature"))
			if block.Get("type").Str == "tool_use" {
				c.call(block.Get("id"), block.Get("name"), block.Get("input").Raw)
			}
		}
		c.WantsCalls = data.Get("stop_reason").Str == "tool_use"
	case "content_block_start":
		if block := data.Get("content_block"); block.Get("type").Str == "tool_use" {
			c.call(block.Get("id"), block.Get("name"), "")
		}
	case "content_block_delta":
		c.say(data.Get("delta.text").Str)
		c.sign(data.Get("delta.signature"))
		c.addArgs(data.Get("delta.partial_json"))
	case "message_delta":
		c.done, c.WantsCalls = true, data.Get("delta.stop_reason").Str == "tool_use"
	}
}
