package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"belay/inspect/decision"
)

// A tunnel is a client's connection after CONNECT, or one that was captured.
type tunnel struct {
	peeked
	target authority
	secure bool
	// captured means that the target is only where the connection was going.
	// The name that the client goes on to give replaces it.
	captured bool
	// greeting is a connection to the target, on which a mail server has begun to greet.
	greeting net.Conn
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

type tunnelKey struct{}

// withTunnel is an http.Server's ConnContext hook.
func withTunnel(ctx context.Context, conn net.Conn) context.Context {
	for {
		switch c := conn.(type) {
		case *headConn:
			conn = c.Conn
		case *peeked:
			conn = c.Conn
		case *tls.Conn:
			conn = c.NetConn()
		case *tunnel:
			return context.WithValue(ctx, tunnelKey{}, c)
		default:
			return ctx
		}
	}
}

// connect answers CONNECT. Unless the host is passed, nothing is resolved or
// dialled yet: that waits for a request, and a decision on it.
func (s *Server) connect(w http.ResponseWriter, r *http.Request) {
	target, err := parseAuthority(r.Host, "")
	if err != nil {
		http.Error(w, "belay: CONNECT: "+err.Error(), http.StatusBadRequest)
		return
	}
	if target = s.lookedUp(target); s.cfg.PassHosts.Match(target.String()) {
		err := s.pass(r.Context(), target, func() (net.Conn, error) { return accept(w, target) })
		if err != nil {
			http.Error(w, "belay: "+err.Error(), http.StatusBadGateway)
		}
	} else if t, err := accept(w, target); err == nil {
		s.serveTunnel(t)
	}
}

func accept(w http.ResponseWriter, target authority) (*tunnel, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, "belay: CONNECT needs HTTP/1.1", http.StatusHTTPVersionNotSupported)
		return nil, err
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &tunnel{peeked: peeked{conn, buffered.Reader}, target: target}, nil
}

// serveTunnel hands t to the HTTP server or the mail relay, or refuses what it speaks.
func (s *Server) serveTunnel(t *tunnel) {
	conn, err := s.open(t)
	if err == nil {
		s.tunnels.add(conn)
		return
	}
	defer t.Close()
	if err == io.EOF { //nolint:errorlint // only a client that left without a word
		return
	}
	if errors.Is(err, errMail) {
		s.relayMail(conn, t)
		return
	}
	s.recordConnection(t.target.String(), err.Error(), decision.Decision{Outcome: decision.Block, Rule: ruleUnreadable, Hint: s.passHint(t.target)})
	if errors.Is(err, errNotHTTP) && s.inspector.Observing() {
		s.relayObserved(conn, t)
	}
}

// open returns the connection on which the tunnel's client speaks: HTTP, or
// with errMail or errNotHTTP something else.
func (s *Server) open(t *tunnel) (net.Conn, error) {
	switch isTLS, err := s.sniff(&t.peeked, t); {
	case err != nil:
		return t, err
	case !isTLS:
		return &headConn{Conn: t, wait: s.cfg.HeaderWait}, nil
	}
	conn, err := s.handshake(t)
	if err != nil {
		return nil, fmt.Errorf("TLS handshake (does the agent trust belay's CA?): %w", err)
	}
	switch conn.ConnectionState().NegotiatedProtocol {
	case "h2":
		return conn, nil
	case "http/1.1":
		return &headConn{Conn: conn, wait: s.cfg.HeaderWait}, nil
	}
	inner := new(peek(conn))
	if isTLS, err := s.sniff(inner, t); err != nil {
		return inner, err
	} else if isTLS {
		return inner, errNotHTTP
	}
	return &headConn{Conn: inner, wait: s.cfg.HeaderWait}, nil
}

func (s *Server) handshake(t *tunnel) (*tls.Conn, error) {
	t.secure = true
	conn := tls.Server(t, &tls.Config{
		MinVersion:             tls.VersionTLS12,
		NextProtos:             []string{"h2", "http/1.1"},
		SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if hello.ServerName != "" {
				name, err := parseAuthority(hello.ServerName, t.target.port)
				if err != nil || name.port != t.target.port || name != t.target && !t.captured {
					return nil, fmt.Errorf("the server name %.100q is not the connection's target", hello.ServerName)
				}
				t.target = name
			}
			return s.CA.Certificate(t.target.host)
		},
	})
	_ = t.SetDeadline(time.Now().Add(s.cfg.HeaderWait))
	defer func() { _ = t.SetDeadline(time.Time{}) }()
	return conn, conn.Handshake()
}

// A tunnelListener hands open tunnels to belay's own http.Server. goproxy's
// loop for them would send a held request after its client had left.
type tunnelListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newTunnelListener() *tunnelListener {
	return &tunnelListener{conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (l *tunnelListener) add(conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.closed:
		_ = conn.Close()
	}
}

func (l *tunnelListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *tunnelListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *tunnelListener) Addr() net.Addr { return &net.UnixAddr{Name: "tunnels"} }
