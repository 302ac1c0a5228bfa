package proxy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"belay/inspect/secret"
	"belay/inspect/wire"
	"belay/proxy/coding"
)

// Secrets returns the keeper of the policy's secrets.
func (s *Server) Secrets() *secret.Keeper { return s.inspector.Secrets }

// checkSecretHosts refuses a secret that belay could never swap in.
func (s *Server) checkSecretHosts() error {
	for _, held := range s.inspector.Policy().Secrets() {
		if i := slices.IndexFunc(held.HostList, s.cfg.PassHosts.Match); i >= 0 {
			return fmt.Errorf("the secret %s is for %s, which BELAY_PASS_HOSTS tunnels unread; take it out of one of them", held.Env, held.HostList[i])
		}
	}
	return nil
}

// checkCredentials refuses a placeholder at the wrong host, and another account at the right one.
func (x *exchange) checkCredentials() error {
	if rule, cause := x.Secrets().Check(x.r, x.target.String()); rule != "" {
		return unsent(http.StatusForbidden, rule, cause)
	}
	return nil
}

// credentials returns those of a tool request. A plain call's query is among its arguments.
func (x *exchange) credentials(calls []wire.Call) []secret.Credential {
	found := x.Secrets().InRequest(x.r, x.target.String())
	for _, call := range calls {
		for _, c := range secret.InArguments(call.Args) {
			if !slices.ContainsFunc(found, func(seen secret.Credential) bool { return seen.Name == c.Name && seen.Value == c.Value }) {
				found = append(found, c)
			}
		}
		// In a request that is signed in already, what lies deeper is data.
		if len(found) == 0 {
			found = secret.InWrappers(call.Args)
		}
	}
	return found
}

// readForSignature reads the rest of a body whose digest belay has to sign.
func (x *exchange) readForSignature() error {
	if x.unread == nil || x.r.Header.Get("X-Amz-Content-Sha256") != "" || !x.Secrets().Signs(x.r, x.target.String()) {
		return nil
	}
	rest, err := x.bodies.ReadAll(x.unread, -1)
	if x.raw = append(x.raw, rest...); err != nil {
		return x.unreadable(err)
	}
	x.unread = nil
	return nil
}

// deliver sends a request that has been decided on, with the values in place of its
// placeholders, and the reverse in its response. The body is nil if it is streamed.
func (s *Server) deliver(r *http.Request, body []byte, target authority, private bool, limit coding.Limit) (*http.Response, error) {
	out, echo, err := s.Secrets().Swap(r, target.String(), body)
	if err != nil {
		return nil, &refusal{status: http.StatusBadGateway, rule: ruleUpstream, cause: err.Error()}
	}
	resp, err := s.upstream.send(out, private)
	if err != nil || echo == nil {
		return resp, err
	}
	resp.Request = r
	echo.Header(resp.Header)
	s.Secrets().NoteCookies(resp, target.String())
	if err := hideEchoes(resp, echo, limit); err != nil {
		_ = resp.Body.Close()
		return nil, &refusal{status: http.StatusBadGateway, rule: ruleUnreadable, cause: "belay cannot check the reply for the secret: " + err.Error()}
	}
	return resp, nil
}

// maxWholeEcho is the size up to which a response is read before any of it is relayed.
const maxWholeEcho = 1 << 20

func hideEchoes(resp *http.Response, echo *secret.Echo, limit coding.Limit) error {
	upstream, codings := resp.Body, coding.Of(resp.Header)
	if conn, ok := upstream.(io.ReadWriteCloser); ok && resp.StatusCode == http.StatusSwitchingProtocols {
		echo.KeepLength()
		resp.Body = struct {
			io.Reader
			io.WriteCloser
		}{echo.Reader(conn, false), conn}
		return nil
	}
	if upstream == http.NoBody || resp.ContentLength == 0 || resp.Request.Method == http.MethodHead {
		return nil
	}
	if resp.ContentLength > 0 && resp.ContentLength <= maxWholeEcho && !isGRPC(resp.Request) {
		return hideInWhole(resp, echo, limit)
	}
	var src io.Reader = upstream
	// A large object that is stored compressed must arrive as it is stored.
	stored := len(codings) > 0 && resp.ContentLength > 0 && !strings.Contains(resp.Request.Header.Get("Accept-Encoding"), codings[0])
	if len(codings) > 0 && !stored {
		var err error
		if src, err = limit.NewReader(resp.Header, upstream); err != nil {
			return err
		}
		dropDigests(resp.Header)
		resp.ContentLength = -1
	}
	if resp.ContentLength > 0 || isGRPC(resp.Request) {
		echo.KeepLength()
	}
	resp.Body = readCloser{io.MultiReader(echo.Reader(src, !isGRPC(resp.Request)), trailerEcho{resp, echo}), upstream}
	return nil
}

// hideInWhole leaves a response with no echo in its original bytes.
func hideInWhole(resp *http.Response, echo *secret.Echo, limit coding.Limit) error {
	raw, err := limit.ReadAll(resp.Body, resp.ContentLength)
	if err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, io.MultiReader(resp.Body, trailerEcho{resp, echo}))
	body, err := limit.Decode(resp.Header, raw)
	if err != nil {
		return err
	}
	if hidden := echo.Replace(body); !bytes.Equal(hidden, body) {
		dropDigests(resp.Header)
		raw = hidden
	}
	err = resp.Body.Close()
	setBody(resp, raw)
	return err
}

// A trailerEcho is read after a body, when its trailers have come.
type trailerEcho struct {
	resp *http.Response
	echo *secret.Echo
}

func (t trailerEcho) Read([]byte) (int, error) {
	t.echo.Header(t.resp.Trailer)
	return 0, io.EOF
}
