package redirect

import (
	"net"
	"net/netip"
)

var loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// A family is IPv4 or IPv6, as a pod uses it.
type family struct {
	loopback netip.Addr
	// synthetic holds the addresses that stand for names. Its first two are for the start-up check.
	synthetic netip.Prefix
}

// probeOfAll is the one address that is captured for belay's own user too.
func (f family) probeOfAll() netip.Addr { return f.synthetic.Addr() }

// probeOfAgent is an address that is captured only for the agent, and stands for no name.
func (f family) probeOfAgent() netip.Addr { return f.probeOfAll().Next() }

func (c Config) families() []family {
	return []family{{loopback4, c.Range.Masked()}, {netip.IPv6Loopback(), c.Range6.Masked()}}
}

// enabledFamilies leaves out IPv6 where it is switched off.
func (c Config) enabledFamilies() []family {
	listener, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		return c.families()[:1]
	}
	_ = listener.Close()
	return c.families()
}
