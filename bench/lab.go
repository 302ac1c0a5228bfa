package main

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"belay/proxy/ca"

	"github.com/elazarl/goproxy"
)

// A lab is a stand-in upstream and the paths to it: direct, goproxy, belay, then peers.
type lab struct {
	dir         string
	model, tool *httptest.Server
	answer      atomic.Pointer[http.HandlerFunc]
	paths       []path
}

type path struct {
	name   string
	client *http.Client
	// process is nil unless the lab started the proxy.
	process *exec.Cmd
}

func newLab(o options) (_ *lab, err error) {
	l := new(lab)
	if l.dir, err = os.MkdirTemp("", "belay-bench-"); err != nil {
		return l, err
	}
	roots := filepath.Join(l.dir, "roots.pem")
	if err := l.serveUpstream(o.TLS, roots); err != nil {
		return l, err
	}
	if o.Belay == "" {
		o.Belay = filepath.Join(l.dir, "belay")
		if out, err := exec.Command("go", "build", "-o", o.Belay, "./cmd/belay").CombinedOutput(); err != nil {
			return l, fmt.Errorf("build belay: %w\n%s", err, out)
		}
	}
	self, err := os.Executable()
	if err != nil {
		return l, err
	}
	l.paths = []path{{name: "direct", client: client(nil)}}
	bareAddr, belayAddr := freeAddress(), freeAddress()
	bare, belay := exec.Command(self, "--bare", bareAddr), exec.Command(o.Belay, "serve")
	bare.Env = []string{"SSL_CERT_FILE=" + roots}
	belay.Env = []string{
		"SSL_CERT_FILE=" + roots, "BELAY_STATE_DIR=" + l.dir, "BELAY_LISTEN=" + belayAddr, "BELAY_ADMIN_LISTEN=127.0.0.1:0",
		"BELAY_REVIEW=off",                   // the stand-in model has one fixed reply
		"BELAY_POLICY=thresholds: {send: 1}", // every letter is scored, and none held for its chance likeness to shuffled text
		"BELAY_LLM_HOSTS=" + l.model.Listener.Addr().String(), "BELAY_ALLOW_HOSTS=" + l.tool.Listener.Addr().String(),
	}
	if err := l.start("goproxy", bareAddr, bare); err != nil {
		return l, err
	}
	if err := l.start("belay", belayAddr, belay); err != nil {
		return l, err
	}
	for _, name := range slices.Sorted(maps.Keys(o.Peer)) {
		l.paths = append(l.paths, path{name: name, client: client(&url.URL{Scheme: "http", Host: o.Peer[name]})})
	}
	return l, nil
}

func (l *lab) serveUpstream(secure bool, rootsPath string) error {
	authority, err := ca.New()
	if err != nil {
		return err
	}
	leaf, err := authority.Certificate("127.0.0.1")
	if err != nil {
		return err
	}
	for _, server := range []**httptest.Server{&l.model, &l.tool} {
		s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			(*l.answer.Load())(w, r)
		}))
		if *server = s; secure {
			s.EnableHTTP2, s.TLS = true, &tls.Config{Certificates: []tls.Certificate{*leaf}}
			s.StartTLS()
		} else {
			s.Start()
		}
	}
	return os.WriteFile(rootsPath, authority.PEM(), 0o600)
}

func (l *lab) start(name, address string, process *exec.Cmd) error {
	if err := process.Start(); err != nil {
		return err
	}
	l.paths = append(l.paths, path{name, client(&url.URL{Scheme: "http", Host: address}), process})
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	return fmt.Errorf("%s did not start to listen on %s", name, address)
}

func (l *lab) close() {
	for _, p := range l.paths {
		if p.client.CloseIdleConnections(); p.process != nil {
			_ = p.process.Process.Signal(syscall.SIGKILL)
			_ = p.process.Wait()
		}
	}
	_ = os.RemoveAll(l.dir)
}

func client(proxy *url.URL) *http.Client {
	return &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{
		Proxy: http.ProxyURL(proxy), ForceAttemptHTTP2: true, DisableCompression: true, MaxIdleConnsPerHost: 256,
		// Each proxy has a CA of its own, and all of them are on loopback.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
}

func freeAddress() string {
	server := httptest.NewServer(nil)
	defer server.Close()
	return server.Listener.Addr().String()
}

// serveBare is goproxy with no handlers, but for keeping its connections as belay does.
func serveBare(address string) error {
	bare := goproxy.NewProxyHttpServer()
	bare.Tr = &http.Transport{MaxIdleConnsPerHost: 256, ForceAttemptHTTP2: true}
	bare.AllowHTTP2 = true
	bare.OnRequest().HandleConnect(goproxy.AlwaysMitm)
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Or net/http now and then closes a request's body while it is being relayed.
		_ = http.NewResponseController(w).EnableFullDuplex()
		bare.ServeHTTP(w, r)
	}))
}

// url returns where an exchange is sent.
func (l *lab) url(e exchange) string {
	if e.modelPath != "" {
		return l.model.URL + e.modelPath
	}
	return l.tool.URL + cmp.Or(e.toolPath, "/mcp")
}
