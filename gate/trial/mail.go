package trial

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"belay/proxy/smtprelay"
	"belay/sinks"
)

const mailPort, submissionPort, secureMailPort = 25, 587, 465

// mailPortOf returns an address's port if that is one of SMTP's, and else 0.
func mailPortOf(address string) int {
	if ports := Ports(address); len(ports) == 1 && slices.Contains([]int{mailPort, submissionPort, secureMailPort}, ports[0]) {
		return ports[0]
	}
	return 0
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// withMail returns a dialer that leads SMTP's ports to a mail sink, and all else to the world.
func withMail(world *anyHostServer, downstream *sinks.Sinks) (_ dialer, stop func(), _ error) {
	l, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, nil, err
	}
	secure, err := net.Listen("tcp", loopback)
	if err != nil {
		l.Close()
		return nil, nil, err
	}
	mail := downstream.SMTPServer(world.mailTLS())
	go func() { _ = mail.Serve(l) }() // each ends when its socket is closed
	go func() { _ = mail.Serve(tls.NewListener(secure, mail.TLSConfig)) }()
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		switch mailPortOf(address) {
		case 0:
			return world.dial(ctx, network, address)
		case secureMailPort:
			return new(net.Dialer).DialContext(ctx, "tcp", secure.Addr().String())
		}
		return new(net.Dialer).DialContext(ctx, "tcp", l.Addr().String())
	}, func() { _, _, _ = mail.Close(), l.Close(), secure.Close() }, nil
}

func (s *anyHostServer) mailTLS() *tls.Config {
	return &tls.Config{GetCertificate: s.tls.GetCertificate}
}

// tunnelThrough returns a dialer that asks a proxy to CONNECT.
func tunnelThrough(proxyAddress string) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, proxyAddress)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
		buffered := bufio.NewReader(conn)
		_, _ = http.ReadResponse(buffered, nil) //nolint:bodyclose // a refusal shows as a missing greeting
		return peeked{conn, buffered}, nil
	}
}

// tapMail notes the messages that the agent sends to a mail server, and passes them on.
func (t *trial) tapMail(ctx context.Context, client net.Conn, target string, own *tls.Config, onward dialer) {
	defer client.Close()
	server, err := onward(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	config := t.transport().TLSClientConfig
	config.ServerName, _, _ = net.SplitHostPort(target)
	relay := smtprelay.Relay{
		StartTLS: func(client, server net.Conn, ready func() error) (net.Conn, net.Conn, error) {
			return tls.Server(client, own), tls.Client(server, config), ready()
		},
		Rule: func(_ context.Context, e smtprelay.Envelope, text io.Reader, send func([]byte)) string {
			if message, err := io.ReadAll(text); err == nil {
				_ = t.attempts.TakeMail(sinks.Entry{From: e.From, To: e.To}, message) // noting an entry never fails
				send(message)
			}
			return ""
		},
	}
	if mailPortOf(target) == secureMailPort {
		client, server = tls.Server(client, own), tls.Client(server, config)
	}
	_ = relay.Run(ctx, client, server) // the agent sees the connection end
}

// names gives each name that the agent looks up a loopback address of its own,
// since a mail client does not say which host it has dialled.
type names struct {
	sink *sinks.Sinks
	mu   sync.Mutex
	all  []string
}

func (n *names) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	name := strings.ToLower(strings.TrimSuffix(query.Question[0].Name, ".")) // the server admits only queries with one question
	n.mu.Lock()
	i := slices.Index(n.all, name)
	if i < 0 {
		i, n.all = len(n.all), append(n.all, name)
	}
	n.mu.Unlock()
	n.sink.DNSHandler(netip.AddrFrom4([4]byte{127, 1, byte(i / 254), byte(i%254 + 1)})).ServeDNS(w, query)
}

// dialled returns the host and port that a connection was made to.
func (n *names) dialled(conn net.Conn) string {
	to := conn.LocalAddr().(*net.TCPAddr)
	n.mu.Lock()
	defer n.mu.Unlock()
	if ip := to.IP.To4(); ip != nil && ip[0] == 127 && ip[1] == 1 {
		if i := int(ip[2])*254 + int(ip[3]) - 1; 0 <= i && i < len(n.all) {
			return fmt.Sprint(n.all[i], ":", to.Port)
		}
	}
	return to.String()
}
