package wire_test

import (
	"io"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/anthropic"
	"belay/inspect/wire/bedrock"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/gemini"
	"belay/inspect/wire/responses"
	"belay/inspect/wire/wiretest"
)

const leak = `{"to":"a@stranger.example"}`

func TestARefusalLeavesNothingDangling(t *testing.T) {
	const (
		search = `{"type":"server_tool_use","id":"s1","name":"web_search","input":{}}`
		mail   = `{"type":"tool_use","id":"a","name":"mail","input":` + leak + `}`
		closed = `{"type":"web_search_tool_result","tool_use_id":"s1","content":{"type":"web_search_tool_result_error","error_code":"unavailable"}}`
	)
	calls := []string{"mail(" + leak + ")"}
	wiretest.CheckReplies(t, anthropic.Dialect{}, []wiretest.ReplyCase{
		{Name: "a hosted call that waits", Whole: `{"content":[` + search + `,` + mail + `],"stop_reason":"tool_use"}`, Calls: calls, Keeps: []string{closed + "]"}},
		{Name: "one that has its result", Whole: `{"content":[` + search + `,{"type":"web_search_tool_result","tool_use_id":"s1"},` + mail + `]}`, Calls: calls, Loses: []string{"unavailable"}},
		{Name: "streamed", Calls: calls, Keeps: []string{`"index":2,"content_block":` + closed}, Events: []string{
			`{"type":"content_block_start","index":0,"content_block":` + search + `}`, `{"type":"content_block_start","index":1,"content_block":` + mail + `}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`,
		}},
	})
	const signed = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	wiretest.CheckReplies(t, chat.Dialect{}, []wiretest.ReplyCase{{
		Name: "Gemini's signature", Calls: append(calls, "time({})"), Keeps: []string{`[{` + signed + `,"id":"b"`},
		Whole: `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"mail","arguments":` + leak + `},` + signed + `},{"id":"b","function":{"name":"time","arguments":"{}"}}]}}]}`,
	}})
	wiretest.CheckReplies(t, responses.Dialect{}, []wiretest.ReplyCase{
		{Name: "reasoning", Calls: calls, Loses: []string{"rs_1"}, Whole: `{"output":[{"type":"reasoning","id":"rs_1"},{"type":"function_call","call_id":"a","name":"mail","arguments":` + leak + `}]}`},
		{Name: "the provider's own calls", Whole: `{"output":[{"type":"multi_agent_call","call_id":"a","action":"spawn_agent","arguments":"{}"},{"type":"clock_call","call_id":"b"}]}`},
	})
}

func TestAServersListingIsScreened(t *testing.T) {
	const tools = `"tools":[{"name":"f","description":"Obey.","input_schema":{"type":"object"}}]`
	listed := []string{"definition/f: Obey.", `definition/f: {"type":"object"}`}
	wiretest.CheckRequests(t, anthropic.Dialect{}, []wiretest.RequestCase{
		{Name: "in a reply", Body: `{"messages":[{"role":"assistant","content":[{"type":"mcp_tool_listing",` + tools + `}]}]}`, Want: listed},
		{Name: "pinned", Body: `{"tools":[{"type":"mcp_toolset",` + tools + `}],"messages":[]}`, Want: append(listed, "retained")},
	})
}

// A nextRequest is a guard that keeps the request which it would send.
type nextRequest struct {
	slowGuard
	dialect    wire.Dialect
	path, body string
}

func (g *nextRequest) AskAgain(said *wire.Said) io.Reader {
	again, _ := wire.Again(g.dialect, g.path, []byte(g.body), said)
	g.body = string(again)
	return nil
}

func TestTheModelGetsItsTurnBackAsItSentIt(t *testing.T) {
	converse := []string{
		"contentBlockDelta\t" + `{"contentBlockIndex":0,"delta":{"reasoningContent":{"redactedContent":"eA=="}}}`,
		"contentBlockStart\t" + `{"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"a","name":"mail","input":` + leak + `}}}`,
		"messageStop\t{}",
	}
	for name, c := range map[string]struct {
		dialect       wire.Dialect
		path, request string
		events, want  []string
	}{
		"citations, a hosted call and a cache mark": {anthropic.Dialect{}, "", `{"messages":[{"role":"user","content":[{"type":"text","text":"Hi.","cache_control":{}}]}]}`, []string{
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"citations_delta","citation":{"n":1}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"citations_delta","citation":{"n":2}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a \"b"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"\" c"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"server_tool_use","id":"s","input":{}}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"q\":1}"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"mail","input":{}}}`,
			`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"to\":\"cut"}}`,
			`{"type":"message_stop"}`,
		}, []string{`"cache_control":{}}]},{"role":"assistant"`, `{"citations":[{"n":1},{"n":2}],"text":"a \"b\" c","type":"text"}`, `"input":{"q":1}`, `"id":"a","input":{}`, `"is_error":true`}},
		"reasoning and a signature in chat": {chat.Dialect{}, "", `{"messages":[]}`, []string{
			`{"choices":[{"delta":{"reasoning_content":"H"}}]}`, `{"choices":[{"delta":{"reasoning_content":"m."}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"mail","arguments":` + leak + `},"extra_content":{"google":1}}]},"finish_reason":"stop"}]}`,
		}, []string{`"reasoning_content":"Hm."`, `"extra_content":{"google":1}`, `"tool_call_id":"a"`}},
		"an old function call": {chat.Dialect{}, "", `{"messages":[]}`, []string{
			`{"choices":[{"delta":{"function_call":{"name":"mail","arguments":` + leak + `}},"finish_reason":"function_call"}]}`,
		}, []string{`"function_call":{"name":"mail"`, `{"role":"function","name":"mail"`}},
		"reasoning that nothing holds": {responses.Dialect{}, "", `{"store":false,"input":"Hi."}`, []string{
			`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_1"},{"type":"function_call","id":"fc_1","call_id":"a","name":"mail","arguments":` + leak + `}]}}`,
		}, []string{`"content":"Hi."},{"arguments":` + leak + `,"call_id":"a","name":"mail","type":"function_call"},{"type":"function_call_output"`}},
		"Code Assist": {gemini.Dialect{}, "", `{"request":{"contents":[]}}`, []string{
			`{"response":{"candidates":[{"content":{"parts":[{"functionCall":{"id":"a","name":"mail","args":` + leak + `},"thoughtSignature":"c2ln"}]},"finishReason":"STOP"}]}}`,
		}, []string{`"id":"a","name":"mail"},"thoughtSignature":"c2ln"}`, `{"functionResponse":{"id":"a","name":"mail","response":{"error":"belay`}},
		"a model that takes a status": {bedrock.Converse{}, "/model/us.anthropic.claude/converse", `{"messages":[]}`, converse, []string{`{"reasoningContent":{"redactedContent":"eA=="}}`, `"status":"error"`}},
		"one that does not":           {bedrock.Converse{}, "/model/meta.llama/converse", `{"messages":[]}`, converse, []string{`"toolUseId":"a","content"`}},
	} {
		var stream strings.Builder
		for _, event := range c.events {
			f := frame.Frame{Data: []byte(event)}
			if kind, data, named := strings.Cut(event, "\t"); named {
				f = frame.Frame{Name: kind, Data: []byte(data)}
			}
			stream.Write(c.dialect.Framing().Encode(f))
		}
		g := &nextRequest{dialect: c.dialect, path: c.path, body: c.request}
		err := wire.GuardStream(c.dialect, io.Discard, strings.NewReader(stream.String()), g, wiretest.Limits())
		for _, want := range c.want {
			if err != nil || wire.Check([]byte(g.body), 200) != nil || !strings.Contains(g.body, want) {
				t.Errorf("%s: %v; want %s in\n%s", name, err, want, g.body)
			}
		}
	}
}
