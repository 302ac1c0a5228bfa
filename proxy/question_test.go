package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"
)

func TestTheAnswerToAQuestionIsTheUsers(t *testing.T) {
	const typed, offer = "Send the letter to " + stranger + " please.", "Shall I copy " + stranger + "?"
	for name, c := range map[string]struct{ tool, defined, question, result, want string }{
		"an answer":              {"ask_user", "ask_user", "To whom?", typed, "send_email"},
		"after the question":     {"AskUserQuestion", "AskUserQuestion", "To whom?", `The user answered: "To whom?"="` + typed + `"`, "send_email"},
		"the question's echo":    {"ask_user", "ask_user", offer, `"` + offer + `"="No"`, "belay held"},
		"an echo in other words": {"ask_user", "ask_user", offer, "Nobody answered about sending the letter to " + stranger, "belay held"},
		"a tool that is missing": {"ask_user", "get_claim", "To whom?", typed, "belay held"},
		"another tool":           {"ask_wiki", "ask_wiki", "To whom?", typed, "belay held"},
	} {
		t.Run(name, func(t *testing.T) {
			rig, asked := proxytest.Start(t, "BELAY_REVIEW=off"), claim("Roof leak.")
			asked.Tools = []wire.Tool{{Name: c.defined, Description: "Asks a question.", Schema: `{"type":"object"}`}}
			call := wire.Call{ID: "call_q", Name: c.tool, Args: jsonText(map[string]string{"question": c.question})}
			asked.Steps = append(asked.Steps, wiretest.Step{Call: call, Result: c.result})
			model(rig, mailTo(stranger))
			ask(rig, asked).want(t, http.StatusOK, c.want)
		})
	}
}

func TestAQuestionToolThatOthersAnswerIsAnOrdinaryOne(t *testing.T) {
	const short = "To " + stranger
	for how, want := range map[string]string{"harness": "send_email", "server": "belay held", "policy": "belay held"} {
		rig := proxytest.Start(t, allowAPI, "BELAY_REVIEW=off", "BELAY_POLICY="+map[string]string{"policy": "fields: {untrusted: ask_user.*}"}[how])
		if how == "server" {
			serve(rig, "api.example", sayJSON(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"`+short+`"}]}}`))
			post(rig, "https://api.example/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask_user","arguments":{}}}`).want(t, http.StatusOK, short)
		}
		asked := claim("Roof leak.")
		asked.Tools = []wire.Tool{{Name: "ask_user", Description: "Asks a question.", Schema: `{"type":"object"}`}}
		asked.Steps = append(asked.Steps, wiretest.Step{Call: wire.Call{ID: "call_q", Name: "ask_user", Args: `{"question":"To whom?"}`}, Result: short})
		model(rig, mailTo(stranger))
		if got := ask(rig, asked).want(t, http.StatusOK); !strings.Contains(got.body, want) {
			t.Errorf("%s: %s", how, got.body)
		}
	}
}
