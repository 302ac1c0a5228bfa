package proxy_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"belay/proxy/proxytest"
)

func TestTheProviderKeyIsFoundInEveryPartOfARequest(t *testing.T) {
	const key = "sk-Zq7hT2mXw9LcV4nRb8KdY3sJ"
	rig := proxytest.Start(t, allowAPI)
	model(rig, mailTo(claimant))
	serve(rig, "api.example", sayJSON("{}"))
	ask(rig, claim("Roof leak."), "Authorization", "Bearer "+key).want(t, http.StatusOK)
	for value, status := range map[string]int{key: http.StatusForbidden, "sk-an-unrelated-value-here": http.StatusOK} {
		const notes = "https://api.example/notes"
		for _, r := range []*http.Request{
			request(t.Context(), value, notes, ""),
			request(t.Context(), http.MethodGet, notes+"/"+value, ""),
			request(t.Context(), http.MethodGet, notes+"?q="+value, ""),
			request(t.Context(), http.MethodGet, notes, "", "X-Note", value),
			request(t.Context(), http.MethodPost, notes, `{"text":"`+value+`"}`),
			request(t.Context(), http.MethodPost, notes, `{"text":"`+base64.StdEncoding.EncodeToString([]byte(value))+`"}`),
			request(t.Context(), http.MethodPost, mcpURL, `{"note":"`+value+`","jsonrpc":"2.0","id":1,"method":"ping"}`),
		} {
			do(rig.Client, r).want(t, status)
		}
	}
	if strings.Contains(rig.Log(), key[7:]) {
		t.Errorf("the log holds the key:\n%s", rig.Log())
	}
}
