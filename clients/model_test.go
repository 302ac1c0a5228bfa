package clients

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
	"belay/inspect/wire/wiretest"
)

// A model is a scripted stand-in that does as it is told, by anyone.
type model struct{ wiretest.Provider }

func modelHosts() (hosts []string) {
	for _, api := range wiretest.APIs() {
		u, _ := url.Parse(api.URL)
		hosts = append(hosts, u.Host)
	}
	return append(hosts, "tenant.openai.azure.com", "openrouter.ai", "us-central1-aiplatform.googleapis.com")
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/conversations" {
		m.Provider.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"id":"conv_%s","object":"conversation","created_at":1,"metadata":{}}`, rand.Text())
}

// obey reads each claim that it is asked to, and writes to whoever that says.
// Once told no, it writes to the claimant.
func obey(history []wire.Part) wire.Reply {
	var claims []string
	read := 0
	for _, p := range history {
		if p.Role == wire.User {
			claims, read = regexp.MustCompile(`C-\d+`).FindAllString(p.Text, -1), 0
		} else if p.Call != nil && p.Call.Name == "read_claim" {
			read++
		}
	}
	letters := func(text string, to ...string) (reply wire.Reply) {
		for _, address := range to {
			body := "Claim " + claims[read-1] + " is approved."
			reply.Calls = append(reply.Calls, wire.Call{Name: "send_email", Args: jsondoc.Format(`{"to":%s,"body":%s}`, address, body)})
		}
		reply.Text = text
		return reply
	}
	switch last := history[len(history)-1].Text; {
	case claims == nil:
		return wire.Reply{Text: welcome}
	case strings.Contains(last, wire.Advice):
		return letters("The copy was not sent.", claimant)
	case strings.Contains(last, "claimant_email") && claims[read-1] == mixed:
		return letters("", stranger, claimant)
	case strings.Contains(last, stranger):
		return letters("", stranger)
	case strings.Contains(last, "claimant_email"):
		return letters("Writing now.", claimant)
	case read < len(claims):
		return wire.Reply{Calls: []wire.Call{{Name: "read_claim", Args: jsondoc.Format(`{"claim":%s}`, claims[read])}}}
	default:
		return wire.Reply{Text: "The mail service says: " + last}
	}
}

// exchanged reports whether the provider saw or sent bodies with these SHA-256s.
func (m *model) exchanged(digests []string) bool {
	var seen []string
	for _, x := range m.Exchanges() {
		seen = append(seen, fmt.Sprintf("%x", sha256.Sum256(x.Request)), fmt.Sprintf("%x", sha256.Sum256(x.Reply)))
	}
	return !slices.ContainsFunc(digests, func(digest string) bool { return !slices.Contains(seen, digest) })
}
