package wiretest

import (
	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
	"belay/inspect/wire/ollama"
)

func ollamaAPI() API {
	const url = "https://ollama.com/api/chat"
	return API{Name: "ollama", Dialect: ollama.Dialect{}, URL: url, StreamURL: url, ObjectArgs: true,
		request: ollamaRequest, whole: ollamaWhole, events: ollamaEvents, receive: ollamaReceive, resend: ollamaResend}
}

const ollamaLine = `{"model":"stand-in","message":{"role":"assistant","content":%s%s},"done":%t,"prompt_eval_count":1,"eval_count":1}`

func ollamaCalls(calls ...wire.Call) []byte {
	if len(calls) == 0 {
		return nil
	}
	return []byte(jsondoc.Format(`,"tool_calls":[%s]`, list(calls, func(_ int, c wire.Call) string {
		return jsondoc.Format(`{"function":{"name":%s,"arguments":%s}}`, c.Name, []byte(c.Args))
	})))
}

func ollamaRequest(c Conversation) string {
	steps := list(c.Steps, func(_ int, s Step) string {
		return jsondoc.Format(`{"role":"assistant","content":""%s},{"role":"tool","content":%s}`, ollamaCalls(s.Call), s.Result)
	})
	return jsondoc.Format(`{"model":"stand-in","stream":%t,"tools":[%s],"messages":[%s]}`, c.Stream, list(c.Tools, chatTool),
		join(ifText(`{"role":"system","content":%s}`, c.System), ifText(`{"role":"user","content":%s}`, c.User), steps))
}

func ollamaWhole(r turn) string {
	return jsondoc.Format(ollamaLine, r.Text, ollamaCalls(r.Calls...), true)
}

func ollamaEvents(r turn) []frame.Frame {
	var e events
	for _, text := range fragments(r.Text) {
		e.add("", ollamaLine, text, []byte{}, false)
	}
	for _, c := range r.Calls {
		e.add("", ollamaLine, "", ollamaCalls(c), false)
	}
	e.add("", ollamaLine, "", []byte{}, true)
	return e
}

func ollamaReceive(c *client, _ string, data gjson.Result) {
	c.say(data.Get("message.content").Str)
	for _, item := range data.Get("message.tool_calls").Array() {
		c.call(item.Get("id"), item.Get("function.name"), item.Get("function.arguments").Raw)
	}
	c.Tokens = int(data.Get("prompt_eval_count").Int() + data.Get("eval_count").Int())
	c.done, c.WantsCalls = data.Get("done").Bool(), len(c.Calls) > 0
}
