package proxy

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
)

// pass relays a tunnel unread.
func (s *Server) pass(w http.ResponseWriter, r *http.Request, target authority) {
	s.passing.Add(1)
	defer s.passing.Done()
	s.inspector.Record(inspect.Exchange{}, time.Now(), &decision.Record{
		Layer: decision.ToolRequest, Decision: decision.Decision{Verdict: decision.Allow, Rule: "pass-host"},
	})
	server, err := s.dialThrough(r.Context(), target)
	if err != nil {
		http.Error(w, "belay: "+err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, err := accept(w, target)
	if err != nil {
		return
	}
	defer client.Close()
	cut := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(s.life, cut)()

	relay := func(dst, src net.Conn) {
		if _, err := io.Copy(dst, src); err != nil {
			cut()
		}
		_ = closeWrite(dst)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		relay(server, client)
	}()
	relay(client, server)
	<-done
}

// dialThrough connects to target, by way of the upstream proxy if it has one.
func (s *Server) dialThrough(ctx context.Context, target authority) (net.Conn, error) {
	via, err := s.upstream.Proxy(&url.URL{Scheme: "https", Host: target.String()})
	if err != nil {
		return nil, err
	}
	if via == nil {
		return s.upstream.dial(ctx, target.String(), true)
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
