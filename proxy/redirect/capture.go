package redirect

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"
)

// A Capture receives the agent's connections, and answers its DNS queries.
type Capture struct {
	names    *names
	conns    []*net.TCPListener
	resolver []*dns.Server
	sockets  []io.Closer
	addrs    []netip.AddrPort
	// enclosed means that the rules are those of [Enclose].
	enclosed bool
}

// A Destination is where the agent meant a connection to go.
type Destination struct {
	netip.AddrPort
	// Name is what the agent looked up to get the address, if it did.
	Name string
	// Longer are the names that the pod's search domains make of Name.
	Longer []string
	// Aliases are the address's names in /etc/hosts.
	Aliases []string
}

// A Guard decides on what is captured.
type Guard struct {
	// Serve takes over a connection, on a goroutine of its own.
	Serve func(net.Conn, Destination)
	// Forwards reports whether a query for records other than addresses may go
	// upstream. name is the query's, less any search domain.
	Forwards func(query, name string) bool
	// Observing sends address queries upstream too.
	Observing bool
}

// Listen opens the ports that the rules redirect to, and checks that they do.
func Listen(cfg Config) (*Capture, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	families := cfg.enabledFamilies()
	resolv, err := dns.ClientConfigFromFile("/etc/resolv.conf")
	if err != nil {
		return nil, fmt.Errorf("find the pod's name servers: %w", err)
	}
	c := &Capture{names: newNames(families, resolv)}
	for _, f := range families {
		if err := c.listen(f, cfg); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// Adopt serves the sockets of a namespace that [Enclose] has set up: its
// listener, and port 53 over TCP and UDP. Names get IPv4 addresses there.
func Adopt(cfg Config, conns, streams net.Listener, packets net.PacketConn) *Capture {
	resolv, err := dns.ClientConfigFromFile("/etc/resolv.conf")
	if err != nil {
		resolv = new(dns.ClientConfig) // clients then ask loopback
	}
	return &Capture{
		names: newNames(cfg.families()[:1], resolv), enclosed: true, conns: []*net.TCPListener{conns.(*net.TCPListener)},
		resolver: []*dns.Server{{Listener: streams}, {PacketConn: packets}}, sockets: []io.Closer{conns, streams, packets},
	}
}

// Name returns the name that the agent looked up to get ip, or "".
func (c *Capture) Name(ip netip.Addr) string { return c.names.name(ip) }

func (c *Capture) listen(f family, cfg Config) error {
	at, dnsAt := netip.AddrPortFrom(f.loopback, cfg.Port), netip.AddrPortFrom(f.loopback, cfg.DNSPort)
	c.addrs = append(c.addrs, at, dnsAt)
	conns, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if err != nil {
		return fmt.Errorf("BELAY_REDIRECT_PORT: %w", err)
	}
	c.conns, c.sockets = append(c.conns, conns), append(c.sockets, conns)
	streams, err := net.Listen("tcp", dnsAt.String())
	if err != nil {
		return fmt.Errorf("BELAY_REDIRECT_DNS_PORT: %w", err)
	}
	c.sockets = append(c.sockets, streams)
	packets, err := net.ListenPacket("udp", dnsAt.String())
	if err != nil {
		return fmt.Errorf("BELAY_REDIRECT_DNS_PORT: %w", err)
	}
	c.sockets = append(c.sockets, packets)
	c.resolver = append(c.resolver, &dns.Server{Listener: streams}, &dns.Server{PacketConn: packets})
	return check(conns, f)
}

// Owns reports whether to is one of its ports, or an address that only stands for a name.
func (c *Capture) Owns(to netip.AddrPort) bool {
	return slices.ContainsFunc(c.addrs, func(own netip.AddrPort) bool {
		return own == to || own.Port() == to.Port() && to.Addr().IsUnspecified()
	}) || slices.ContainsFunc(c.names.families, func(f family) bool { return f.synthetic.Contains(to.Addr()) })
}

// Serve hands what arrives to guard until [Capture.Close], and then returns nil.
func (c *Capture) Serve(guard Guard) error {
	var group errgroup.Group
	for _, listener := range c.conns {
		group.Go(func() error {
			c.accept(listener, guard)
			return nil
		})
	}
	for _, server := range c.resolver {
		server.Handler = c.names.handler(guard)
		group.Go(func() error {
			defer c.Close()
			if err := server.ActivateAndServe(); !errors.Is(err, net.ErrClosed) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

func (c *Capture) accept(listener *net.TCPListener, guard Guard) {
	for {
		conn, err := listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, until some connection ends
			continue
		}
		if to, ok := c.wasFor(conn); ok {
			go guard.Serve(conn, c.names.destination(to))
		} else {
			_ = conn.Close()
		}
	}
}

// wasFor returns the address that the agent dialled.
func (c *Capture) wasFor(conn *net.TCPConn) (to netip.AddrPort, ok bool) {
	if c.enclosed {
		to = conn.LocalAddr().(*net.TCPAddr).AddrPort()
		return netip.AddrPortFrom(to.Addr().Unmap(), to.Port()), true
	}
	// A pod's loopback is never captured, so that is a direct connection, which would lead back here.
	to, err := dialled(conn)
	return to, err == nil && !to.Addr().IsLoopback()
}

// Close stops listening. The rules stay, so the agent then reaches nothing.
func (c *Capture) Close() {
	for _, socket := range c.sockets {
		_ = socket.Close()
	}
}
