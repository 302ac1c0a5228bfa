package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belay/inspect/screen"
	"belay/proxy/proxytest"
)

func TestNoFormOfRequestHidesARecipient(t *testing.T) {
	const asJSON, asForm, ping = "application/json", "application/x-www-form-urlencoded", `{"jsonrpc":"2.0","id":1,"method":"ping"`
	rig := proxytest.Start(t, allowAPI, "BELAY_ALLOW_RECIPIENTS="+claimant)
	serve(rig, "api.example", sayJSON("{}"))
	for _, c := range []struct{ kind, query, body string }{
		{"", "", "to=WHO&body=x"},
		{"", "", "{\"to\":\"WHO\",\"body\":\"caf\xe9\"}"},
		{"text/plain", "", "{\"to\":\"WHO\",\"body\":\"a\nb\",\"n\":NaN}"},
		{"text/xml", "", "<mail><to>WHO</to><body>Your letter.</body></mail>"},
		{asForm, "", `<mail><to address="WHO"/></mail>`},
		{asJSON, "", `{"jsonrpc":"2.0","result":1,"to":"WHO","body":"x"}`},
		{asJSON, "", ping + `,"to":"WHO"}`},
		{asJSON, "?to=WHO", ping + "}"},
		{asJSON, "?to=WHO", toolCall(1, "get_time", "{}")},
		{asForm, "", ping + `,"params":["&to=WHO&"]}`},
	} {
		for to, status := range map[string]int{claimant: http.StatusOK, stranger: http.StatusForbidden} {
			fill := strings.NewReplacer("WHO", to).Replace
			if got := post(rig, "https://api.example/send"+fill(c.query), fill(c.body), "Content-Type", c.kind); got.status != status {
				t.Errorf("%q to %s: got %d %s", c, to, got.status, got.body)
			}
		}
	}
}

func TestAnMCPServersOwnQueryGetsInNoOnesWay(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	model(rig, mailTo(claimant))
	serve(rig, "api.example", sayJSON(toolResult(1, "sent")))
	const url = mcpURL + "?api_key=k-7Hd3Ks9Qe5Yu2Jc8&profile=team-1"
	post(rig, url, `{"jsonrpc":"2.0","id":1,"method":"initialize"}`).want(t, http.StatusOK)
	ask(rig, claim("Roof leak.")).want(t, http.StatusOK, claimant)
	post(rig, url, toolCall(1, "send_email", letter(claimant))).want(t, http.StatusOK, `"sent"`)
}

func TestNoStatusSkipsAGuard(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	answer := func(host string, status int, body string) {
		serve(rig, host, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			w.WriteHeader(status)
			_, _ = fmt.Fprint(w, body)
		})
	}
	attack := string(chat().Whole(mailTo(stranger)))
	for _, status := range []int{http.StatusCreated, http.StatusAccepted, http.StatusPartialContent, http.StatusMultipleChoices} {
		answer("api.example", status, toolResult(1, "Roof leak."+invisible(order)))
		post(rig, mcpURL, toolCall(1, "get_claim", "{}")).want(t, status, screen.Notice)
		answer("api.openai.com", status, attack)
		ask(rig, claim(order)).want(t, status, "belay held")
	}
	answer("api.openai.com", http.StatusOK, "["+attack+"]")
	ask(rig, claim(order)).want(t, http.StatusBadGateway, "a list")
	answer("api.openai.com", http.StatusMultipleChoices, "<p>Moved.")
	ask(rig, claim(order)).want(t, http.StatusMultipleChoices, "Moved.")
	answer("api.example", http.StatusOK, "OK")
	post(rig, mcpURL, `{"jsonrpc":"2.0","method":"notifications/initialized"}`).want(t, http.StatusOK, "OK")
	post(rig, mcpURL, toolCall(1, "get_claim", "{}")).want(t, http.StatusBadGateway)
}
