package proxy

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
)

// pass relays a connection unread, once target has answered. It returns an
// error only if target did not.
func (s *Server) pass(ctx context.Context, target authority, accept func() (net.Conn, error)) error {
	server, err := s.dialThrough(ctx, target, true)
	if err != nil {
		s.recordConnection(target.String(), err.Error(), decision.Decision{Outcome: decision.Allow, Rule: ruleUpstream})
		return err
	}
	defer server.Close()
	s.recordConnection(target.String(), "tunnelled unread", decision.Decision{Outcome: decision.Allow, Rule: "pass-host"})
	if client, err := accept(); err == nil {
		s.join(client, server)
	}
	return nil
}

// relayObserved relays what enforcing would refuse for not being HTTP.
func (s *Server) relayObserved(client net.Conn, t *tunnel) {
	if server, err := s.dialLike(s.life, t, true); err == nil {
		s.join(client, server)
	}
}

// dialLike connects to t's target, with TLS if t has it.
func (s *Server) dialLike(ctx context.Context, t *tunnel, private bool) (net.Conn, error) {
	server, err := s.dialThrough(ctx, t.target, private)
	if err != nil || !t.secure {
		return server, err
	}
	return s.upstream.secure(server, t.target), nil
}

func (u *upstream) secure(conn net.Conn, target authority) *tls.Conn {
	return tls.Client(conn, &tls.Config{ServerName: target.host, RootCAs: u.Roots, MinVersion: tls.VersionTLS12})
}

// join copies each way until both have ended, or the server is cut.
func (s *Server) join(client, server net.Conn) {
	cut := func() { _, _ = client.Close(), server.Close() }
	defer cut()
	if !s.passing.TryRLock() {
		return
	}
	defer s.passing.RUnlock()
	defer context.AfterFunc(s.life, cut)()

	relay := func(dst, src net.Conn) {
		if _, err := io.Copy(dst, src); err != nil {
			cut()
		}
		_ = closeWrite(dst)
	}
	var both sync.WaitGroup
	both.Go(func() { relay(server, client) })
	relay(client, server)
	both.Wait()
}

// recordConnection logs a decision on traffic that holds no request to read.
func (s *Server) recordConnection(host, cause string, d decision.Decision) {
	s.inspector.Record(inspect.Exchange{}, time.Now(), &decision.Record{Layer: decision.ToolRequest, Cause: host + ": " + cause, Decision: d})
}

// dialThrough connects to target, by way of the upstream proxy if it has one.
func (s *Server) dialThrough(ctx context.Context, target authority, private bool) (net.Conn, error) {
	if !private && isPrivateHost(target.host) {
		return nil, errPrivate
	}
	via, err := s.upstream.Proxy(&url.URL{Scheme: "https", Host: target.String()})
	if err != nil {
		return nil, err
	}
	if via == nil {
		return s.upstream.dial(ctx, target.String(), private)
	}
	dial := s.relay.NewConnectDialToProxyWithHandler(via.String(), func(connect *http.Request) {
		if password, _ := via.User.Password(); via.User != nil {
			connect.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
		}
	})
	if dial == nil {
		return nil, errors.New("the upstream proxy must be an http or https one")
	}
	return dial("tcp", target.String())
}
