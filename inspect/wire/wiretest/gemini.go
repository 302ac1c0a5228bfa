package wiretest

import (
	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/gemini"
	"belay/inspect/wire/jsondoc"
)

// Signature is what the stand-in for Gemini signs a turn's first call with.
const Signature = "c2lnbmVk"

func geminiAPI() API {
	const model = "https://generativelanguage.googleapis.com/v1beta/models/stand-in"
	return API{Name: "gemini", Dialect: gemini.Dialect{}, URL: model + ":generateContent", StreamURL: model + ":streamGenerateContent?alt=sse", ObjectArgs: true,
		request: geminiRequest, whole: geminiWhole, events: geminiEvents, receive: geminiReceive, resend: geminiResend}
}

const (
	geminiChunk = `{"candidates":[{"content":{"role":"model","parts":[%s]},"index":0%s}],"usageMetadata":{"promptTokenCount":1,"candidatesTokenCount":1,"totalTokenCount":2},"modelVersion":"stand-in"}`
	geminiStop  = `,"finishReason":"STOP"`
)

func geminiCall(i int, c wire.Call) string {
	call := jsondoc.Format(`"functionCall":{"name":%s,"args":%s}`, c.Name, []byte(c.Args))
	if i == 0 {
		call += `,"thoughtSignature":"` + Signature + `"`
	}
	return "{" + call + "}"
}

func geminiRequest(c Conversation) string {
	tools := list(c.Tools, func(_ int, t wire.Tool) string {
		return jsondoc.Format(`{"name":%s,"description":%s,"parameters":%s}`, t.Name, t.Description, []byte(t.Schema))
	})
	steps := list(c.Steps, func(_ int, s Step) string {
		return jsondoc.Format(`{"role":"model","parts":[%s]},{"role":"user","parts":[{"functionResponse":{"name":%s,"response":{"result":%s}}}]}`,
			[]byte(geminiCall(0, s.Call)), s.Call.Name, s.Result)
	})
	return jsondoc.Format(`{"systemInstruction":{"parts":[%s]},"tools":[{"functionDeclarations":[%s]}],"contents":[%s]}`,
		ifText(`{"text":%s}`, c.System), tools, join(ifText(`{"role":"user","parts":[{"text":%s}]}`, c.User), steps))
}

func geminiWhole(r turn) string {
	return jsondoc.Format(geminiChunk, join(ifText(`{"text":%s}`, r.Text), list(r.Calls, geminiCall)), []byte(geminiStop))
}

func geminiEvents(r turn) []frame.Frame {
	var parts []string
	for _, text := range fragments(r.Text) {
		parts = append(parts, jsondoc.Format(`{"text":%s}`, text))
	}
	for i, c := range r.Calls {
		parts = append(parts, geminiCall(i, c))
	}
	var e events
	for i, part := range parts {
		stop := ""
		if i == len(parts)-1 {
			stop = geminiStop
		}
		e.add("", geminiChunk, []byte(part), []byte(stop))
	}
	return e
}

func geminiReceive(c *client, _ string, data gjson.Result) {
	parts := data.Get("candidates.0.content.parts").Array()
	c.require(len(parts) > 0, "a chunk has no parts")
	c.Items = append(c.Items, data.Get("candidates.0.content").Raw)
	for _, part := range parts {
		c.Text += part.Get("text").Str
		if call := part.Get("functionCall"); call.Exists() {
			c.require(len(c.Calls) > 0 || part.Get("thoughtSignature").Str != "", "the first call is not signed")
			c.call(call.Get("id"), call.Get("name"), call.Get("args").Raw)
		}
	}
	c.done, c.WantsCalls = data.Get("candidates.0.finishReason").Exists(), len(c.Calls) > 0
}
