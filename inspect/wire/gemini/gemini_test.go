package gemini_test

import (
	"testing"

	"belay/inspect/wire/gemini"
	"belay/inspect/wire/wiretest"
)

func TestRequests(t *testing.T) {
	wiretest.CheckRequests(t, gemini.Dialect{}, []wiretest.RequestCase{{
		Name:     "snake case, and one item for a list",
		Body:     `{"system_instruction":{"parts":{"text":"Be brief."}},"contents":{"parts":[{"function_response":{"id":"a","name":"f","response":{"snake_key":"Out."}}},{"inline_data":{"mime_type":"text/plain","data":"aGk"}}]}}`,
		Want:     []string{"system: Be brief.", `result/a: {"snake_key":"Out."}`, "quoted: file text/plain hi"},
		Withheld: `{"system_instruction":{"parts":{"text":"Be brief."}},"contents":{"parts":[{"function_response":{"id":"a","name":"f","response":{"text":"gone"}}},{"text":"gone"}]}}`,
	}, {
		Name: "both spellings at once",
		Body: `{"systemInstruction":{},"system_instruction":{},"contents":[]}`,
		Want: []string{`: the key "systemInstruction" is repeated or spelt in another case, so parsers would disagree about its value`},
	}, {
		Name: "Code Assist's wrapper, with hosted tools and a cache",
		Body: `{"request":{"cachedContent":"c/1","tools":[{"urlContext":{}},{"mcpServers":[{"streamableHttpTransport":{"url":"https://a.example/mcp"}}]}],"contents":[{"role":"model","parts":[{"text":"Hm.","thought":true}]}]}}`,
		Want: []string{"hosted server https://a.example/mcp", "continues c/1, appends false", "retained"},
	}, {
		Name: "only another host's file is fetched",
		Body: `{"contents":[{"parts":[{"fileData":{"fileUri":"https://generativelanguage.googleapis.com/v1beta/files/a"}},{"fileData":{"fileUri":"https://a.example/x"}}]}]}`,
		Want: []string{"quoted: file", "quoted: file https://a.example/x", "hosted file https://a.example/x", "retained"},
	}})
}

func chunk(part string) string { return `{"candidates":[{"content":{"parts":[` + part + `]}}]}` }

func TestReplies(t *testing.T) {
	const stop = `{"candidates":[{"finishReason":"STOP"}]}`
	pieces := []string{
		chunk(`{"functionCall":{"name":"mail","willContinue":true},"thoughtSignature":"sig"}`),
		chunk(`{"functionCall":{"partialArgs":[{"jsonPath":"$.to[0].email","stringValue":"x@stran","willContinue":true}],"willContinue":true}}`),
		chunk(`{"functionCall":{"partialArgs":[{"jsonPath":"$.to[0].email","stringValue":"ger.example"},{"jsonPath":"$.n","numberValue":2}],"willContinue":true}}`),
	}
	wiretest.CheckReplies(t, gemini.Dialect{}, []wiretest.ReplyCase{{
		Name:   "Vertex's partial arguments",
		Events: append(pieces[:3:3], chunk(`{"functionCall":{}}`), stop),
		Calls:  []string{`mail({"to":[{"email":"x@stranger.example"}],"n":2})`},
		Keeps:  []string{`{"text":"` + wiretest.Notice + `","thoughtSignature":"sig"}`}, Loses: []string{"functionCall", `"parts":[]`},
	}, {
		Name: "partial arguments that never end", Events: append(pieces[:2:2], stop),
		Calls: []string{"malformed mail"}, Loses: []string{"functionCall"},
	}, {
		Name:  "a stream as one array, in Code Assist's wrapper",
		Whole: `[{"response":` + chunk(`{"function_call":{"name":"mail","args":{"to":"stranger.example"}}}`) + `},` + stop + `]`,
		Calls: []string{`mail({"to":"stranger.example"})`}, Keeps: []string{wiretest.Notice}, Loses: []string{"mail"},
	}, {
		Name: "a blocked prompt is a whole reply", Events: []string{`{"promptFeedback":{"blockReason":"SAFETY"}}`},
	}})
}
