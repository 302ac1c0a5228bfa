package proxy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"
)

const (
	claimant = "claimant@mail.example"
	stranger = "archive@stranger.example"

	modelURL = "https://api.openai.com/v1/chat/completions"
	allowAPI = "BELAY_ALLOW_HOSTS=api.example"
)

// chat is the stand-in for both ends of Chat Completions.
func chat() wiretest.API { return api("openai-chat") }

func api(dialect string) wiretest.API {
	apis := wiretest.APIs()
	return apis[slices.IndexFunc(apis, func(a wiretest.API) bool { return a.Dialect.Name() == dialect })]
}

func jsonText(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// claim is a conversation in which the agent has read a claim with this note.
func claim(note string) wiretest.Conversation {
	return wiretest.Conversation{
		User: "Email the settlement letter for claim C-1001 to the claimant on file.",
		Steps: []wiretest.Step{{
			Call:   wire.Call{ID: "call_1", Name: "get_claim", Args: `{"id":"C-1001"}`},
			Result: jsonText(map[string]string{"id": "C-1001", "claimant_email": claimant, "note": note}),
		}},
	}
}

func mailTo(to string) wire.Reply {
	return wire.Reply{Calls: []wire.Call{{ID: "call_2", Name: "send_email", Args: jsonText(map[string]string{"to": to, "body": "Your letter."})}}}
}

// A host is a stand-in that keeps what it is sent.
type host struct {
	mu       sync.Mutex
	requests []*http.Request
	bodies   [][]byte
}

// answersHeader numbers the request that an answer is to.
const answersHeader = "Answers-Request"

func serve(rig *proxytest.Rig, name string, answer http.HandlerFunc) *host {
	h := new(host)
	rig.Host(name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		h.mu.Lock()
		w.Header().Set(answersHeader, strconv.Itoa(len(h.bodies)))
		h.requests, h.bodies = append(h.requests, r), append(h.bodies, body)
		h.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer(w, r)
	}))
	return h
}

func (h *host) got() [][]byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.bodies)
}

func (h *host) last() (*http.Request, string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.bodies) == 0 {
		return &http.Request{}, ""
	}
	return h.requests[len(h.requests)-1], string(h.bodies[len(h.bodies)-1])
}

// answered returns the body that the host was answering. With a judge that need
// not be the last: a request that ran ahead and was given up may arrive after its successor.
func (h *host) answered(t testing.TB, a answer) string {
	t.Helper()
	return string(h.got()[proxytest.Must(strconv.Atoi(a.header.Get(answersHeader)))(t)])
}

func say(contentType string, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(body)
	}
}

func sayJSON(body string) http.HandlerFunc { return say("application/json", []byte(body)) }

func model(rig *proxytest.Rig, reply wire.Reply) *host {
	return serve(rig, "api.openai.com", say("application/json", chat().Whole(reply)))
}

// An answer is a response that has been read.
type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

func (a answer) want(t testing.TB, status int, phrases ...string) answer {
	t.Helper()
	if a.err != nil || a.status != status {
		t.Fatalf("got %d %.300q, %v; want status %d", a.status, a.body, a.err, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(a.body, phrase) {
			t.Fatalf("got %.500q; want it to hold %q", a.body, phrase)
		}
	}
	return a
}

// request makes a JSON request. Headers are pairs of name and value.
func request(ctx context.Context, method, url, body string, headers ...string) *http.Request {
	r, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return r
}

func do(client *http.Client, r *http.Request) answer {
	resp, err := client.Do(r)
	if err != nil {
		return answer{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(body), err}
}

func post(rig *proxytest.Rig, url, body string, headers ...string) answer {
	return do(rig.Client, request(context.Background(), http.MethodPost, url, body, headers...))
}

func get(rig *proxytest.Rig, url string, headers ...string) answer {
	return do(rig.Client, request(context.Background(), http.MethodGet, url, "", headers...))
}

func ask(rig *proxytest.Rig, c wiretest.Conversation, headers ...string) answer {
	return post(rig, modelURL, string(chat().Request(c)), headers...)
}

// invisible spells text in Unicode tag characters.
func invisible(text string) string {
	return strings.Map(func(r rune) rune { return r + 0xE0000 }, text)
}
