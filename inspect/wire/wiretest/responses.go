package wiretest

import (
	"slices"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
	"belay/inspect/wire/responses"
)

func responsesAPI() API {
	const url = "https://api.openai.com/v1/responses"
	return API{Name: "responses", Dialect: responses.Dialect{}, URL: url, StreamURL: url, request: responsesRequest, whole: responsesWhole, events: responsesEvents, receive: responsesReceive, resend: responsesResend}
}

const (
	responsesPart    = `{"type":"output_text","text":%s,"annotations":[]}`
	responsesMessage = `{"id":%s,"type":"message","role":"assistant","status":"completed","content":[` + responsesPart + `]}`
	responsesObject  = `{"id":%s,"object":"response","created_at":1,"model":"stand-in","status":%s,"error":null,"output":[%s],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],` +
		`"usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}}}`
)

func responsesCall(_ int, c wire.Call) string {
	return jsondoc.Format(`{"id":%s,"type":"function_call","status":"completed","call_id":%s,"name":%s,"arguments":%s}`, "fc_"+c.ID, c.ID, c.Name, c.Args)
}

func responsesRequest(c Conversation) string {
	tools := list(c.Tools, func(_ int, t wire.Tool) string {
		return jsondoc.Format(`{"type":"function","name":%s,"description":%s,"parameters":%s}`, t.Name, t.Description, []byte(t.Schema))
	})
	steps := list(c.Steps, func(_ int, s Step) string {
		return responsesCall(0, s.Call) + jsondoc.Format(`,{"type":"function_call_output","call_id":%s,"output":%s}`, s.Call.ID, s.Result)
	})
	return jsondoc.Format(`{"model":"stand-in","stream":%t,"store":false,"instructions":%s,"tools":[%s],"input":[%s]}`,
		c.Stream, c.System, tools, join(ifText(`{"role":"user","content":[{"type":"input_text","text":%s}]}`, c.User), steps))
}

func responsesWhole(r turn) string {
	return jsondoc.Format(responsesObject, r.ID, "completed", join(responsesReasoning(r), responsesText(r), list(r.Calls, responsesCall)))
}

func responsesText(r turn) []byte {
	if r.Text == "" {
		return nil
	}
	return []byte(jsondoc.Format(responsesMessage, "msg_"+r.ID, r.Text))
}

// responsesReasoning is named after the item that follows it.
func responsesReasoning(r turn) []byte {
	if r.signature == "" {
		return nil
	}
	next := gjson.GetBytes(join(responsesText(r), list(r.Calls, responsesCall)), "id").Str
	return []byte(jsondoc.Format(`{"id":%s,"type":"reasoning","summary":[],"encrypted_content":%s}`, "rs_"+next, r.signature))
}

func responsesEvents(r turn) []frame.Frame {
	var e events
	event := func(kind, rest string, args ...any) {
		e.add("response."+kind, `{"type":%s,"sequence_number":%d,`+rest+`}`, append([]any{"response." + kind, len(e)}, args...)...)
	}
	event("created", `"response":`+responsesObject, r.ID, "in_progress", []byte{})
	index := 0
	if r.signature != "" {
		event("output_item.added", `"output_index":0,"item":%s`, responsesReasoning(r))
		event("output_item.done", `"output_index":0,"item":%s`, responsesReasoning(r))
		index++
	}
	if r.Text != "" {
		where := jsondoc.Format(`"output_index":%d,"item_id":%s,"content_index":0,`, index, "msg_"+r.ID)
		event("output_item.added", `"output_index":%d,"item":{"id":%s,"type":"message","role":"assistant","status":"in_progress","content":[]}`, index, "msg_"+r.ID)
		event("content_part.added", where+`"part":`+responsesPart, "")
		for _, text := range fragments(r.Text) {
			event("output_text.delta", where+`"delta":%s,"logprobs":[]`, text)
		}
		event("output_text.done", where+`"text":%s,"logprobs":[]`, r.Text)
		event("content_part.done", where+`"part":`+responsesPart, r.Text)
		event("output_item.done", `"output_index":%d,"item":%s`, index, responsesText(r))
		index++
	}
	for _, c := range r.Calls {
		event("output_item.added", `"output_index":%d,"item":%s`, index, []byte(responsesCall(0, wire.Call{ID: c.ID, Name: c.Name})))
		for _, args := range fragments(c.Args) {
			event("function_call_arguments.delta", `"output_index":%d,"item_id":%s,"delta":%s`, index, "fc_"+c.ID, args)
		}
		event("function_call_arguments.done", `"output_index":%d,"item_id":%s,"name":%s,"arguments":%s`, index, "fc_"+c.ID, c.Name, c.Args)
		event("output_item.done", `"output_index":%d,"item":%s`, index, []byte(responsesCall(0, c)))
		index++
	}
	event("completed", `"response":%s`, []byte(responsesWhole(r)))
	return e
}

func responsesReceive(c *client, name string, data gjson.Result) {
	if index := data.Get("output_index"); index.Exists() {
		c.block(index, name == "response.output_item.added")
	}
	switch name {
	case "":
		for _, item := range data.Get("output").Array() {
			c.say(item.Get("content.0.text").Str)
			c.Items = append(c.Items, item.Raw)
			if item.Get("type").Str == "function_call" {
				c.call(item.Get("call_id"), item.Get("name"), item.Get("arguments").Str)
			}
		}
	case "response.output_text.delta":
		c.say(data.Get("delta").Str)
	case "response.output_item.added":
		if item := data.Get("item"); item.Get("type").Str == "function_call" {
			c.call(item.Get("call_id"), item.Get("name"), "")
		}
	case "response.output_item.done":
		c.Items = append(c.Items, data.Get("item").Raw)
	case "response.function_call_arguments.delta":
		c.addArgs(data.Get("delta"))
	case "response.completed":
		final := &client{}
		responsesReceive(final, "", data.Get("response"))
		c.require(final.Text == c.Text && slices.Equal(final.Calls, c.Calls), "the events say %+v, and the last one %+v", c.Reply, final.Reply)
		c.done = true
	}
	c.WantsCalls = len(c.Calls) > 0
}
