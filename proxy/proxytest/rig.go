// Package proxytest runs a real proxy in front of stand-in hosts, for tests.
// Nothing leaves loopback: names and addresses exist only in the rig. Start at [Start].
package proxytest

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/proxy"
	"belay/proxy/ca"

	"github.com/caarlos0/env/v11"
)

// A Rig is a proxy, the hosts behind it, and its log.
type Rig struct {
	Server *proxy.Server
	// CA is the proxy's, and HostCA the one that the stand-in hosts use.
	CA, HostCA *ca.Authority
	// ProxyURL and AdminURL are the proxy's two ports.
	ProxyURL *url.URL
	AdminURL string
	// Client goes through the proxy and trusts it. It leaves compression alone.
	Client *http.Client

	t             testing.TB
	plain, secure string
	mu            sync.Mutex
	logged        *sync.Cond
	hosts         map[string]host
	resolved      []string
	records       []decision.Record
	log           strings.Builder
}

type host struct {
	http.Handler
	ip netip.Addr
}

// Start runs a proxy until the test ends. Settings are as in "BELAY_MODE=observe".
// Since the stand-in models are scripted, review is off unless a setting says otherwise.
func Start(t testing.TB, settings ...string) *Rig {
	t.Helper()
	return StartWith(t, func(*proxy.Config, *proxy.Parts) {}, settings...)
}

// StartWith is [Start] with a chance to change what the proxy is made from.
func StartWith(t testing.TB, adjust func(*proxy.Config, *proxy.Parts), settings ...string) *Rig {
	t.Helper()
	r := &Rig{t: t, hosts: map[string]host{}, CA: Must(ca.New())(t), HostCA: Must(ca.New())(t)}
	r.logged = sync.NewCond(&r.mu)
	r.plain, r.secure = r.serveHosts(nil), r.serveHosts(&tls.Config{
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return r.HostCA.Certificate(hello.ServerName)
		},
	})
	cfg := Must(env.ParseAsWithOptions[proxy.Config](env.Options{Prefix: "BELAY_", Environment: env.ToMap(slices.Concat([]string{"BELAY_REVIEW=off"}, settings))}))(t)
	parts := proxy.Parts{
		Store: new(store.Memory), CA: r.CA, Log: decision.NewLog(logWriter{r}, r.record),
		Network: proxy.Network{Resolve: r.resolve, Dial: r.Dial, Roots: r.HostCA.Pool()},
	}
	adjust(&cfg, &parts)
	r.Server = Must(proxy.New(cfg, parts))(t)

	front, admin := r.listen(), r.listen()
	r.ProxyURL, r.AdminURL = &url.URL{Scheme: "http", Host: front.Addr().String()}, "http://"+admin.Addr().String()
	served := make(chan error, 1)
	go func() { served <- r.Server.Serve(front, admin) }()
	r.Client = r.NewClient(true)
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = r.Server.Shutdown(ended)
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return r
}

// Must fails the test on an error: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// NewClient returns a client like [Rig.Client], with or without HTTP/2.
func (r *Rig) NewClient(http2 bool) *http.Client {
	transport := &http.Transport{
		Proxy: http.ProxyURL(r.ProxyURL), TLSClientConfig: &tls.Config{RootCAs: r.CA.Pool()},
		ForceAttemptHTTP2: http2, DisableCompression: true, MaxIdleConnsPerHost: 64,
	}
	r.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func (r *Rig) listen() net.Listener { return Must(net.Listen("tcp", "127.0.0.1:0"))(r.t) }

// Host makes a name, with an address that looks public, answer on ports 80 and 443.
func (r *Rig) Host(name string, h http.Handler) { r.HostAt(name, "192.0.2.1", h) }

// HostAt is [Rig.Host] with the address that the name resolves to.
func (r *Rig) HostAt(name, ip string, h http.Handler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hosts[name] = host{h, netip.MustParseAddr(ip)}
}

func (r *Rig) host(name string) (host, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h, ok := r.hosts[name]
	return h, ok
}

func (r *Rig) serveHosts(secure *tls.Config) string {
	listener := r.listen()
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if h, ok := r.host((&url.URL{Host: req.Host}).Hostname()); ok {
			h.ServeHTTP(w, req)
		} else {
			http.Error(w, "the rig has no such host", http.StatusMisdirectedRequest)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	r.t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

func (r *Rig) resolve(_ context.Context, name string) ([]netip.Addr, error) {
	r.mu.Lock()
	r.resolved = append(r.resolved, name)
	r.mu.Unlock()
	if h, ok := r.host(name); ok {
		return []netip.Addr{h.ip}, nil
	}
	return nil, &net.DNSError{Name: name, Err: "no such host", IsNotFound: true}
}

// Dial reaches the stand-in hosts on ports 80 and 443 of any address, and
// otherwise only 127.0.0.1.
func (r *Rig) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	switch ip, port, _ := net.SplitHostPort(address); {
	case port == "80":
		address = r.plain
	case port == "443":
		address = r.secure
	case ip != "127.0.0.1":
		return nil, fmt.Errorf("dial %s: connection refused", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// Resolved returns the names that the proxy has looked up.
func (r *Rig) Resolved() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.resolved)
}
