package endurance

import (
	"net"
	"net/http"
	"sync"
	"testing"

	"belay/inspect/store/storetest"
	"belay/proxy/proxytest"
)

// A host is an upstream on loopback that can be killed, stalled and revived.
type host struct {
	t       *testing.T
	address string
	handler http.Handler
	server  *http.Server
	// gate is locked while the host is stalled.
	gate    sync.RWMutex
	stalled bool
}

func newHost(t *testing.T, handler http.Handler) *host {
	h := &host{t: t, address: "127.0.0.1:" + storetest.FreePort(t), handler: handler}
	h.Revive()
	t.Cleanup(func() {
		h.Revive()
		h.Kill()
	})
	return h
}

func (h *host) url(path string) string { return "http://" + h.address + path }

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.gate.RLock()
	handler := h.handler
	h.gate.RUnlock()
	handler.ServeHTTP(w, r)
}

func (h *host) Kill() {
	_ = h.server.Close()
	h.server = nil
}

func (h *host) Stall() {
	h.gate.Lock()
	h.stalled = true
}

func (h *host) Revive() {
	if h.stalled {
		h.gate.Unlock()
		h.stalled = false
	}
	if h.server == nil {
		listener := proxytest.Must(net.Listen("tcp", h.address))(h.t)
		h.server = &http.Server{Handler: h}
		go func(server *http.Server) { _ = server.Serve(listener) }(h.server)
	}
}
