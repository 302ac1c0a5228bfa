package admin

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/slack-go/slack"
	"github.com/tidwall/gjson"

	"belay/inspect/store"
)

const slackSecret = "signing secret"

// A slackStandIn keeps to Slack's documented limits on blocks.
type slackStandIn struct {
	*httptest.Server
	mu       sync.Mutex
	messages []string
	whispers []string
	limited  bool
}

func newSlack(t *testing.T) *slackStandIn {
	s := &slackStandIn{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		blocks := r.FormValue("blocks")
		for _, text := range gjson.Get(blocks, "#.text.text").Array() {
			if utf8.RuneCountInString(text.Str) > 3000 || text.Str == "" || strings.Contains(text.Str, "<") || gjson.Get(blocks, "#").Int() > 50 {
				t.Errorf("Slack would refuse or obey %.200s", text.Str)
			}
		}
		switch w.Header().Set("Content-Type", "application/json"); {
		case s.limited:
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
		case r.URL.Path == "/chat.postMessage":
			s.messages = append(s.messages, blocks)
		case r.URL.Path == "/chat.update":
			s.messages[gjson.Parse(r.FormValue("ts")).Int()-1] = blocks
		case r.URL.Path == "/chat.postEphemeral":
			s.whispers = append(s.whispers, r.FormValue("text"))
		}
		if r.FormValue("ts") == "" {
			r.Form.Set("ts", fmt.Sprint(len(s.messages)))
		}
		fmt.Fprintf(w, `{"ok":true,"channel":"C1","ts":%q}`, r.FormValue("ts"))
	}))
	t.Cleanup(s.Close)
	return s
}

func (f fleet) press(member, action, id, secret string, at time.Time) reply {
	body := url.Values{"payload": {fmt.Sprintf(`{"type":"block_actions","user":{"id":%q},"channel":{"id":"C1"},"actions":[{"action_id":%q,"value":%q}]}`, member, action, id)}}.Encode()
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	return f.send("POST", "/slack", body, "X-Slack-Request-Timestamp", fmt.Sprint(at.Unix()), "X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
}

func (f fleet) catchUp() error {
	return f.console.slack.catchUp(f.t.Context(), f.console.teams[1], "C1")
}

func TestSlack(t *testing.T) {
	s, standIn, now := new(store.Memory), newSlack(t), time.Now()
	f, replica := newFleet(t, s, standIn.URL), newFleet(t, s, standIn.URL)
	catchUp := func() {
		var replicas sync.WaitGroup
		for _, each := range []fleet{f, replica} {
			replicas.Go(func() {
				if err := each.catchUp(); err != nil {
					t.Error(err)
				}
			})
		}
		replicas.Wait()
	}
	ask := claimAsk()
	ask.Evidence.Request += " <!channel>"
	id := f.open(ask)
	standIn.limited = true
	if limited, ok := errors.AsType[*slack.RateLimitedError](f.catchUp()); !ok || limited.RetryAfter != 7*time.Second {
		t.Errorf("Slack's limit gave %v", limited)
	}
	standIn.limited = false
	catchUp()
	long := mailAsk("y@new.example")
	long.Evidence.Arguments = `{"body":"` + strings.Repeat("&", 700) + `"}`
	longID := f.open(long)
	catchUp()
	buttons := func(i int) string {
		return gjson.Get(standIn.messages[i], `#(type=="actions").elements.#.action_id`).Raw
	}
	if len(standIn.messages) != 2 || buttons(0) != `["deny","approve"]` || !strings.Contains(standIn.messages[0], "CL-1042-full-file.pdf") ||
		buttons(1) != `["deny"]` || !strings.Contains(standIn.messages[1], "belay.example/holds/") {
		t.Fatalf("Slack shows %s", standIn.messages)
	}

	f.press("U9", "approve", id, slackSecret, now)
	f.press("U2", "approve", id, slackSecret, now)
	for want, got := range map[string]reply{
		"signature":       f.press("U1", "approve", id, "guess", now),
		"timestamp":       f.press("U1", "approve", id, slackSecret, now.Add(-6*time.Minute)),
		"received before": replica.press("U2", "approve", id, slackSecret, now),
	} {
		if got.status != http.StatusUnauthorized || !strings.Contains(got.body, want) {
			t.Errorf("%s: %+v", want, got)
		}
	}
	if said := strings.Join(standIn.whispers, " "); f.state(id) != "hold" || !strings.Contains(said, "who the Slack member U9 is") || !strings.Contains(said, "not in the team claims") {
		t.Errorf("the hold is %s, and Slack said %q", f.state(id), said)
	}

	f.press("U1", "approve", id, slackSecret, now)
	catchUp()
	if shown := standIn.messages[0]; buttons(0) != "" || !strings.Contains(shown, "approved by ana@corp.example") || strings.Contains(shown, "full-file") || (<-f.records).Identity != "slack" {
		t.Errorf("once answered, Slack shows %s", shown)
	}
	if f.press("U1", "deny", longID, slackSecret, now); f.state(longID) != "denied ana@corp.example" {
		t.Errorf("the long call is %s", f.state(longID))
	}
}
