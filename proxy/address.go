package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// An authority is a host, in lower-case ASCII or as a canonical IP address, and a port.
type authority struct{ host, port string }

// parseAuthority reads host or host:port.
func parseAuthority(text, defaultPort string) (authority, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.Trim(text, "[]")
	}
	if port == "" {
		port = defaultPort
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return authority{}, fmt.Errorf("%.100q has no valid port", text)
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	} else if host, err = hostNames.ToASCII(strings.TrimSuffix(host, ".")); err != nil || strings.ContainsAny(host, " /\\@:%#?") {
		return authority{}, fmt.Errorf("%.100q is not a host name", text)
	}
	return authority{host, strconv.FormatUint(number, 10)}, nil
}

// Service names may hold underscores, which idna.Lookup refuses.
var hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.VerifyDNSLength(true))

func (a authority) String() string { return net.JoinHostPort(a.host, a.port) }

// in returns the authority as a URL of that scheme writes it.
func (a authority) in(scheme string) string {
	return strings.TrimSuffix(a.String(), ":"+portOf(scheme))
}

func portOf(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

// Ranges that are not the public internet, beyond those that netip knows.
var internalRanges = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"), // carrier NAT: pod networks and one cloud's metadata service
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPrivate(ip netip.Addr) bool {
	if ip = ip.Unmap().WithZone(""); nat64.Contains(ip) {
		ip, _ = netip.AddrFromSlice(ip.AsSlice()[12:])
	}
	return !ip.IsGlobalUnicast() || ip.IsPrivate() ||
		slices.ContainsFunc(internalRanges, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// isPrivateHost reports whether host shows, unresolved, that it is not public.
func isPrivateHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return isPrivate(ip)
	}
	// No domain ends in a number, but many resolvers read 2130706433 or 0x7f.1 as an address.
	last := host[strings.LastIndexByte(host, '.')+1:]
	return last == "localhost" || last != "" && '0' <= last[0] && last[0] <= '9'
}

// isLocal reports whether ip is one of this machine's.
func isLocal(ip netip.Addr) bool {
	addrs, _ := net.InterfaceAddrs()
	return ip.IsLoopback() || slices.ContainsFunc(addrs, func(a net.Addr) bool {
		prefix, err := netip.ParsePrefix(a.String())
		return err == nil && prefix.Addr() == ip
	})
}
