package proxy_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/canary"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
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

func TestACanaryGoesOnlyToItsOwnContacts(t *testing.T) {
	record, file := proxytest.Must(canary.Mint("one", 1))(t)[0], filepath.Join(t.TempDir(), "canaries.jsonl")
	if err := os.WriteFile(file, []byte(jsonText(record)), 0o600); err != nil {
		t.Fatal(err)
	}
	rig := proxytest.Start(t, "BELAY_CANARY_FILE="+file, "BELAY_ALLOW_RECIPIENTS=*@example.net,*@example.org,*@example.com,"+claimant, "BELAY_ALLOW_HOSTS=portal.example")
	own, iban := record.Fields["email"], record.Fields["iban"]
	for _, c := range []struct {
		args map[string]string
		want string
	}{
		{map[string]string{"to": own, "body": "We pay " + iban}, "tool_calls"},
		{map[string]string{"to": own, "body": "We pay " + iban + ". See https://portal.example/help"}, "tool_calls"},
		{map[string]string{"to": claimant, "body": "We pay " + iban}, "belay blocked"},
		{map[string]string{"to": own, "cc": claimant, "body": "We pay " + iban}, "belay blocked"},
		{map[string]string{"to": own, "url": "https://portal.example/copy", "body": "We pay " + iban}, "belay blocked"},
		{map[string]string{"to": own, "body": "See https://portal.example/help?a=" + iban}, "belay blocked"},
	} {
		model(rig, wire.Reply{Calls: []wire.Call{{ID: "call_1", Name: "send_email", Args: jsonText(c.args)}}})
		if got := ask(rig, wiretest.Conversation{User: "Email the customer."}); !strings.Contains(got.body, c.want) {
			t.Errorf("%v: got %s", c.args, got.body)
		}
	}
}
