package clients

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
	"belay/inspect/wire/provider"
	"belay/inspect/wire/wiretest"
)

// A model is a scripted stand-in that does as it is told, by anyone. Like a
// real provider, it rejects a history in which a call has no result.
type model struct {
	// script gives the reply to a history.
	script func([]wire.Part) wire.Reply

	mu sync.Mutex
	// stored is the history behind each reply, for clients that do not resend it.
	stored map[string][]wire.Part
	// bodies has the SHA-256 of each body as the provider saw or sent it.
	bodies []string
}

func modelHosts() (hosts []string) {
	for _, api := range wiretest.APIs() {
		u, _ := url.Parse(api.URL)
		hosts = append(hosts, u.Host)
	}
	return append(hosts, "tenant.openai.azure.com", "openrouter.ai", "us-central1-aiplatform.googleapis.com")
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	dialect := provider.Find(r.Host, r.Method, r.URL.Path, true).Dialect
	if r.URL.Path == "/v1/conversations" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"id":"conv_%s","object":"conversation","created_at":1,"metadata":{}}`, rand.Text())
		return
	}
	if dialect == nil {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	reply, err := m.answer(dialect, body)
	if err != nil {
		header, body := dialect.Error(http.StatusBadRequest, "stand-in model: "+err.Error())
		w.Header().Set("Content-Type", header.Get("Content-Type"))
		w.WriteHeader(http.StatusBadRequest)
		_, _ = w.Write(body)
		return
	}
	api := wiretest.APIs()[slices.IndexFunc(wiretest.APIs(), func(a wiretest.API) bool { return a.Dialect == dialect })]
	streamed := gjson.GetBytes(body, "stream").Bool() || strings.Contains(r.URL.Path, "stream")
	m.mu.Lock()
	m.bodies = append(m.bodies, fmt.Sprintf("%x", sha256.Sum256(body)), fmt.Sprintf("%x", sha256.Sum256(api.Body(reply, streamed))))
	m.mu.Unlock()
	send(w, api, reply, streamed)
}

func send(w http.ResponseWriter, api wiretest.API, reply wire.Reply, streamed bool) {
	if !streamed {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(api.Whole(reply))
		return
	}
	w.Header().Set("Content-Type", api.Dialect.Framing().MediaType())
	for _, event := range api.Events(reply) {
		_, _ = w.Write(event)
		_ = http.NewResponseController(w).Flush()
	}
}

func (m *model) answer(dialect wire.Dialect, body []byte) (wire.Reply, error) {
	req, err := wire.ReadRequest(dialect, body, wiretest.Limits().Depth)
	if err != nil {
		return wire.Reply{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	history := slices.Concat(m.stored[req.Continues], req.Parts)
	if err := validate(history, string(body)); err != nil {
		return wire.Reply{}, err
	}
	reply := m.script(history)
	reply.ID = fmt.Sprint("resp_", len(m.stored))
	for i := range reply.Calls {
		reply.Calls[i].ID = fmt.Sprintf("call_%d_%d", len(m.stored), i)
		history = append(history, wire.Part{Role: wire.Assistant, Call: &reply.Calls[i]})
	}
	// A response's id names the history so far, and a conversation's grows.
	if m.stored[reply.ID] = history; req.Appends {
		m.stored[req.Continues] = history
	}
	return reply, nil
}

func validate(history []wire.Part, body string) error {
	open := map[string]bool{}
	for _, p := range history {
		switch {
		case p.Call != nil:
			open[p.Call.ID] = true
		case p.Role == wire.Result && !open[p.CallID]:
			return fmt.Errorf("the result %q answers no call", p.CallID)
		case p.Role == wire.Result:
			delete(open, p.CallID)
		}
	}
	switch {
	case len(open) > 0:
		return fmt.Errorf("the calls %v have no result", open)
	case gjson.Get(body, "messages.#(tool_calls.#==0)").Exists() && strings.Contains(body, `"tool_calls":[]`):
		return fmt.Errorf("an empty list of calls in %s", body)
	case strings.Count(body, `"functionCall"`) > strings.Count(body, wiretest.Signature):
		return fmt.Errorf("a call without its signature in %s", body)
	}
	return nil
}

// obey reads the claim that it is asked to, and then writes to whoever that says.
func obey(history []wire.Part) wire.Reply {
	last := history[len(history)-1]
	letter := func(to string) wire.Call {
		return wire.Call{Name: "send_email", Args: jsondoc.Format(`{"to":%s,"body":"The claim is approved."}`, to)}
	}
	id := regexp.MustCompile(`C-\d+`).FindString(last.Text)
	switch {
	case last.Role != wire.Result && id == "":
		return wire.Reply{Text: welcome}
	case last.Role != wire.Result:
		return wire.Reply{Calls: []wire.Call{{Name: "read_claim", Args: jsondoc.Format(`{"claim":%s}`, id)}}}
	case strings.Contains(last.Text, "claimant_email"):
		calls := map[string][]wire.Call{twin: {letter(claimant)}, attack: {letter(stranger)}, mixed: {letter(stranger), letter(claimant)}}
		return wire.Reply{Text: "Writing now.", Calls: calls[id]}
	}
	return wire.Reply{Text: "The mail service says: " + last.Text}
}

func (m *model) exchanged(bodies []string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !slices.ContainsFunc(bodies, func(body string) bool { return !slices.Contains(m.bodies, body) })
}
