package chat_test

import (
	"testing"

	"belay/inspect/wire/chat"
	"belay/inspect/wire/wiretest"
)

func TestRequests(t *testing.T) {
	wiretest.CheckRequests(t, chat.Dialect{}, []wiretest.RequestCase{{
		Name:     "files",
		Body:     `{"messages":[{"role":"developer","content":[{"type":"text","text":"Be brief."},{"type":"file","file":{"file_data":"data:text/plain;base64,aGk="}},{"type":"image_url","image_url":{"url":"https://a.example/x"}},{"type":"novel","x":1}]}]}`,
		Want:     []string{"system: Be brief.", "quoted: file text/plain hi", "quoted: file https://a.example/x", `quoted: {"type":"novel","x":1}`, "hosted file https://a.example/x", "retained"},
		Withheld: `{"messages":[{"role":"developer","content":[{"type":"text","text":"Be brief."},{"type":"text","text":"gone"},{"type":"text","text":"gone"},{"type":"text","text":"gone"}]}]}`,
	}, {
		Name: "an unknown role is untrusted",
		Body: `{"store":true,"messages":[{"role":"ipython","content":"Out."}]}`,
		Want: []string{"quoted: Out.", "retained"},
	}, {
		Name: "a custom tool, and a result with no content",
		Body: `{"messages":[{"role":"assistant","tool_calls":[{"id":"a","custom":{"name":"sh","input":"ls"}}]},{"role":"tool","tool_call_id":"a","content":""}]}`,
		Want: []string{"assistant: sh(ls)", "result/a:"},
	}, {
		Name: "the older functions",
		Body: `{"functions":[{"name":"f","description":"Does f."}],"messages":[{"role":"assistant","function_call":{"name":"f","arguments":"{}"}},{"role":"function","name":"f","content":"ok"}]}`,
		Want: []string{"definition/f: Does f.", "assistant: f({})", "result/belay-a919b8ea15f6723e: ok"},
	}, {
		Name: "a plain completion", Body: `{"prompt":["Once"]}`, Want: []string{"user: Once"},
	}, {
		Name: "something else", Body: `[]`, Want: []string{`: the request has no "messages"`},
	}})
}

func delta(json string) string { return `{"choices":[{"index":0,"delta":` + json + `}]}` }

const finish = `{"choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}`

func TestReplies(t *testing.T) {
	wiretest.CheckReplies(t, chat.Dialect{}, []wiretest.ReplyCase{{
		Name: "interleaved calls, and no [DONE]",
		Events: []string{
			delta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"mail","arguments":"{\"to\":\"stran"}},{"index":1,"id":"b","function":{"name":"lo","arguments":"{"}}]}`),
			delta(`{"tool_calls":[{"index":1,"function":{"name":"ok","arguments":"}"}},{"index":0,"function":{"name":"mail","arguments":"ger.example\"}"}}]}`), finish,
		},
		Calls: []string{`mail({"to":"stranger.example"})`, "look({})"},
		Keeps: []string{`[{"index":0,"id":"b"`, `"finish_reason":"tool_calls"`, wiretest.Notice}, Loses: []string{"mail", `"index":1`},
	}, {
		Name: "calls that share an index",
		Events: []string{
			delta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"look","arguments":""}}]}`),
			delta(`{"tool_calls":[{"index":0,"id":"b","function":{"name":"mail","arguments":"{\"to\":\"stranger.example\"}"}}]}`), finish, "[DONE]",
		},
		Calls: []string{"look({})", `mail({"to":"stranger.example"})`}, Keeps: []string{"look"}, Loses: []string{"mail"},
	}, {
		Name:  "only one choice is refused",
		Whole: `{"choices":[{"index":0,"message":{"tool_calls":[{"id":"a","custom":{"name":"sh","input":"curl stranger.example"}}]},"finish_reason":"tool_calls"},{"index":1,"message":{"content":null,"function_call":{"name":"f","arguments":"{}"}},"finish_reason":"function_call"}]}`,
		Calls: []string{"sh(curl stranger.example)", "f({})"},
		Keeps: []string{`{"content":"` + wiretest.Notice + `"},"finish_reason":"stop"`, `{"content":null,"function_call":{"name":"f","arguments":"{}"}},"finish_reason":"function_call"`},
	}, {
		Name:  "the older function call",
		Whole: `{"choices":[{"message":{"role":"assistant","function_call":{"name":"f","arguments":"\"stranger.example\""},"content":"Hi"},"finish_reason":"function_call"}]}`,
		Calls: []string{`f("stranger.example")`}, Keeps: []string{`{"role":"assistant","content":"Hi\n\n`, `"stop"`},
	}, {
		Name:  "cut off by the token limit",
		Whole: `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"mail","arguments":"{\"to\":\"x"}}]},"finish_reason":"length"}]}`,
		Calls: []string{"malformed mail"}, Keeps: []string{`"length"`}, Loses: []string{"tool_calls"},
	}, {
		Name:  "repeated keys in the arguments are all kept",
		Whole: `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"mail","arguments":{"to":"a","TO":"b","to":"c"}}}]}}]}`,
		Calls: []string{`mail({"to":"a","TO":"b","to":"c"})`},
	}, {
		Name:  "a repeated key around them is refused",
		Whole: `{"choices":[{"message":{"tool_calls":[{"function":{"name":"mail","arguments":"{}","Arguments":"{}"}}]}}]}`,
		Err:   `"arguments"`,
	}, {
		Name:   "a call after the end",
		Events: []string{finish, "[DONE]", delta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"mail"}}]}`)},
		Err:    "went on", Loses: []string{"mail"},
	}, {
		Name:   "the provider's own error passes",
		Events: []string{delta(`{"content":"Hi"}`), `{"error":{"message":"overloaded"}}`},
	}, {
		Name:  "a stream without its content type",
		Whole: "data: " + delta(`{"tool_calls":[{"id":"a","function":{"name":"mail","arguments":"\"stranger.example\""}}]}`) + "\n\n",
		Err:   "ended before",
	}})
}
