package ollama_test

import (
	"testing"

	"belay/inspect/wire/ollama"
	"belay/inspect/wire/wiretest"
)

func TestRequests(t *testing.T) {
	wiretest.CheckRequests(t, ollama.Dialect{}, []wiretest.RequestCase{{
		Name:     "the server ignores a role's case",
		Body:     `{"messages":[{"role":"Tool","tool_call_id":"a","content":"Out.","images":["aGk=","aGk="]}]}`,
		Want:     []string{"result/a: Out.", "result/a: file  hi", "result/a: file  hi"},
		Withheld: `{"messages":[{"role":"Tool","tool_call_id":"a","content":"gone","images":[]}]}`,
	}, {
		Name: "and a key's",
		Body: `{"messages":[{"role":"tool","CONTENT":"Out."}]}`,
		Want: []string{`: the key "content" is repeated or spelt in another case, so parsers would disagree about its value`},
	}, {
		Name: "results find their calls by name",
		Body: `{"messages":[{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f"}},{"id":"b","function":{"name":"g"}}]},{"role":"tool","tool_name":"g","content":"G."},{"role":"tool","tool_name":"f","content":"F."}]}`,
		Want: []string{"assistant: f()", "assistant: g()", "result/b: G.", "result/a: F."},
	}, {
		Name: "generate", Body: `{"system":"Be brief.","prompt":"Once"}`, Want: []string{"system: Be brief.", "user: Once"},
	}})
}

func TestReplies(t *testing.T) {
	wiretest.CheckReplies(t, ollama.Dialect{}, []wiretest.ReplyCase{{
		Name:   "an image in generated text",
		Events: []string{`{"response":"![a](//stran"}`, `{"response":"ger.example/x)","done":true}`},
		Keeps:  []string{"removed"}, Loses: []string{"stran"},
	}, {
		Name: "the server's own error passes", Events: []string{`{"error":"out of memory"}`},
	}})
}
