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
