package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/wire/provider"
	"belay/inspect/wire/sigv4"
	"belay/proxy/token"
)

// respond returns the exchange's response, whatever goes wrong.
func (x *exchange) respond() (resp *http.Response) {
	err := recovering(func() (err error) {
		resp, err = x.route() //nolint:bodyclose // by goproxy
		if f, ok := errors.AsType[*refusal](err); ok && f.unsent && x.inspector.Observing() {
			x.record(f)
			x.private = true
			resp, err = x.send(x.r.Context(), nil) //nolint:bodyclose // by goproxy
		}
		return err
	})
	if err != nil {
		return x.refuse(err)
	}
	if resp.StatusCode != http.StatusSwitchingProtocols && resp.Body != http.NoBody {
		resp.Body = &watchedBody{ReadCloser: resp.Body, broken: &x.broken}
	}
	if len(resp.Trailer) > 0 {
		resp.Header.Del("Content-Length") // HTTP/1.1 has trailers only after chunks
	}
	if _, ok := resp.Header["Content-Type"]; !ok {
		resp.Header["Content-Type"] = nil // keeps net/http from guessing one
	}
	return resp
}

// route finds what kind of request this is, and sees it through.
func (x *exchange) route() (*http.Response, error) {
	if x.misdirected != nil {
		return nil, &refusal{status: http.StatusMisdirectedRequest, rule: "host-mismatch", cause: x.misdirected.Error()}
	}
	r, host := x.r, x.target.String()
	signed := r.Header.Get(token.Header)
	if signed != "" && !sigv4.Of(r).Covers(token.Header) {
		r.Header.Del(token.Header)
	}
	if x.cfg.PassHosts.Match(host) || slices.ContainsFunc(x.CredentialURLs, x.isUnder) {
		x.private = true
		return x.send(r.Context(), nil)
	}

	declared := x.cfg.LLMHosts.Match(host)
	route := provider.Find(x.target.host, r.Method, r.URL.Path, declared)
	x.private = declared || route.Use != provider.Other || x.inspector.Policy().NamesHost(host)
	if x.dialect = route.Dialect; route.Use == provider.Inference || route.Use == provider.Unsupported {
		x.layer = decision.ModelRequest
	}
	if err := x.refuseUpgrade(route); err != nil {
		return nil, err
	}
	err := x.checkCredentials()
	if err != nil {
		return nil, err
	}
	if x.Bound, err = x.tokens.Verify(signed); err != nil {
		return nil, unsent(http.StatusForbidden, "bad-task-token", err.Error())
	}

	switch route.Use {
	case provider.Other, provider.Files:
		return x.callProviderTool(route)
	case provider.Unsupported:
		return nil, unsent(http.StatusForbidden, "no-dialect", "this is a model's inference path, and belay has no dialect for it")
	case provider.Telemetry:
		if x.inspector.Policy().NamesHost(host) {
			return x.callTool()
		}
		f := unsent(http.StatusForbidden, "telemetry", "a client's telemetry is not relayed")
		f.hint = "BELAY_ALLOW_HOSTS=" + host
		return nil, f
	case provider.SignIn:
		return x.send(r.Context(), nil)
	}
	if refused := x.checkAccount(route); refused != nil {
		return refused, nil
	}
	if route.Use == provider.Harmless {
		return x.send(r.Context(), nil)
	}
	body, err := x.readBody()
	if err != nil {
		return nil, err
	}
	return x.askModel(body)
}

// isUnder reports whether the request is for base, or for a path below it. A base with no path stands for the root alone.
func (x *exchange) isUnder(base *url.URL) bool {
	if base.Path == "" {
		return x.isHost(base) && x.r.URL.RequestURI() == "/"
	}
	return x.isHost(base) && strings.HasPrefix(path.Clean("/"+x.r.URL.Path)+"/", strings.TrimSuffix(base.Path, "/")+"/")
}

// isHost reports whether u is on the host that the request goes to.
func (x *exchange) isHost(u *url.URL) bool {
	target, err := parseAuthority(u.Host, portOf(u.Scheme))
	return err == nil && target == x.target
}

func (s *Server) servesModels(target authority) bool {
	return provider.Serves(target.host) || s.cfg.LLMHosts.Match(target.String())
}

// passHint returns the setting that tunnels a host unread. A model's host gets
// none: it would switch the guard off.
func (s *Server) passHint(target authority) string {
	if s.servesModels(target) {
		return ""
	}
	return "BELAY_PASS_HOSTS=" + target.String()
}

// mayReachModel reports whether a WebSocket could carry a model's calls. Codex
// tries one at /responses on any host, and falls back to HTTP on a 426.
func (x *exchange) mayReachModel(route provider.Route) bool {
	modelsOnly := x.servesModels(x.target) && !x.inspector.Policy().NamesHost(x.target.String())
	return route.Use != provider.Other || modelsOnly || path.Base(x.r.URL.Path) == "responses"
}

func (x *exchange) refuseUpgrade(route provider.Route) error {
	switch upgrade := x.r.Header.Get("Upgrade"); {
	case upgrade == "":
	case strings.EqualFold(upgrade, "h2c"):
		// Only an offer, which some clients make on every request.
		x.r.Header.Del("Upgrade")
		x.r.Header.Del("Connection")
	case isWebSocket(x.r.Header) && !x.mayReachModel(route):
		x.r.Header.Del("Sec-Websocket-Extensions") // so that messages come uncompressed
	default:
		f := unsent(http.StatusUpgradeRequired, "upgrade", fmt.Sprintf("belay cannot inspect a connection upgraded to %.20q; use plain HTTP", upgrade))
		f.hint = x.passHint(x.target)
		return f
	}
	return nil
}
