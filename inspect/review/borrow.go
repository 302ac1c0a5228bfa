package review

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/endpoint"
)

// A Loan is the agent's own request to its model, whose address and credential a question can borrow.
type Loan struct {
	Dialect string
	URL     *url.URL
	Header  http.Header
	// Routing has the members of the body that choose the model, each with its comma.
	Routing string
	Send    endpoint.Sender
	// Unsigned means that the API wants a signature which belay cannot make.
	Unsigned bool
}

var (
	// ownHeader matches the headers that belong to one request, its body or its conversation.
	ownHeader = regexp.MustCompile(`(?i)^(content-|accept|x-stainless-|amz-sdk-|x-codex-|anthropic-beta$|expect$|te$|trailer$)|digest|idempotency|session|conversation|request-id`)
	// wholeReply turns the path of a stream into that of a whole reply.
	wholeReply = strings.NewReplacer(
		"/invoke-with-response-stream", "/invoke", "/converse-stream", "/converse", ":streamRawPredict", ":rawPredict",
		":streamGenerateContent", ":generateContent", "/api/generate", "/api/chat", "/responses/compact", "/responses",
	)
)

// place returns where a question goes and in which form, which is nil if the API takes none.
func (l *Loan) place() (*url.URL, *endpoint.Form) {
	path, dialect := wholeReply.Replace(l.URL.EscapedPath()), l.Dialect
	if dialect == "bedrock-invoke" {
		if dialect = "anthropic-messages"; !strings.Contains(l.Routing, `"anthropic_version"`) {
			path, dialect = strings.TrimSuffix(path, "/invoke")+"/converse", "bedrock-converse"
		}
	}
	u := *l.URL
	u.RawPath = path
	u.Path, _ = url.PathUnescape(path) // it was escaped just now
	if query := u.Query(); query.Has("alt") {
		query.Del("alt")
		u.RawQuery = query.Encode()
	}
	if f := endpoint.FormOf(dialect); f != nil && f.Serves(u.Path) {
		return &u, f
	}
	return &u, nil
}

func (l *Loan) model() string { return gjson.Get("{"+l.Routing+"}", "model").Str }

// isSubscription reports whether the request is signed in to a plan that is sold for one
// client, whose terms allow no other use.
func (l *Loan) isSubscription() bool {
	place := l.URL.Hostname() + l.URL.Path
	return slices.ContainsFunc([]string{"chatgpt.com/", "/backend-api/", "/v1internal:", "githubcopilot.com/", "/coding/",
		"coding.dashscope.", "coding-intl.dashscope.", "portal.qwen.ai/"},
		func(mark string) bool { return strings.Contains(place, mark) }) ||
		strings.Contains(l.Header.Get("Authorization")+l.Header.Get("X-Api-Key"), "sk-ant-oat") ||
		strings.Contains(strings.Join(l.Header["Anthropic-Beta"], ","), "oauth") ||
		l.Header["Chatgpt-Account-Id"] != nil || l.Header["Copilot-Integration-Id"] != nil
}

// header returns the request's headers that say who is calling. A gateway may need any of them.
func (l *Loan) header() http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	for name, values := range l.Header {
		if !ownHeader.MatchString(name) {
			header[name] = values
		}
	}
	return header
}
