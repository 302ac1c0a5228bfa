package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
)

// A tunnel is a client's connection after CONNECT.
type tunnel struct {
	net.Conn
	buffered *bufio.Reader
	target   authority
	secure   bool
}

func (t *tunnel) Read(p []byte) (int, error) {
	if t.buffered.Buffered() > 0 {
		return t.buffered.Read(p)
	}
	return t.Conn.Read(p)
}

func (t *tunnel) CloseWrite() error { return closeWrite(t.Conn) }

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
	if s.cfg.PassHosts.Match(target.String()) {
		s.pass(w, r, target)
		return
	}
	t, err := accept(w, target)
	if err != nil {
		return
	}
	arrived := time.Now()
	conn, err := s.open(t)
	if err != nil {
		_ = t.Close()
		if err != io.EOF { //nolint:errorlint // only a client that left without a word
			s.inspector.Record(inspect.Exchange{}, arrived, &decision.Record{
				Layer: decision.ToolRequest, Cause: fmt.Sprintf("CONNECT %s: %v", target, err),
				Decision: decision.Decision{Verdict: decision.Block, Rule: ruleUnreadable, Hint: "BELAY_PASS_HOSTS=" + target.String()},
			})
		}
		return
	}
	s.tunnels.add(conn)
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
	return &tunnel{Conn: conn, buffered: buffered.Reader, target: target}, nil
}

// open returns the connection on which the tunnel's client speaks HTTP.
func (s *Server) open(t *tunnel) (net.Conn, error) {
	const handshakeRecord = 0x16
	_ = t.SetDeadline(time.Now().Add(s.cfg.HeaderWait))
	defer func() { _ = t.SetDeadline(time.Time{}) }()
	first, err := t.buffered.Peek(1)
	switch {
	case err != nil:
		return nil, err
	case first[0] >= 'A' && first[0] <= 'Z':
		return &headConn{Conn: t, wait: s.cfg.HeaderWait}, nil
	case first[0] != handshakeRecord:
		return nil, errors.New("the client speaks neither TLS nor HTTP")
	}
	t.secure = true
	conn := tls.Server(t, &tls.Config{
		MinVersion:             tls.VersionTLS12,
		NextProtos:             []string{"h2", "http/1.1"},
		SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if name, err := parseAuthority(hello.ServerName, t.target.port); hello.ServerName != "" && (err != nil || name != t.target) {
				return nil, fmt.Errorf("the server name %.100q is not the CONNECT target", hello.ServerName)
			}
			return s.CA.Certificate(t.target.host)
		},
	})
	if err := conn.Handshake(); err != nil {
		return nil, fmt.Errorf("TLS handshake (does the agent trust belay's CA?): %w", err)
	}
	if conn.ConnectionState().NegotiatedProtocol == "h2" {
		return conn, nil
	}
	return &headConn{Conn: conn, wait: s.cfg.HeaderWait}, nil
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
