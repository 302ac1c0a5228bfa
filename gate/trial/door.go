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

// A door serves HTTP as any host: with or without TLS, and dialled directly
// or as a proxy. Its handler gets absolute URLs.
type door struct {
	net.Listener // on loopback
	server       *http.Server
	tls          *tls.Config
	handler      http.Handler

	sorted  chan net.Conn // told apart as TLS or plain, and ready to serve
	closed  chan struct{}
	targets sync.Map     // a client's address -> the host that it dialled
	busy    sync.RWMutex // each request holds it for reading
}

func openDoor(authority *ca.Authority, handler http.Handler) (*door, error) {
	l, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	d := &door{Listener: l, handler: handler, sorted: make(chan net.Conn), closed: make(chan struct{})}
	d.server = sinks.NewHTTPServer(d)
	d.tls = &tls.Config{
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			// A client that dials an address sends no name.
			target, _ := d.targets.LoadOrStore(hello.Conn.RemoteAddr().String(), hello.Conn.LocalAddr().String())
			host, _, _ := net.SplitHostPort(target.(string))
			return authority.Certificate(cmp.Or(hello.ServerName, host))
		},
	}
	go d.listen(l)
	go func() { _ = d.server.Serve(d) }() // ends when the door closes
	return d, nil
}

func (d *door) address() string { return d.Addr().String() }

// dial connects to the door, whatever the address.
func (d *door) dial(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", d.address())
	if err == nil {
		d.targets.Store(conn.LocalAddr().String(), address)
	}
	return conn, err
}

// listen admits l's connections until it is closed.
func (d *door) listen(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go d.admit(conn, bufio.NewReader(conn))
	}
}

func (d *door) admit(conn net.Conn, buffered *bufio.Reader) {
	const tlsHandshake = 0x16
	first, _ := buffered.Peek(1) // the server sees any error again
	conn = peeked{conn, buffered}
	if len(first) == 1 && first[0] == tlsHandshake {
		conn = tls.Server(conn, d.tls)
	}
	select {
	case d.sorted <- conn:
	case <-d.closed:
		conn.Close()
	}
}

type peeked struct {
	net.Conn
	buffered *bufio.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.buffered.Read(b) }

// Accept hands the server the connections that were admitted.
func (d *door) Accept() (net.Conn, error) {
	select {
	case conn := <-d.sorted:
		return conn, nil
	case <-d.closed:
		return nil, net.ErrClosed
	}
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			d.targets.Store(r.RemoteAddr, r.Host)
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows at the next read
			d.admit(conn, bufio.NewReader(conn))
		}
		return
	}
	d.busy.RLock()
	defer d.busy.RUnlock()
	if r.URL.Host = r.Host; r.TLS != nil {
		r.URL.Scheme = "https"
	}
	r.URL.Scheme = cmp.Or(r.URL.Scheme, "http")
	d.handler.ServeHTTP(w, r)
}

// close returns once no request is being handled.
func (d *door) close() {
	close(d.closed)
	d.Close()
	d.server.Close()
	d.busy.Lock()
	defer d.busy.Unlock()
}
