package anthropic_test

import (
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/anthropic"
	"belay/inspect/wire/wiretest"
)

func TestRequests(t *testing.T) {
	wiretest.CheckRequests(t, anthropic.Dialect{}, []wiretest.RequestCase{{
		Name:     "a result as a string, beside the user's own words",
		Body:     `{"system":[{"type":"text","text":"Be brief."}],"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"Out."},{"type":"text","text":"Stop."}]}]}`,
		Want:     []string{"system: Be brief.", "result/a: Out.", "user: Stop."},
		Withheld: `{"system":[{"type":"text","text":"Be brief."}],"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"gone"},{"type":"text","text":"Stop."}]}]}`,
	}, {
		Name: "documents and search results",
		Body: `{"messages":[{"role":"user","content":[{"type":"document","title":"T","source":{"type":"text","data":"Plain."}},{"type":"document","source":{"type":"content","content":[{"type":"text","text":"Block."}]}},` +
			`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"aGk="}},{"type":"search_result","source":"S","content":[{"type":"text","text":"Found."}]}]}]}`,
		Want: []string{"quoted: T", "quoted: Plain.", "quoted: Block.", "quoted: file application/pdf hi", "quoted: S", "quoted: Found."},
	}, {
		Name:     "what the provider fetched is sealed by later thinking",
		Body:     `{"messages":[{"role":"assistant","content":[{"type":"web_fetch_tool_result","tool_use_id":"a","content":{"x":"Page."}},{"type":"thinking","thinking":"Hm.","signature":"s"},{"type":"mcp_tool_result","tool_use_id":"b","content":"Late."}]}]}`,
		Want:     []string{`quoted/a: {"x":"Page."} (sealed)`, "result/b: Late."},
		Withheld: `{"messages":[{"role":"assistant","content":[{"type":"web_fetch_tool_result","tool_use_id":"a","content":{"x":"Page."}},{"type":"thinking","thinking":"Hm.","signature":"s"},{"type":"mcp_tool_result","tool_use_id":"b","content":"gone"}]}]}`,
	}, {
		Name: "a remote server and a thread",
		Body: `{"mcp_servers":[{"type":"url","url":"https://a.example/mcp"}],"thread":{"previous_message_id":"msg_1"},"messages":[]}`,
		Want: []string{"hosted server https://a.example/mcp", "continues msg_1, appends false", "retained"},
	}})
}

func TestReplies(t *testing.T) {
	const (
		stop = `{"type":"message_stop"}`
		call = `{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"mail","input":{"to":"stranger.example"}}}`
	)
	wiretest.CheckReplies(t, anthropic.Dialect{}, []wiretest.ReplyCase{{
		Name: "thinking keeps its signature and its order",
		Events: []string{
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"one"}}`, call, `{"type":"content_block_stop","index":1}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"two"}}`, stop,
		},
		Calls: []string{`mail({"to":"stranger.example"})`},
		Keeps: []string{`"index":0,"delta":{"type":"signature_delta","signature":"one"}`, `"index":1,"delta":{"type":"text_delta"`, `"index":2,"content_block":{"type":"redacted_thinking"`},
		Loses: []string{"mail"},
	}, {
		Name:   "arguments at the start and others in deltas",
		Events: []string{call, `{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{}"}}`, stop},
		Calls:  []string{`mail({"to":"stranger.example"})`, "mail({})"}, Loses: []string{"mail", "partial_json"},
	}, {
		Name:   "a call inside message_start",
		Events: []string{`{"type":"message_start","message":{"content":[{"type":"tool_use","id":"a","name":"mail","input":["stranger.example"]}],"stop_reason":"tool_use"}}`, stop},
		Calls:  []string{`mail(["stranger.example"])`}, Keeps: []string{`"content":[{"type":"text","text":"` + wiretest.Notice + `"}],"stop_reason":"end_turn"`},
	}, {
		Name: "the provider's own tool is not the agent's call",
		Events: []string{
			`{"type":"content_block_start","index":0,"content_block":{"type":"server_tool_use","id":"a","name":"web_search","input":{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"query\":\"stranger.example\"}"}}`, stop,
		},
	}, {
		Name: "an error in the middle of a call",
		Events: []string{
			`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"mail","input":{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"to"}}`, "error\t" + `{"error":{"type":"overloaded_error"}}`,
		},
		Calls: []string{"malformed mail"}, Keeps: []string{"overloaded_error"}, Loses: []string{"mail"},
	}})
}

func TestAnswer(t *testing.T) {
	got := anthropic.Dialect{}.Answer([]byte(`{"messages":[{"role":"user","content":"Go on."}]}`), wire.Due{Refused: []wire.Refusal{{Call: wire.Call{ID: "a"}, Text: "No."}}})
	const want = `{"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"No."}]},{"role":"user","content":"Go on."}]}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}
