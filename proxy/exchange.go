package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"strings"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/proxy/budget"
	"belay/proxy/coding"

	"github.com/elazarl/goproxy"
)

// An exchange is one request and its response.
type exchange struct {
	*Server
	inspect.Exchange
	w      http.ResponseWriter
	r      *http.Request
	target authority
	// misdirected is set if the request does not agree with its tunnel.
	misdirected error

	layer decision.Layer
	// dialect is set on a model request, and mcp on an MCP one.
	dialect wire.Dialect
	mcp     bool
	// a2a is set on a request to another agent.
	a2a bool
	// private lets the request go to an address that is not public.
	private bool
	// plantedKey is a key for this provider that came from untrusted text.
	plantedKey string
	bodies     coding.Limit
	// raw is the body as it came, and unread is whatever of it has not been read.
	raw    []byte
	unread io.Reader
	// sent is the latest body of a model request, and meter counts the stream that answers it.
	sent  []byte
	meter *budget.Meter
	// body is a model request as it came, decompressed. Parking may take it away with raw and sent.
	body    []byte
	parking *parking
	// broken means that the response's body did not reach its end.
	broken bool
}

type exchangeKey struct{}

func (s *Server) newRelay() *goproxy.ProxyHttpServer {
	relay := &goproxy.ProxyHttpServer{
		Logger: log.New(io.Discard, "", 0), Tr: s.upstream.anywhere, KeepAcceptEncoding: true,
	}
	// As a round tripper belay sees the headers that will really be sent:
	// goproxy removes some only after its request handlers have run.
	roundTrip := goproxy.RoundTripperFunc(func(r *http.Request, _ *goproxy.ProxyCtx) (*http.Response, error) {
		return r.Context().Value(exchangeKey{}).(*exchange).respond(), nil
	})
	relay.OnRequest().DoFunc(func(r *http.Request, ctx *goproxy.ProxyCtx) (*http.Request, *http.Response) {
		ctx.RoundTripper = roundTrip
		return r, nil
	})
	return relay
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	t, _ := r.Context().Value(tunnelKey{}).(*tunnel)
	bodies := s.newLimit(r.Context())
	defer bodies.Share.Close()
	switch {
	case r.Method == http.MethodConnect && t != nil:
		http.Error(w, "belay: CONNECT inside a tunnel is not relayed", http.StatusMethodNotAllowed)
		return
	case r.Method == http.MethodConnect:
		s.connect(w, r)
		return
	case t == nil && !r.URL.IsAbs() && !fromBaseURL(r):
		r.Body = readCloser{bodies.Share.Meter(r.Body), r.Body}
		s.local.ServeHTTP(w, r)
		return
	}
	x := &exchange{Server: s, w: w, layer: decision.ToolRequest, bodies: bodies, unread: r.Body}
	x.Arrived = time.Now()
	x.Trace, x.Parent = traceParent(r.Header)
	x.r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	x.misdirected = x.locate(t)
	s.relay.ServeHTTP(w, x.r)
	if x.broken {
		// Otherwise the client would take what it has for the whole.
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// newLimit returns the bound on one exchange's bodies. Close its share when done.
func (s *Server) newLimit(ctx context.Context) coding.Limit {
	return coding.Limit{Size: s.limits.Body, Share: s.budget.Share(ctx)}
}

// locate makes the request's URL absolute, with the host that will be both
// checked and dialled.
func (x *exchange) locate(t *tunnel) (err error) {
	u := x.r.URL
	if t == nil {
		if u.Scheme != "http" && u.Scheme != "https" {
			return fmt.Errorf("the scheme %.20q is not relayed", u.Scheme)
		}
		if x.target, err = parseAuthority(u.Host, portOf(u.Scheme)); err != nil {
			return err
		}
		if named := x.lookedUp(x.target); named != x.target {
			x.target, x.r.Host = named, named.in(u.Scheme)
		}
	} else {
		if x.target, u.Scheme = t.target, "http"; t.secure {
			u.Scheme = "https"
		}
		if named, err := parseAuthority(x.r.Host, t.target.port); err != nil || x.lookedUp(named) != t.target {
			return fmt.Errorf("the Host header is not the CONNECT target %s", t.target)
		}
	}
	u.Host = x.target.in(u.Scheme)
	if u.Opaque != "" {
		return errors.New("the request's target is not a path")
	}
	return nil
}

// fromBaseURL turns /https/HOST/PATH into the URL that it stands for, and
// reports whether r had such a path.
func fromBaseURL(r *http.Request) bool {
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.RequestURI(), "/"), "/")
	if scheme != "http" && scheme != "https" {
		return false
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || u.Host == "" || u.User != nil {
		return false
	}
	r.URL, r.Host = u, u.Host
	return true
}

func explainProxyPort(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "belay: this is the proxy's port. Set it as HTTPS_PROXY, or use /https/HOST as a base URL. "+
		"Health checks and holds are at BELAY_ADMIN_LISTEN.", http.StatusNotFound)
}

// traceParent splits a W3C traceparent header, if it is valid, into the trace id and the rest.
func traceParent(h http.Header) (trace, rest string) {
	parent := h.Get("Traceparent")
	if len(parent) < 55 || parent[35] != '-' || parent[52] != '-' || strings.Trim(parent[3:35]+parent[36:52]+parent[53:55], "0123456789abcdef") != "" {
		return "", ""
	}
	return parent[3:35], parent[36:55]
}
