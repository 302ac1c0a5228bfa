package responses_test

import (
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/responses"
	"belay/inspect/wire/wiretest"
)

func TestRequests(t *testing.T) {
	wiretest.CheckRequests(t, responses.Dialect{}, []wiretest.RequestCase{{
		Name: "history at the provider, which stores by default",
		Body: `{"previous_response_id":"resp_1","input":"Go on."}`,
		Want: []string{"user: Go on.", "continues resp_1, appends false", "retained"},
	}, {
		Name: "a conversation", Body: `{"store":false,"conversation":{"id":"conv_1"}}`, Want: []string{"continues conv_1, appends true", "retained"},
	}, {
		Name: "a namespace and a remote server",
		Body: `{"store":false,"tools":[{"type":"namespace","name":"crm","description":"All.","tools":[{"type":"function","name":"f","description":"One."}]},{"type":"mcp","server_url":"https://a.example/mcp"}]}`,
		Want: []string{"definition/crm: All.", "definition/f: One.", "hosted server https://a.example/mcp", "retained"},
	}, {
		Name: "other kinds of call",
		Body: `{"store":false,"input":[{"type":"reasoning","encrypted_content":"x"},{"type":"shell_call","call_id":"a","action":{"commands":["ls"]}},{"type":"shell_call_output","call_id":"a","output":[{"stdout":"Out."}]},` +
			`{"type":"mcp_call","id":"b","name":"f","arguments":"{}","output":"Remote."},{"type":"mcp_list_tools","tools":[{"name":"f","description":"One."}]},{"type":"novel","role":"user","content":"Hi."}]}`,
		Want: []string{`assistant: shell({"commands":["ls"]})`, `result/a: {"stdout":"Out."}`, "assistant: f({})", "result/b: Remote.", "definition/f: One.", `quoted: {"type":"novel","role":"user","content":"Hi."}`},
	}, {
		Name:     "a file in a result",
		Body:     `{"store":false,"input":[{"type":"function_call_output","call_id":"a","output":[{"type":"input_file","file_data":"aGk="}]}]}`,
		Want:     []string{"result/a: file  hi"},
		Withheld: `{"store":false,"input":[{"type":"function_call_output","call_id":"a","output":[{"type":"input_text","text":"gone"}]}]}`,
	}})
}

func TestReplies(t *testing.T) {
	const (
		added = `{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","call_id":"a","name":"mail","arguments":""}}`
		bad   = `{"type":"function_call","call_id":"a","name":"mail","arguments":"\"stranger.example\""}`
	)
	completed := func(output string) string {
		return `{"type":"response.completed","response":{"id":"resp_1","output":[` + output + `]}}`
	}
	wiretest.CheckReplies(t, responses.Dialect{}, []wiretest.ReplyCase{{
		Name: "a recipient only in a custom tool's input",
		Events: []string{
			`{"type":"response.output_item.added","output_index":0,"item":{"type":"custom_tool_call","call_id":"a","name":"sh","input":""}}`,
			`{"type":"response.custom_tool_call_input.delta","output_index":0,"delta":"mail x@stran"}`,
			`{"type":"response.custom_tool_call_input.delta","output_index":0,"delta":"ger.example"}`, completed(""),
		},
		Calls: []string{"sh(mail x@stranger.example)"}, Keeps: []string{wiretest.Notice}, Loses: []string{"custom_tool"},
	}, {
		Name:   "the last event says something else",
		Events: []string{added, `{"type":"response.function_call_arguments.delta","output_index":0,"delta":"{}"}`, completed(bad)},
		Calls:  []string{`mail("stranger.example")`, "mail({})"}, Loses: []string{"function_call"},
	}, {
		Name:   "a call only in the last event",
		Events: []string{completed(bad)},
		Calls:  []string{`mail("stranger.example")`}, Keeps: []string{"response.output_text.delta"}, Loses: []string{"function_call"},
	}, {
		Name: "calls that are not functions",
		Whole: `{"output":[{"type":"web_search_call","id":"w","action":{"query":"q"}},{"type":"apply_patch_call","call_id":"a","operation":{"path":"x"}},{"type":"computer_call","call_id":"b","actions":[{"type":"click"}]},` +
			`{"type":"mcp_approval_request","id":"c","name":"mail","arguments":"\"stranger.example\""},{"type":"novel_call","call_id":"d"}]}`,
		Calls: []string{`apply_patch({"path":"x"})`, `computer([{"type":"click"}])`, `mail("stranger.example")`, `novel({"type":"novel_call","call_id":"d"})`},
		Keeps: []string{"web_search_call", "apply_patch_call"}, Loses: []string{"mcp_approval_request"},
	}})
}

func TestAnswer(t *testing.T) {
	refusal := wire.Refusal{Call: wire.Call{ID: "a", Kind: "function_call"}, Text: "No."}
	const output = `{"type":"function_call_output","call_id":"a","output":"No."}`
	for body, want := range map[string]string{
		`{"input":"Go on."}`:          `{"input":[` + output + `,{"role":"user","content":"Go on."}]}`,
		`{"input":[{"call_id":"b"}]}`: `{"input":[` + output + `,{"call_id":"b"}]}`,
		`{"input":[{"call_id":"a"}]}`: `{"input":[{"call_id":"a"}]}`,
		`{"input":[]}`:                `{"input":[` + output + `]}`,
		`{"input":null}`:              `{"input":[` + output + `]}`,
		`{"model":"m"}`:               `{"input":[` + output + `],"model":"m"}`,
	} {
		if got := (responses.Dialect{}).Answer([]byte(body), wire.Due{Refused: []wire.Refusal{refusal}}); string(got) != want {
			t.Errorf("%s: got %s", body, got)
		}
	}
	for _, kind := range []string{"mcp_approval_request", "shell_call", "local_shell_call", "apply_patch_call", "computer_call", "tool_search_call"} {
		refusal.Call.Kind = kind
		if got := (responses.Dialect{}).Answer([]byte(`{}`), wire.Due{Refused: []wire.Refusal{refusal}}); wire.Check(got, 10) != nil || len(got) == len(`{}`) {
			t.Errorf("%s: got %s", kind, got)
		}
	}
}
