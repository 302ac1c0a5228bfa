package proxy

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"belay/inspect/decision"
	"belay/proxy/redirect"
)

func (s *Server) guard() redirect.Guard {
	return redirect.Guard{Serve: s.capture, Forwards: s.forwardsQuery, Observing: s.inspector.Observing()}
}

// capture takes a redirected connection as if it had asked to CONNECT.
func (s *Server) capture(conn net.Conn, to redirect.Destination) {
	port := strconv.Itoa(int(to.Port()))
	address := authority{to.Addr().String(), port}
	target, err := parseAuthority(to.Name, port)
	if err != nil {
		target = address
	}
	passed, ok := s.passedAs(target, to.Longer)
	if !ok && !s.Capture.Owns(to.AddrPort) {
		passed, ok = s.passedAs(address, nil)
	}
	for _, alias := range to.Aliases {
		named := authority{alias, port}
		if !ok {
			passed, ok = s.passedAs(named, nil)
		}
		if s.isNamed(named.String()) && !s.isNamed(target.String()) {
			target = named
		}
	}
	if !ok {
		s.serveTunnel(&tunnel{peeked: peek(conn), target: target, captured: true})
		return
	}
	defer conn.Close()
	_ = s.pass(s.life, passed, func() (net.Conn, error) { return conn, nil }) // a failure is recorded
}

// lookedUp returns target under its name, if it is an address that stands for
// one. Clients that check an address first then give it to their proxy.
func (s *Server) lookedUp(target authority) authority {
	if ip, err := netip.ParseAddr(target.host); err == nil && s.Capture != nil && s.Capture.Owns(netip.AddrPortFrom(ip, 0)) {
		if named, err := parseAuthority(s.Capture.Name(ip), target.port); err == nil {
			return named
		}
	}
	return target
}

// MachinePorts returns the ports on loopback that the settings name, with 0 for all.
func (s *Server) MachinePorts() []uint16 {
	return slices.Concat(s.cfg.LLMHosts.LoopbackPorts(), s.cfg.PassHosts.LoopbackPorts(), s.inspector.Policy().LoopbackPorts())
}

// passedAs returns the name under which BELAY_PASS_HOSTS has target.
func (s *Server) passedAs(target authority, longer []string) (authority, bool) {
	if s.cfg.PassHosts.Match(target.String()) {
		return target, true
	}
	for _, name := range longer {
		if full := (authority{name, target.port}); s.cfg.PassHosts.Match(full.String()) {
			// Under *.svc.cluster.local every name has a longer form that fits, and few of those exist.
			if _, err := s.upstream.Resolve(s.life, name+"."); err == nil {
				return full, true
			}
		}
	}
	return authority{}, false
}

// serveCaptured is serveHTTP, after making a captured request in plain HTTP
// into the one that a proxy would be sent. Its Host is then checked and dialled,
// whichever address the agent chose.
func (s *Server) serveCaptured(w http.ResponseWriter, r *http.Request) {
	if t, _ := r.Context().Value(tunnelKey{}).(*tunnel); t != nil && t.captured && !t.secure {
		r = r.WithContext(context.WithValue(r.Context(), tunnelKey{}, (*tunnel)(nil)))
		if r.Method != http.MethodConnect && !r.URL.IsAbs() {
			target := t.target
			if named, err := parseAuthority(r.Host, target.port); err == nil {
				target.host = named.host
			} else if r.Host != "" {
				http.Error(w, "belay: Host: "+err.Error(), http.StatusBadRequest)
				return
			}
			r.URL.Scheme, r.URL.Host = "http", target.String()
		}
	}
	s.serveHTTP(w, r)
}

// forwardsQuery lets SRV, TXT, MX and the like be asked of hosts that the operator names.
func (s *Server) forwardsQuery(query, name string) bool {
	for _, host := range []string{withoutService(query), withoutService(name)} {
		if s.cfg.PassHosts.Match(host) || s.isNamed(host) {
			return true
		}
	}
	// A resolver tries each search domain first, and gRPC asks after every host that it dials.
	if query == name && !strings.HasPrefix(name, "_grpc") {
		s.recordConnection(name, "a DNS query for more than an address",
			decision.Decision{Outcome: decision.Block, Rule: "dns-query", Hint: "BELAY_ALLOW_HOSTS=" + withoutService(name)})
	}
	return s.inspector.Observing()
}

// withoutService turns _mongodb._tcp.db.example into db.example.
func withoutService(name string) string {
	for strings.HasPrefix(name, "_") {
		_, name, _ = strings.Cut(name, ".")
	}
	return name
}
