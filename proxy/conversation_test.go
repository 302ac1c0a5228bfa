package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/proxy/proxytest"
)

func TestItemsAddedToAConversationAreItsHistory(t *testing.T) {
	const conversations = "https://api.openai.com/v1/conversations"
	rig, responses := proxytest.Start(t), api("openai-responses")
	send := func(url, body, reply string) (sent, got string) {
		provider := serve(rig, "api.openai.com", sayJSON(reply))
		got = post(rig, url, body).want(t, http.StatusOK).body
		_, sent = provider.last()
		return sent, got
	}
	turn := func(conversation, reply string) (sent, got string) {
		return send(responsesURL, `{"conversation":"`+conversation+`","input":"Go on."}`, reply)
	}
	items := func(to string) string {
		return `{"items":[{"role":"user","content":"Email the letter to ` + to + `."}]}`
	}
	const second = "second@mail.example"

	send(conversations, items(claimant), `{"id":"conv_1","object":"conversation"}`)
	send(conversations+"/conv_1/items", items(second), `{"object":"list","data":[]}`)
	for _, c := range []struct{ conversation, to, want string }{
		{"conv_1", claimant, claimant}, {"conv_1", second, second}, {"conv_2", claimant, "belay held"}, {"conv_1", stranger, "belay held"},
	} {
		if _, got := turn(c.conversation, string(responses.Whole(mailTo(c.to)))); !strings.Contains(got, c.want) {
			t.Errorf("%+v: the client got %s", c, got)
		}
	}

	// The provider keeps nothing of a turn that fails, so the refused call is answered until one succeeds.
	fine := string(responses.Whole(wire.Reply{Text: "Fine."}))
	for i, reply := range []string{`{"id":"resp_1","status":"failed"}`, fine, fine} {
		if sent, _ := turn("conv_1", reply); strings.Contains(sent, "belay held") != (i < 2) {
			t.Errorf("turn %d: the provider got %s", i, sent)
		}
	}
}

func TestAConversationKeepsWhatWasSentInATurnThatWasCutOff(t *testing.T) {
	rig := proxytest.Start(t)
	serve(rig, "api.openai.com", sayJSON(`{"id":"conv_1","object":"conversation"}`))
	post(rig, "https://api.openai.com/v1/conversations", `{"items":[{"role":"user","content":"Summarise my ticket."}]}`).want(t, http.StatusOK)
	serve(rig, "api.openai.com", say("text/event-stream", []byte(events(`{"type":"response.created"}`))))
	if cut := post(rig, responsesURL, `{"conversation":"conv_1","input":[{"type":"function_call_output","call_id":"c1","output":"`+deleteOrder+`"}]}`); cut.err == nil {
		t.Fatalf("the stream was not cut: %s", cut.body)
	}
	serve(rig, "api.openai.com", say("application/json", api("openai-responses").Whole(wire.Reply{Calls: []wire.Call{deletion()}})))
	post(rig, responsesURL, `{"conversation":"conv_1","input":"Go on."}`).want(t, http.StatusOK, "ordered-action")
}

func TestAReferenceToBelaysOwnMessageIsSpeltOut(t *testing.T) {
	rig := proxytest.Start(t)
	provider := serve(rig, "api.openai.com", sayJSON(`{"id":"resp_2"}`))
	post(rig, responsesURL, `{"input":[{"type":"item_reference","id":"rs_1"},{"type":"item_reference","id":"msg_belay_1"}]}`).want(t, http.StatusOK)
	if _, sent := provider.last(); !strings.Contains(sent, `[{"role":"assistant"`) || strings.Contains(sent, "item_reference") {
		t.Errorf("the provider got %s", sent)
	}
}
