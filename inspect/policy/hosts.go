package policy

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"belay/inspect/decision"
	"belay/inspect/recipient"
)

// Hosts is a list of host, host:port, *.domain, *.domain:port, CIDR ranges or
// "*". An entry without a port stands for every port, and *.domain does not
// stand for the domain itself.
type Hosts []hostPattern

type hostPattern struct {
	// name is a whole host, or with below the ".domain" that a host ends in.
	name    string
	below   bool
	network netip.Prefix
	port    string
}

// UnmarshalText reads entries that commas, semicolons or white space separate.
func (h *Hosts) UnmarshalText(text []byte) error {
	*h = nil
	for _, entry := range strings.FieldsFunc(string(text), func(r rune) bool { return isSeparator(r) || unicode.IsSpace(r) }) {
		if err := h.add(entry); err != nil {
			return err
		}
	}
	return nil
}

func isSeparator(r rune) bool { return strings.ContainsRune(",;\r\n\ufeff", r) }

func (h *Hosts) add(entry string) error {
	if network, err := netip.ParsePrefix(entry); err == nil {
		*h = append(*h, hostPattern{network: network})
		return nil
	}
	host := entry
	if _, rest, ok := strings.Cut(entry, "://"); ok {
		host = rest
	}
	if host = strings.TrimSuffix(host, "/"); strings.ContainsAny(host, "/?#@") {
		return fmt.Errorf("%q is more than a host: give the host alone, and put a path in a policy rule", entry)
	}
	host, port := splitHost(host)
	if n, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || n == 0) {
		return fmt.Errorf("%q has a bad port: it must be from 1 to 65535", entry)
	}
	pattern := hostPattern{port: port, below: host == "*"}
	if address, err := netip.ParseAddr(host); err == nil {
		pattern.network = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
	} else if !pattern.below {
		host, pattern.below = strings.CutPrefix(host, "*.")
		kind, name := recipient.Canonical("https://" + host)
		if kind != decision.URL || strings.HasPrefix(name, ".") {
			return fmt.Errorf("%q is not a host: write host, host:port or *.domain", entry)
		}
		if pattern.name = name; pattern.below {
			pattern.name = "." + name
		}
	}
	*h = append(*h, pattern)
	return nil
}

// Match reports whether the list has a host. Without a port, the host is taken
// to be on 443 or 80.
func (h Hosts) Match(hostport string) bool {
	if len(h) == 0 {
		return false
	}
	host, port := splitHost(hostport)
	return slices.ContainsFunc(h, func(p hostPattern) bool { return p.match(host, port) })
}

// MatchExactly is Match for the entries that name one host.
func (h Hosts) MatchExactly(hostport string) bool {
	host, port := splitHost(hostport)
	return slices.ContainsFunc(h, func(p hostPattern) bool {
		return !p.below && (!p.network.IsValid() || p.network.IsSingleIP()) && p.match(host, port)
	})
}

// names is Match without the entry that stands for every host.
func (h Hosts) names(hostport string) bool {
	host, port := splitHost(hostport)
	return slices.ContainsFunc(h, func(p hostPattern) bool { return (p.name != "" || !p.below) && p.match(host, port) })
}

func (p hostPattern) match(host, port string) bool {
	switch {
	case p.port != "" && p.port != port && (port != "" || p.port != "443" && p.port != "80"):
		return false
	case p.network.IsValid():
		address, err := netip.ParseAddr(host)
		return err == nil && p.network.Contains(address.Unmap())
	case p.below:
		return strings.HasSuffix(host, p.name)
	}
	return host == p.name
}

func splitHost(hostport string) (host, port string) {
	host = hostport
	if strings.Contains(hostport, ":") {
		if name, number, err := net.SplitHostPort(hostport); err == nil {
			host, port = name, number
		}
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[]"), ".")), port
}
