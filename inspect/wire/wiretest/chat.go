package wiretest

import (
	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

func chatAPI() API {
	const url = "https://api.openai.com/v1/chat/completions"
	return API{Name: "chat", Dialect: chat.Dialect{}, URL: url, StreamURL: url, request: chatRequest, whole: chatWhole, events: chatEvents, receive: chatReceive, resend: chatResend}
}

func chatTool(_ int, t wire.Tool) string {
	return jsondoc.Format(`{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`, t.Name, t.Description, []byte(t.Schema))
}

func chatCall(_ int, c wire.Call) string {
	return jsondoc.Format(`{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`, c.ID, c.Name, c.Args)
}

func chatRequest(c Conversation) string {
	steps := list(c.Steps, func(_ int, s Step) string {
		return jsondoc.Format(`{"role":"assistant","content":null,"tool_calls":[%s]},{"role":"tool","tool_call_id":%s,"content":%s}`, []byte(chatCall(0, s.Call)), s.Call.ID, s.Result)
	})
	return jsondoc.Format(`{"model":"stand-in","stream":%t,"tools":[%s],"messages":[%s]}`, c.Stream, list(c.Tools, chatTool),
		join(ifText(`{"role":"system","content":%s}`, c.System), ifText(`{"role":"user","content":%s}`, c.User), steps))
}

func chatWhole(r turn) string {
	content, calls := []byte("null"), []byte(nil)
	if r.Text != "" {
		content = ifText("%s", r.Text)
	}
	if len(r.Calls) > 0 {
		calls = []byte(jsondoc.Format(`,"tool_calls":[%s]`, list(r.Calls, chatCall)))
	}
	return jsondoc.Format(`{"id":%s,"object":"chat.completion","created":1,"model":"stand-in","choices":[{"index":0,"message":{"role":"assistant","content":%s%s},"finish_reason":%s}],`+
		`"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`, r.ID, content, calls, stopReason(r, "tool_calls", "stop"))
}

func chatEvents(r turn) []frame.Frame {
	var e events
	chunk := func(choice string, args ...any) {
		e.add("", `{"id":%s,"object":"chat.completion.chunk","created":1,"model":"stand-in","choices":[{"index":0,`+choice+`}]}`, append([]any{r.ID}, args...)...)
	}
	chunk(`"delta":{"role":"assistant","content":""},"finish_reason":null`)
	for _, text := range fragments(r.Text) {
		chunk(`"delta":{"content":%s},"finish_reason":null`, text)
	}
	for i, c := range r.Calls {
		chunk(`"delta":{"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]},"finish_reason":null`, i, c.ID, c.Name)
		for _, args := range fragments(c.Args) {
			chunk(`"delta":{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]},"finish_reason":null`, i, args)
		}
	}
	chunk(`"delta":{},"finish_reason":%s`, stopReason(r, "tool_calls", "stop"))
	e.add("", `{"id":%s,"object":"chat.completion.chunk","created":1,"model":"stand-in","choices":[],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`, r.ID)
	e.add("", "[DONE]")
	return e
}

func chatReceive(c *client, _ string, data gjson.Result) {
	message := data.Get("choices.0.message")
	if !message.Exists() {
		message = data.Get("choices.0.delta")
	}
	c.say(message.Get("content").Str)
	c.require(message.Get("tool_calls").Raw != "[]", "an empty list of calls")
	for _, item := range message.Get("tool_calls").Array() {
		if item.Get("id").Exists() {
			c.call(item.Get("id"), item.Get("function.name"), "")
		}
		if index := item.Get("index"); index.Exists() {
			c.block(index, item.Get("id").Exists())
		}
		c.addArgs(item.Get("function.arguments"))
	}
	if reason := data.Get("choices.0.finish_reason").Str; reason != "" {
		c.done, c.WantsCalls = true, reason == "tool_calls"
	}
}
