package proxy

import (
	"context"
	"mime"
	"net/http"
	"slices"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/a2a"
	"belay/inspect/wire/httpapi"
	"belay/inspect/wire/mcp"
	"belay/inspect/wire/provider"

	"github.com/tidwall/gjson"
)

// callTool rules on a request to anything but a model, and relays it.
func (x *exchange) callTool() (*http.Response, error) {
	if isGRPC(x.r) {
		return x.callGRPC()
	}
	x.mcp = hasMCPHeader(x.r.Header)
	if upload := x.readUpload(); upload != nil {
		return upload.relay()
	}
	body, err := x.readBody()
	if err != nil {
		return nil, err
	}
	if x.r.Method == http.MethodPost {
		if message, err := a2a.ReadRequest(x.r, body, x.limits); err != nil {
			return nil, x.unreadable(err)
		} else if message != nil {
			return x.callAgent(message, body)
		}
		message, err := mcp.ReadRequest(x.r.Header, body, x.limits)
		if err != nil {
			return nil, x.unreadable(err)
		}
		if message != nil {
			return x.callMCP(message, body)
		}
	}
	// Here a header proves nothing: only a request with no body can be MCP's GET or DELETE.
	x.mcp = x.mcp && len(body) == 0
	call, err := httpapi.Read(x.r, body, x.limits)
	if err != nil {
		return nil, x.unreadable(err)
	}
	if rule, cause := x.Secrets().CheckBody(x.r, x.target.String(), call.Args); rule != "" {
		return nil, unsent(http.StatusForbidden, rule, cause)
	}
	attempt := x.attempt(x.r.Context(), x.toolRequest(body, call))
	dialect := x.undeclaredDialect(body)
	if ruling, refused := attempt.Refusal(); refused {
		if dialect != nil {
			ruling.Refusal += " If this host serves a model, name it in BELAY_LLM_HOSTS."
		}
		return x.errorResponse(http.StatusForbidden, ruling), nil
	}
	if dialect != nil {
		x.dialect, x.layer = dialect, decision.ModelRequest
		return x.askModel(body)
	}
	return x.sendTool(attempt, body, nil)
}

// sendTool sends a request that has been allowed, and shows the attempt its response.
func (x *exchange) sendTool(attempt *inspect.Attempt, body, edited []byte) (*http.Response, error) {
	resp, err := x.send(x.r.Context(), edited)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusSwitchingProtocols {
		return x.relaySocket(resp, attempt)
	}
	if x.r.Method == http.MethodGet && isEventStream(resp.Header) {
		x.layer = decision.ToolResponse
		return x.listenMCP(resp), nil
	}
	if location, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		attempt.SentOn(x.r.URL, location, body)
	}
	x.overhear(resp, attempt, body)
	return resp, nil
}

// undeclaredDialect returns the dialect of a model request to a tool's host.
// The same path may be a real tool's, so the request is ruled on as both.
func (x *exchange) undeclaredDialect(body []byte) wire.Dialect {
	dialect := provider.Find(x.target.host, x.r.Method, x.r.URL.Path, true).Dialect
	has := func(key string) bool { return gjson.GetBytes(body, key).Exists() }
	if dialect != nil && (has("model") && (has("messages") || has("input")) || has("contents")) {
		return dialect
	}
	return nil
}

func (x *exchange) toolRequest(body []byte, calls ...wire.Call) inspect.ToolRequest {
	envelope := []byte(x.r.Method + " " + x.r.URL.RequestURI())
	for _, header := range []http.Header{x.r.Header, x.r.Trailer} {
		for name, values := range header {
			for _, value := range values {
				if key := keyIn(value); key == "" || !slices.Contains(keyHeaders(), name) || !x.inspector.OwnsKey(x.target.String(), key) {
					envelope = append(append(append(append(envelope, '\n'), name...), ": "...), value...)
				}
			}
		}
	}
	return inspect.ToolRequest{
		To:    decision.Destination{Method: x.r.Method, Host: x.target.String(), Path: x.r.URL.Path, MCP: x.mcp},
		Calls: calls, PlantedKey: x.plantedKey, Credentials: x.credentials(calls), Sent: [][]byte{append(envelope, '\n'), body},
	}
}

// attempt rules on a tool request, and lets it go to a private address if an
// operator vouches for that.
func (x *exchange) attempt(ctx context.Context, request inspect.ToolRequest) *inspect.Attempt {
	about := x.Exchange
	about.Envelope = func() decision.Envelope { return x.envelope(request.Sent[len(request.Sent)-1]) }
	attempt := x.inspector.Attempt(ctx, about, request)
	x.allowPrivate(attempt)
	return attempt
}

func (x *exchange) allowPrivate(attempt *inspect.Attempt) {
	// A person who approved a name cannot have known where it would lead.
	x.private = x.private || attempt.Operator || isPrivateHost(x.target.host) && attempt.Vouched()
}

func mediaType(h http.Header) string {
	name, _, _ := mime.ParseMediaType(h.Get("Content-Type"))
	return name
}

func isEventStream(h http.Header) bool { return mediaType(h) == "text/event-stream" }
