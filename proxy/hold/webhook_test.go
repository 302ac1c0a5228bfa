package hold

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"belay/inspect/store"
)

func TestWebhookIsSignedRetriedAndInert(t *testing.T) {
	var attempts atomic.Int32
	bodies := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body := must(io.ReadAll(r.Body))
		mac := hmac.New(sha256.New, []byte("shared secret"))
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), body)
		expect(t, "signature", r.Header.Get("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		bodies <- string(body)
	}))
	defer receiver.Close()

	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte("shared secret"))
	r := newRig(t, Config{WebhookURL: receiver.URL, WebhookSecret: secret}, &store.Memory{})
	id := r.open(askTo("<!channel>\u202e\n" + strings.Repeat("&", 3000)))
	body := <-bodies
	expect(t, "id", gjson.Get(body, "data.id").Str, id)
	expect(t, "the kind of block", gjson.Get(body, "blocks.0.text.type").Str, "plain_text")
	for _, path := range []string{"text", "blocks.0.text.text"} {
		if text := gjson.Get(body, path).Str; !strings.Contains(text, "&lt;!channel&gt;⟦U+202E⟧⟦U+000A⟧") || len(text) > 3000 {
			t.Errorf("%s has %d bytes: %.200s", path, len(text), text)
		}
	}
	expect(t, "it holds evidence", strings.Contains(body, "private words"), false)
}

func TestAFailedWebhookIsLoggedWithoutItsURL(t *testing.T) {
	receiver := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer receiver.Close()
	r := newRig(t, Config{WebhookURL: receiver.URL + "/secret"}, &store.Memory{})
	id := r.open(askTo("x"))
	failure := <-r.records
	expect(t, "the record", failure.Rule+" "+failure.Of+": "+failure.Cause, "webhook-failed "+id+": the webhook answered 307")
}

func TestWebhookIsToldOfAStoppedTask(t *testing.T) {
	bodies := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { bodies <- string(must(io.ReadAll(r.Body))) }))
	defer receiver.Close()
	newRig(t, Config{WebhookURL: receiver.URL}, &store.Memory{}).Stopped("CL-7", "c33d", "unbound-recipient", 3)
	expect(t, "the event", gjson.Get(<-bodies, "[type,data.task,data.decision,data.refusals]").Raw, `["task.stopped","CL-7","c33d",3]`)
}
