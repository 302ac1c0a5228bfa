// Package proxy is belay on the wire: it terminates TLS, hands each exchange
// to package inspect, and relays or refuses it. Start at [New] and [Server.Serve].
package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect"
	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/judge"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/inspect/wire/sigv4"
	"belay/proxy/admin"
	"belay/proxy/budget"
	"belay/proxy/ca"
	"belay/proxy/hold"
	"belay/proxy/redirect"
	"belay/proxy/screenapi"
	"belay/proxy/story"
	"belay/proxy/token"

	"github.com/elazarl/goproxy"
	"golang.org/x/sync/errgroup"
)

// Parts are what a server works with, and does not own.
type Parts struct {
	Store   store.Store
	Log     *decision.Log
	CA      *ca.Authority
	Network Network
	// Signer signs an edited AWS request again. Without one, such a request is never edited.
	Signer *sigv4.Signer
	// Metrics, if set, is served at /metrics.
	Metrics http.Handler
	// CredentialURLs are where the pod's environment says that its role's
	// credentials come from. They, and the paths under them, pass unread.
	CredentialURLs []*url.URL
	// Capture, if set, brings the traffic of redirect mode.
	Capture *redirect.Capture
	// Inside, if set, is the proxy's port inside the agent's own network namespace.
	Inside net.Listener
	// TempDir is where large requests wait for a slow model. By default it is the system's.
	TempDir string
	// Status, if set, is answered with health and metrics, and no admin API.
	Status net.Listener
}

// A Server is one proxy with its admin API.
type Server struct {
	Parts
	cfg       Config
	limits    wire.Limits
	budget    *budget.Budget
	inspector *inspect.Inspector
	holds     *hold.Queue
	stories   *story.Recorder
	tokens    *token.Verifier
	upstream  *upstream
	relay     *goproxy.ProxyHttpServer
	local     http.Handler
	sessions  *cache.Cache[string, *session]
	// mailServers have greeted on an unusual port: true if inside TLS.
	mailServers *cache.Cache[authority, bool]

	proxy, admin, status *http.Server
	tunnels              *tunnelListener
	listening            atomic.Pointer[[]netip.AddrPort]
	draining             atomic.Bool
	// passing is read-locked by each open pass-through tunnel, which cut closes.
	passing sync.RWMutex
	life    context.Context
	cut     context.CancelFunc
}

// New returns a server that is ready to serve.
func New(cfg Config, with Parts) (*Server, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	s := &Server{
		Parts: with, cfg: cfg,
		limits:   wire.Limits{Body: int64(cfg.MaxBody), Depth: cfg.MaxDepth},
		budget:   budget.New(cfg.bodyBudget(), memoryWait),
		sessions: cache.New[string, *session](cache.Entries(maxSessions)),
		tunnels:  newTunnelListener(),

		mailServers: cache.New[authority, bool](cache.Entries(64)),
	}
	var err error
	if s.tokens, err = token.New(cfg.Token); err != nil {
		return nil, err
	}
	if s.holds, err = hold.New(cfg.Hold, with.Store, with.Log); err != nil {
		return nil, err
	}
	if s.inspector, err = inspect.New(cfg.Inspect, inspect.Parts{Store: with.Store, Log: with.Log, Holds: s.holds}); err != nil {
		return nil, err
	}
	s.stories = story.NewRecorder(with.Store, s.holds.Attended)
	if _, shared := with.Store.(*store.Fleet); shared || cfg.Hold.AdminToken != "" {
		with.Log.Watch(s.stories.Observe)
	}
	if err := s.checkSecretHosts(); err != nil {
		return nil, err
	}
	s.budget.Overflowing = func() {
		s.Shed()
		runtime.GC()
	}
	s.life, s.cut = context.WithCancel(context.Background())
	s.upstream = newUpstream(with.Network, s.listensOn)
	s.relay = s.newRelay()

	local := http.NewServeMux()
	local.Handle("/v1/screen", screenapi.Handler(s.inspector.Screener, s.limits))
	local.HandleFunc("/", explainProxyPort)
	s.local = local

	s.proxy = s.httpServer(http.HandlerFunc(s.serveCaptured))
	s.proxy.ConnContext = withTunnel
	withAdmin := s.statusHandler()
	withAdmin.Handle("/", admin.ForSidecar(admin.Team{Name: s.holds.Team(), Holds: s.holds, Stories: s.stories}, with.Store, cfg.Hold.AdminToken))
	s.admin, s.status = s.httpServer(withAdmin), s.httpServer(s.statusHandler())
	return s, nil
}

func (s *Server) httpServer(h http.Handler) *http.Server {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{
		Handler:   h,
		Protocols: protocols,
		// A body that waits for memory is not read, and must leave its connection's window to the others.
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: 250, MaxReceiveBufferPerStream: 128 << 10, MaxReceiveBufferPerConnection: 256 * 128 << 10},
		ConnState:         watchHead,
		ReadHeaderTimeout: s.cfg.HeaderWait,
		IdleTimeout:       10 * time.Minute,
		// A headConn refuses first, so this is the limit of HTTP/2 alone.
		MaxHeaderBytes: 2 * int(maxHead),
		// What net/http would say quotes clients, and is in the decision log already.
		ErrorLog: log.New(io.Discard, "", 0),
	}
}

func (s *Server) statusHandler() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s.draining.Load() {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		if file := store.FileOf(s.Store); file != nil && file.Damage() != nil {
			http.Error(w, file.Damage().Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	if s.Metrics != nil {
		mux.Handle("GET /metrics", s.Metrics)
	}
	return mux
}

// Serve answers on the listeners until [Server.Shutdown], and then returns nil.
// The admin listener may be nil.
func (s *Server) Serve(proxyListener, adminListener net.Listener) error {
	servers := map[net.Listener]*http.Server{headListener{proxyListener, s.cfg.HeaderWait}: s.proxy, s.tunnels: s.proxy}
	if adminListener != nil {
		servers[headListener{adminListener, s.cfg.HeaderWait}] = s.admin
	}
	if s.Inside != nil {
		servers[headListener{s.Inside, s.cfg.HeaderWait}] = s.proxy
	}
	if s.Status != nil {
		servers[headListener{s.Status, s.cfg.HeaderWait}] = s.status
	}
	var own []netip.AddrPort
	for listener := range servers {
		if addr, ok := listener.Addr().(*net.TCPAddr); ok {
			own = append(own, addr.AddrPort())
		}
	}
	s.listening.Store(&own)

	var group errgroup.Group
	for listener, server := range servers {
		group.Go(func() error {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return s.abort(err)
			}
			return nil
		})
	}
	if s.Capture != nil {
		group.Go(func() error {
			if err := s.Capture.Serve(s.guard()); err != nil {
				return s.abort(err)
			}
			return nil
		})
	}
	return group.Wait()
}

// abort closes every listener, and returns cause.
func (s *Server) abort(cause error) error {
	if s.Capture != nil {
		s.Capture.Close()
	}
	return errors.Join(cause, s.proxy.Close(), s.admin.Close(), s.status.Close())
}

// listensOn reports whether a connection to target would reach belay itself.
func (s *Server) listensOn(target netip.AddrPort) bool {
	for _, own := range *s.listening.Load() {
		if own.Port() != target.Port() {
			continue
		}
		if ip := own.Addr().Unmap(); ip == target.Addr() || target.Addr().IsUnspecified() || ip.IsUnspecified() && isLocal(target.Addr()) {
			return true
		}
	}
	return s.Capture != nil && s.Capture.Owns(target)
}

// Shutdown answers the calls that wait on holds, and lets the exchanges under
// way finish. Any that outlast ctx are cut, and its error is returned.
func (s *Server) Shutdown(ctx context.Context) error {
	s.draining.Store(true)
	s.holds.Drain()
	stop := context.AfterFunc(ctx, s.cut)
	defer stop()
	err := s.proxy.Shutdown(ctx)
	_ = s.proxy.Close()
	s.passing.Lock()
	s.cut()
	s.passing.Unlock()
	_ = s.abort(nil)
	s.inspector.Close()
	s.stories.Flush()
	s.upstream.close()
	return err
}

// Shed frees the memory that is kept only for speed.
func (s *Server) Shed() {
	s.inspector.Shed()
	if file := store.FileOf(s.Store); file != nil {
		file.Shed()
	}
}

// Forget frees memory at the cost of some origins. See [inspect.Inspector.Forget].
func (s *Server) Forget() { s.inspector.Forget() }

// Describe says in a line how texts are screened.
func (s *Server) Describe() string { return s.inspector.Screener.Describe() }

// JudgeStats returns the judge's counters.
func (s *Server) JudgeStats() judge.Stats { return s.inspector.Screener.Stats() }
