package admin

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/proxy/hold"
	"belay/proxy/story"
)

const testToken = "correct horse"

type rig struct {
	t     testing.TB
	queue *hold.Queue
	url   string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T, token string) rig {
	r, _ := newLoggedRig(t, token)
	return r
}

func newLoggedRig(t *testing.T, token string) (rig, *decision.Log) {
	s, log := new(store.Memory), decision.NewLog(io.Discard)
	queue := must(hold.New(hold.Config{AdminToken: token, Wait: 10 * time.Minute}, s, log))
	stories := story.NewRecorder(s, queue.Attended)
	log.Watch(stories.Observe)
	server := httptest.NewServer(ForSidecar(Team{Holds: queue, Stories: stories}, s, token))
	t.Cleanup(server.Close)
	return rig{t, queue, server.URL}, log
}

func mailAsk(to string) decision.Ask {
	return decision.Ask{Key: to, Record: decision.Record{
		Task: "CL-1042", Layer: decision.ModelResponse,
		Decision: decision.Decision{Outcome: decision.Hold, Rule: "unbound-recipient", Class: decision.Message, Unbound: []string{to}},
		Facts:    &decision.Facts{Tool: "send_email", Recipients: []decision.Recipient{{Value: to}}},
	}}
}

func (r rig) open(ask decision.Ask) string { return must(r.queue.Open(r.t.Context(), ask)) }

func (r rig) state(id string) string {
	h := must(r.queue.Get(r.t.Context(), id))
	return strings.TrimSpace(string(h.State) + " " + h.Name)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// cookie returns the cookie that the reply sets, as a browser would send it.
func (r reply) cookie() string {
	for _, c := range (&http.Response{Header: r.header}).Cookies() {
		if c.Value != "" {
			return c.Name + "=" + c.Value
		}
	}
	return ""
}

// send makes one request, with headers as pairs, and follows no redirect.
func (r rig) send(method, path, body string, headers ...string) reply {
	request := must(http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func TestAPI(t *testing.T) {
	r := newRig(t, testToken)
	if got := r.send("GET", "/v1/holds", "", "Authorization", "Bearer "+testToken).body; got != `{"holds":[],"total":0}`+"\n" {
		t.Errorf("an empty list is %s", got)
	}
	a, b, c := r.open(mailAsk("a\u202e@new.example")), r.open(mailAsk("b@new.example")), r.open(mailAsk("c@new.example"))
	for _, step := range []struct {
		method, path, body string
		status             int
		query, want        string
	}{
		{"GET", "/v1/holds", "", 200, `holds.#(id=="` + a + `").recipients`, `["a\u202e@new.example"]`},
		{"GET", "/v1/holds/" + a + "/approve", "", 405, "", ""},
		{"POST", "/v1/holds/" + a + "/approve", "by=ana", 400, "", ""},
		{"POST", "/v1/holds/" + a + "/approve", "", 200, "[state,by]", `["approved","admin"]`},
		{"POST", "/v1/holds/" + a + "/deny", "", 409, "error", "the hold is no longer pending: it was approved by admin (unproved)"},
		{"POST", "/v1/holds/" + b + "/deny", `{"by":"ana"}`, 200, "[state,by]", `["denied","ana"]`},
		{"POST", "/v1/holds/absent/deny", "", 404, "", ""},
		{"POST", "/v1/holds/" + c + "/ignore", "", 404, "", ""},
		{"POST", "/v1/holds/" + c + "/grant", `{"for":"soon"}`, 400, "", ""},
		{"POST", "/v1/holds/" + c + "/grant", `{"scope":"tool","for":"7d"}`, 200, "[scope,recipients]", `["tool",["c@new.example"]]`},
		{"GET", "/v1/holds", "", 200, "holds.#", "0"},
		{"GET", "/v1/holds?state=answered&q=ana", "", 200, "holds.#.id", `["` + b + `"]`},
		{"GET", "/v1/holds?state=soon", "", 400, "", ""},
		{"GET", "/v1/holds?offset=-1", "", 400, "", ""},
		{"GET", "/v1/grants", "", 200, "grants.0.hold", c},
		{"DELETE", "/v1/grants/absent", "", 404, "", ""},
	} {
		got := r.send(step.method, step.path, step.body, "Authorization", "bearer "+testToken)
		if got.status != step.status || !strings.HasPrefix(gjson.Get(got.body, step.query).String(), step.want) {
			t.Errorf("%s %s: got %d %s", step.method, step.path, got.status, got.body)
		}
	}
}

func TestOnlyTheTokenOpensTheAPI(t *testing.T) {
	for token, want := range map[string]int{testToken: http.StatusUnauthorized, "": http.StatusNotFound} {
		r := newRig(t, token)
		id := r.open(mailAsk("x@new.example"))
		for _, header := range []string{"", "Bearer", "Bearer ", "Bearer correct", "Basic " + testToken, testToken} {
			for path, method := range map[string]string{"/v1/holds": "GET", "/v1/grants": "GET", "/v1/holds/" + id + "/approve": "POST"} {
				if got := r.send(method, path, "", "Authorization", header); got.status != want || strings.Contains(got.body, "new.example") {
					t.Errorf("%s with %q: got %d %s", path, header, got.status, got.body)
				}
			}
		}
		if r.state(id) != "hold" {
			t.Errorf("the hold is %s", r.state(id))
		}
	}
}

func TestGuessingIsSlowAndLocksNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start := newSharedToken(testToken), time.Now()
		for range 1000 {
			l.is(t.Context(), testToken)
		}
		if time.Since(start) > 0 {
			t.Error("the right token was slowed")
		}
		for range freeGuesses + 60*guessesPerSecond {
			l.is(t.Context(), "guess")
		}
		if time.Since(start) < 59*time.Second || !l.is(t.Context(), testToken) {
			t.Errorf("the guesses took %s", time.Since(start))
		}
	})
}

func TestClient(t *testing.T) {
	r := newRig(t, testToken)
	client := Client{r.url + "/", testToken}
	grant := must(client.Grant(t.Context(), r.open(mailAsk("x@new.example")), Terms{By: "ana"}))
	if err := client.Revoke(t.Context(), grant.ID, Terms{}); err != nil || len(must(client.Grants(t.Context()))) != 0 {
		t.Errorf("revoking: %v", err)
	}
	_, err := Client{r.url, "wrong"}.Find(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "401: the token is wrong or missing") {
		t.Errorf("a wrong token: %v", err)
	}
}
