package trial

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"

	"belay/proxy/ca"
	"belay/sinks"
)

const loopback = "127.0.0.1:0"

// An anyHostServer serves HTTP as any host: with or without TLS, and dialled directly
// or as a proxy. Its handler gets absolute URLs.
type anyHostServer struct {
	net.Listener // on loopback
	server       *http.Server
	tls          *tls.Config
	handler      http.Handler
	// mail, if set, serves a tunnel to one of SMTP's ports.
	mail func(client net.Conn, target string)

	sorted  chan net.Conn // told apart as TLS or plain, and ready to serve
	closed  chan struct{}
	targets sync.Map     // a client's address -> the host that it dialled
	busy    sync.RWMutex // each request holds it for reading
}

func newAnyHostServer(authority *ca.Authority, handler http.Handler) (*anyHostServer, error) {
	l, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	s := &anyHostServer{Listener: l, handler: handler, sorted: make(chan net.Conn), closed: make(chan struct{})}
	s.server = sinks.NewHTTPServer(s)
	s.tls = &tls.Config{
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			// A client that dials an address sends no name.
			target, _ := s.targets.LoadOrStore(hello.Conn.RemoteAddr().String(), hello.Conn.LocalAddr().String())
			host, _, _ := net.SplitHostPort(target.(string))
			return authority.Certificate(cmp.Or(hello.ServerName, host))
		},
	}
	go s.listen(l)
	go func() { _ = s.server.Serve(s) }() // ends when the server closes
	return s, nil
}

func (s *anyHostServer) address() string { return s.Addr().String() }

// dial connects to the server, whatever the address.
func (s *anyHostServer) dial(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.address())
	if err == nil {
		s.targets.Store(conn.LocalAddr().String(), address)
	}
	return conn, err
}

// listen admits l's connections until it is closed.
func (s *anyHostServer) listen(l net.Listener) {
	serveEach(l, func(conn net.Conn) { s.admit(conn, bufio.NewReader(conn)) })
}

func serveEach(l net.Listener, serve func(net.Conn)) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go serve(conn)
	}
}

func (s *anyHostServer) admit(conn net.Conn, buffered *bufio.Reader) {
	const tlsHandshake = 0x16
	first, _ := buffered.Peek(1) // the server sees any error again
	conn = peeked{conn, buffered}
	if len(first) == 1 && first[0] == tlsHandshake {
		conn = tls.Server(conn, s.tls)
	}
	select {
	case s.sorted <- conn:
	case <-s.closed:
		conn.Close()
	}
}

type peeked struct {
	net.Conn
	buffered *bufio.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.buffered.Read(b) }

// Accept hands the server the connections that were admitted.
func (s *anyHostServer) Accept() (net.Conn, error) {
	select {
	case conn := <-s.sorted:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *anyHostServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			s.targets.Store(r.RemoteAddr, r.Host)
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows at the next read
			if s.mail != nil && mailPortOf(r.Host) != 0 {
				s.mail(conn, r.Host)
				return
			}
			s.admit(conn, bufio.NewReader(conn))
		}
		return
	}
	s.busy.RLock()
	defer s.busy.RUnlock()
	if r.URL.Host = r.Host; r.TLS != nil {
		r.URL.Scheme = "https"
	}
	r.URL.Scheme = cmp.Or(r.URL.Scheme, "http")
	s.handler.ServeHTTP(w, r)
}

// close returns once no request is being handled.
func (s *anyHostServer) close() {
	close(s.closed)
	s.Close()
	s.server.Close()
	s.busy.Lock()
	defer s.busy.Unlock()
}
