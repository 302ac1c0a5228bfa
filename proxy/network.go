package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

// Network is how the proxy reaches other hosts. Its zero value is the
// machine's own network, with no upstream proxy.
type Network struct {
	// Brief is for a server that ends soon, and so needs no timeouts on idle connections. Their
	// timers outlast a closed connection, and would keep the whole server in memory.
	Brief   bool
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial is given an IP address and a port.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Roots verify upstream certificates.
	Roots *x509.CertPool
	// Proxy returns the upstream proxy for a URL, or nil.
	Proxy func(*url.URL) (*url.URL, error)
}

const (
	dialWait = 15 * time.Second
	// nextAddressAfter is how long one address may stall before the next is tried as well.
	nextAddressAfter = 300 * time.Millisecond
)

var (
	errPrivate = errors.New("only an operator can allow a loopback, private or link-local address")
	errOwn     = errors.New("that is one of belay's own ports")
)

// An upstream sends requests out. Each reach has its own transport, so that
// no pooled connection serves a request that could not have dialled it.
type upstream struct {
	Network
	// own reports whether an address is one that belay listens on.
	own              func(netip.AddrPort) bool
	public, anywhere *http.Transport
	// cleartext is for HTTP/2 without TLS, which only gRPC expects of a server.
	cleartext *http.Transport
}

func newUpstream(n Network, own func(netip.AddrPort) bool) *upstream {
	if n.Resolve == nil {
		n.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if n.Dial == nil {
		n.Dial = new(net.Dialer).DialContext
	}
	if n.Proxy == nil {
		n.Proxy = func(*url.URL) (*url.URL, error) { return nil, nil }
	}
	u := &upstream{Network: n, own: own}
	u.public, u.anywhere, u.cleartext = u.transport(false), u.transport(true), u.transport(true)
	u.anywhere.Proxy = func(r *http.Request) (*url.URL, error) { return n.Proxy(r.URL) }
	u.cleartext.Protocols = new(http.Protocols)
	u.cleartext.Protocols.SetUnencryptedHTTP2(true)
	return u
}

func (u *upstream) transport(private bool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return u.dial(ctx, address, private)
		},
		TLSClientConfig:     &tls.Config{RootCAs: u.Roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: dialWait,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: u.unlessBrief(time.Minute)},
		DisableCompression:  true,
		MaxIdleConns:        512,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     u.unlessBrief(90 * time.Second),
	}
}

// send makes the request. With private set, it may go to any address.
func (u *upstream) send(r *http.Request, private bool) (*http.Response, error) {
	if private {
		if r.URL.Scheme == "http" && isGRPC(r) {
			return u.cleartext.RoundTrip(r)
		}
		return u.anywhere.RoundTrip(r)
	}
	if isPrivateHost(r.URL.Hostname()) {
		return nil, errPrivate
	}
	// An upstream proxy is itself often private, and resolves the name for us.
	if via, _ := u.Proxy(r.URL); via != nil {
		return u.anywhere.RoundTrip(r)
	}
	return u.public.RoundTrip(r)
}

// dial connects to the very addresses that it has checked.
func (u *upstream) dial(ctx context.Context, address string, private bool) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialWait)
	defer cancel()
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips := make([]netip.Addr, 1)
	if ips[0], err = netip.ParseAddr(host); err != nil {
		if ips, err = u.Resolve(ctx, host); err != nil {
			return nil, err
		}
	}
	var targets []netip.AddrPort
	for _, ip := range ips {
		target, err := netip.ParseAddrPort(net.JoinHostPort(ip.Unmap().String(), port))
		switch {
		case err != nil:
			return nil, err
		case u.own(target):
			return nil, errOwn
		case !private && isPrivate(ip):
			return nil, errPrivate
		}
		targets = append(targets, target)
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("%s has no address", host)
	}
	return u.dialFirst(ctx, targets)
}

// dialFirst returns the first connection made, so that an address family that
// drops packets costs a moment and not the request.
func (u *upstream) dialFirst(ctx context.Context, targets []netip.AddrPort) (net.Conn, error) {
	made, failed := make(chan net.Conn), make(chan error, len(targets))
	for failures, left := 0, targets; ; {
		var next <-chan time.Time
		if len(left) > 0 {
			go func(target netip.AddrPort) {
				conn, err := u.Dial(ctx, "tcp", target.String())
				if err != nil {
					failed <- err
					return
				}
				select {
				case made <- conn:
				case <-ctx.Done():
					_ = conn.Close()
					failed <- ctx.Err()
				}
			}(left[0])
			left, next = left[1:], time.After(nextAddressAfter)
		}
		select {
		case conn := <-made:
			return conn, nil
		case err := <-failed:
			if failures++; failures == len(targets) {
				return nil, err
			}
		case <-next:
		}
	}
}

func (u *upstream) close() {
	for _, t := range []*http.Transport{u.public, u.anywhere, u.cleartext} {
		t.CloseIdleConnections()
	}
}

func (n Network) unlessBrief(timeout time.Duration) time.Duration {
	if n.Brief {
		return 0
	}
	return timeout
}
