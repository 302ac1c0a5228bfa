package proxy

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/httpapi"
	"belay/inspect/wire/mcp"
	"belay/proxy/coding"
)

const sessionHeader = "Mcp-Session-Id"

func hasMCPHeader(h http.Header) bool {
	return h.Get(sessionHeader) != "" || h.Get("Mcp-Protocol-Version") != ""
}

// callMCP rules on the calls in an MCP message, relays it, and guards the results.
func (x *exchange) callMCP(message *mcp.Request, body []byte) (*http.Response, error) {
	x.mcp = true
	s := x.session(x.r.URL)
	s.cancel(message.Cancelled)

	if refused, err := x.ruleBesideMCP(s, message, body); refused != nil || err != nil {
		return refused, err
	}
	request := x.toolRequest(body, message.Calls...)
	request.Connection, request.Tools = s.name, s.listed()
	if len(message.Calls) == 0 {
		// A handshake or a listing: all there is to rule on is the server.
		request.Calls = []wire.Call{{Method: x.r.Method, URL: x.r.URL.String()}}
	}
	ctx, done := s.waitFor(x.r.Context(), message.Calls)
	attempt := x.attempt(ctx, request)
	done()
	if ruling, refused := attempt.Refusal(); refused {
		if len(message.Calls) == 0 {
			return x.errorResponse(http.StatusForbidden, ruling), nil
		}
		return x.refuseMCP(s, message, attempt, ruling.ID), nil
	}

	s.expect(message, attempt)
	resp, err := x.send(x.r.Context(), nil)
	if err != nil {
		return nil, err
	}
	x.layer = decision.ToolResponse
	guard := func(result mcp.Result) []wire.Change { return s.result(x.r.Context(), result, attempt) }
	switch {
	case isEventStream(resp.Header):
		return x.guardStream(resp, func(dst io.Writer, src io.Reader) error { return mcp.GuardStream(dst, src, guard, x.limits) }), nil
	case resp.StatusCode < http.StatusBadRequest:
		return x.guardWhole(resp, func(reply []byte) ([]byte, error) {
			// Servers acknowledge and redirect in plain words.
			if due := resp.StatusCode == http.StatusOK && message.Awaits(); !due && !wire.MayBeReply(reply) {
				return reply, nil
			}
			return mcp.GuardReply(reply, guard, x.limits)
		})
	}
	return resp, nil
}

// ruleBesideMCP rules on what a request carries outside its messages, as on any
// HTTP request: looking like MCP must not hide a recipient from the checks.
func (x *exchange) ruleBesideMCP(s *session, message *mcp.Request, body []byte) (refused *http.Response, _ error) {
	kind := mediaType(x.r.Header)
	if alsoForm := !strings.HasSuffix(kind, "json") && bytes.Contains(body, []byte("&")); !message.Foreign && !alsoForm {
		// In the oldest revision, the server itself chose the query.
		if body = nil; x.r.URL.RawQuery == "" || s.legacyStream() != nil {
			return nil, nil
		}
	}
	call, err := httpapi.Read(x.r, body, x.limits)
	if err != nil {
		return nil, x.unreadable(err)
	}
	request := x.toolRequest(body, call)
	request.To.MCP, request.Connection = false, s.name
	if ruling, refuses := x.attempt(x.r.Context(), request).Refusal(); refuses {
		return x.errorResponse(http.StatusForbidden, ruling), nil
	}
	return nil, nil
}

// refuseMCP answers a message in the server's place.
func (x *exchange) refuseMCP(s *session, message *mcp.Request, attempt *inspect.Attempt, id string) *http.Response {
	texts, header := refusals(attempt), http.Header{DecisionHeader: {id}}
	if stream := s.legacyStream(); stream != nil {
		_, _ = stream.Write(message.RefuseOnStream(texts)) // a closed stream has nobody to tell
		return x.answer(http.StatusAccepted, header, nil)
	}
	body := message.Refuse(texts)
	if body == nil {
		return x.answer(http.StatusForbidden, header, nil)
	}
	header.Set("Content-Type", "application/json")
	return x.answer(http.StatusOK, header, body)
}

func refusals(attempt *inspect.Attempt) (texts []string) {
	for _, ruling := range attempt.Rulings {
		texts = append(texts, ruling.Refusal)
	}
	return texts
}

// listenMCP guards the stream that a GET has opened, on which a server sends
// messages of its own. The oldest revision sends results there too, and has no
// header to know it by; a stream that is not MCP passes as it is.
func (x *exchange) listenMCP(resp *http.Response) *http.Response {
	if !x.mcp && len(coding.Of(resp.Header)) > 0 {
		return resp
	}
	return x.guardStream(resp, func(dst io.Writer, src io.Reader) error {
		if !x.mcp {
			var legacy bool
			if src, legacy = opensWithEndpoint(dst, src); !legacy {
				_, err := io.Copy(dst, src)
				return err
			}
		}
		s := x.session(x.r.URL)
		return mcp.GuardStream(dst, src, func(result mcp.Result) []wire.Change {
			if result.Endpoint == "" {
				request := inspect.ToolRequest{To: decision.Destination{Host: x.target.String(), Path: x.r.URL.Path, MCP: true}, Connection: s.name}
				return s.result(x.r.Context(), result, x.inspector.Listen(x.Exchange, request))
			}
			// A server may name only an endpoint of its own.
			if endpoint, err := x.r.URL.Parse(result.Endpoint); err == nil && x.isHost(endpoint) {
				s = x.session(endpoint)
				s.setLegacyStream(dst)
				name := s.name
				context.AfterFunc(x.r.Context(), func() { x.sessions.Delete(name) })
			}
			return nil
		}, x.limits)
	})
}

// opensWithEndpoint reports whether a stream's first event announces where to
// post. It copies what comes before that event to dst, and returns the rest.
func opensWithEndpoint(dst io.Writer, src io.Reader) (rest io.Reader, _ bool) {
	lines := bufio.NewReader(src)
	for {
		read, err := lines.ReadSlice('\n')
		name, value, _ := strings.Cut(strings.TrimSpace(string(read)), ":")
		if err == nil && (name == "" || name == "id" || name == "retry") {
			if _, err = dst.Write(read); err == nil {
				continue
			}
		}
		return io.MultiReader(strings.NewReader(string(read)), lines), name == "event" && strings.TrimSpace(value) == "endpoint"
	}
}
