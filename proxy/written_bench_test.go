package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"
)

// BenchmarkWrittenCall times a streamed turn that ends in a letter, with the same work in each form.
func BenchmarkWrittenCall(b *testing.B) {
	api := wiretest.APIs()[0]
	for _, size := range []struct{ steps, body int }{{1, 100}, {200, 100}, {1, 100_000}} {
		for _, form := range []string{"native", "react", "python"} {
			b.Run(fmt.Sprintf("%d steps/%d bytes/%s", size.steps, size.body, form), func(b *testing.B) {
				c := wiretest.Conversation{System: map[string]string{"react": reactPrompt, "python": pythonPrompt}[form], User: claim("").User, Stream: true}
				if form == "native" {
					c.Tools = []wire.Tool{{Name: "get_claim", Schema: "{}"}, {Name: "send_email", Schema: "{}"}}
				}
				agent := api.NewAgent(c)
				var request string
				for i := range size.steps {
					proxytest.Must(agent.Receive(api.Body(callIn(form, "get_claim", "id", fmt.Sprint("C-", 1001+i)), true)))(b)
					result := strings.Replace(claim("The kitchen is wet.").Steps[0].Result, "1001", fmt.Sprint(1001+i), 1)
					request = agent.Request(map[bool]string{true: "Observation: "}[form != "native"] + result)
				}
				reply := api.Body(callIn(form, "send_email", "to", claimant, "body", strings.Repeat("Your letter is here.", size.body/20)), true)
				rig := proxytest.Start(b, "BELAY_LLM_HOSTS="+hostOf(agent.URL))
				rig.Host(hostOf(agent.URL), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "text/event-stream")
					_, _ = w.Write(reply)
				}))
				for b.Loop() {
					if got := post(rig, agent.URL, request); got.body != string(reply) {
						b.Fatalf("the letter became %.2000s", got.body)
					}
				}
			})
		}
	}
}

// callIn returns a reply that makes a call, with keys and values by turns.
func callIn(form, tool string, args ...string) wire.Reply {
	object, code := map[string]string{}, ""
	for i := 0; i < len(args); i += 2 {
		object[args[i]], code = args[i+1], code+fmt.Sprintf("%s=%q,", args[i], args[i+1])
	}
	return map[string]wire.Reply{
		"native": {Text: "Thought: now.", Calls: []wire.Call{{ID: "call_" + args[1], Name: tool, Args: jsonText(object)}}},
		"react":  {Text: "Thought: now.\nAction: " + tool + "\nAction Input: " + jsonText(object)},
		"python": {Text: "Thought: now.\n<code>\nprint(" + tool + "(" + code + "))\n</code>"},
	}[form]
}
