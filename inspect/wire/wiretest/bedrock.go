package wiretest

import (
	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/bedrock"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

const bedrockModel = "https://bedrock-runtime.us-east-1.amazonaws.com/model/stand-in/"

func invokeAPI() API {
	a := anthropicAPI()
	a.Name, a.Dialect, a.URL, a.StreamURL = "invoke", bedrock.Invoke{}, bedrockModel+"invoke", bedrockModel+"invoke-with-response-stream"
	a.request = func(c Conversation) string {
		return `{"anthropic_version":"bedrock-2023-05-31",` + anthropicRequest(c)[1:]
	}
	return a
}

func converseAPI() API {
	return API{Name: "converse", Dialect: bedrock.Converse{}, URL: bedrockModel + "converse", StreamURL: bedrockModel + "converse-stream",
		request: converseRequest, whole: converseWhole, events: converseEvents, receive: converseReceive, resend: converseResend}
}

const converseUsage = `"usage":{"inputTokens":1,"outputTokens":1,"totalTokens":2},"metrics":{"latencyMs":1}`

const converseThinking = `{"reasoningContent":{"reasoningText":{"text":"Hm.","signature":%s}}}`

func converseCall(_ int, c wire.Call) string {
	return jsondoc.Format(`{"toolUse":{"toolUseId":%s,"name":%s,"input":%s}}`, c.ID, c.Name, []byte(c.Args))
}

func converseRequest(c Conversation) string {
	tools := list(c.Tools, func(_ int, t wire.Tool) string {
		return jsondoc.Format(`{"toolSpec":{"name":%s,"description":%s,"inputSchema":{"json":%s}}}`, t.Name, t.Description, []byte(t.Schema))
	})
	steps := list(c.Steps, func(_ int, s Step) string {
		return jsondoc.Format(`{"role":"assistant","content":[%s]},{"role":"user","content":[{"toolResult":{"toolUseId":%s,"content":[{"text":%s}]}}]}`,
			[]byte(converseCall(0, s.Call)), s.Call.ID, s.Result)
	})
	return jsondoc.Format(`{"system":[%s],"toolConfig":{"tools":[%s]},"messages":[%s]}`,
		ifText(`{"text":%s}`, c.System), tools, join(ifText(`{"role":"user","content":[{"text":%s}]}`, c.User), steps))
}

func converseWhole(r turn) string {
	return jsondoc.Format(`{"output":{"message":{"role":"assistant","content":[%s]}},"stopReason":%s,`+converseUsage+`}`,
		join(ifText(converseThinking, r.signature), ifText(`{"text":%s}`, r.Text), list(r.Calls, converseCall)), stopReason(r, "tool_use", "end_turn"))
}

func converseEvents(r turn) []frame.Frame {
	var e events
	e.add("messageStart", `{"role":"assistant"}`)
	index := 0
	block := func(delta, content string) {
		for _, piece := range fragments(content) {
			e.add("contentBlockDelta", `{"contentBlockIndex":%d,"delta":`+delta+`}`, index, piece)
		}
		e.add("contentBlockStop", `{"contentBlockIndex":%d}`, index)
		index++
	}
	if r.signature != "" {
		e.add("contentBlockDelta", `{"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"Hm."}}}`)
		e.add("contentBlockDelta", `{"contentBlockIndex":0,"delta":{"reasoningContent":{"signature":%s}}}`, r.signature)
		block("", "")
	}
	if r.Text != "" {
		block(`{"text":%s}`, r.Text)
	}
	for _, c := range r.Calls {
		e.add("contentBlockStart", `{"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":%s,"name":%s}}}`, index, c.ID, c.Name)
		block(`{"toolUse":{"input":%s}}`, c.Args)
	}
	e.add("messageStop", `{"stopReason":%s}`, stopReason(r, "tool_use", "end_turn"))
	e.add("metadata", `{`+converseUsage+`}`)
	return e
}

func converseReceive(c *client, name string, data gjson.Result) {
	if index := data.Get("contentBlockIndex"); index.Exists() {
		c.require(int(index.Int()) == c.blocks, "block %d where %d is due", index.Int(), c.blocks)
	}
	for _, block := range data.Get("output.message.content").Array() {
		c.say(block.Get("text").Str)
		c.sign(block.Get("reasoningContent.reasoningText.signature"))
		if use := block.Get("toolUse"); use.Exists() {
			c.call(use.Get("toolUseId"), use.Get("name"), use.Get("input").Raw)
		}
	}
	switch name {
	case "contentBlockStart":
		c.call(data.Get("start.toolUse.toolUseId"), data.Get("start.toolUse.name"), "")
	case "contentBlockDelta":
		c.say(data.Get("delta.text").Str)
		c.sign(data.Get("delta.reasoningContent.signature"))
		c.addArgs(data.Get("delta.toolUse.input"))
	case "contentBlockStop":
		c.blocks++
	}
	if reason := data.Get("stopReason"); reason.Exists() {
		c.done, c.WantsCalls = true, reason.Str == "tool_use"
	}
}
