// Package redirect puts belay between an agent and the network, with no proxy
// variables and no way around. [Install] writes the rules into a pod's network
// namespace, and [Listen] receives what they redirect.
package redirect

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// Config holds the settings that the rules and the listener must agree on.
//
// The default ranges look public, since frameworks refuse to fetch from a
// private or reserved address. No public service is in either.
type Config struct {
	On          bool         `env:"REDIRECT" help:"Serve what the rules of \"belay redirect\" capture, and refuse to start without them."`
	UID         uint32       `env:"REDIRECT_UID" envDefault:"7480" help:"The user that belay runs as. Every other user's traffic is captured."`
	Port        uint16       `env:"REDIRECT_PORT" envDefault:"7481" help:"The loopback port that captured TCP goes to."`
	DNSPort     uint16       `env:"REDIRECT_DNS_PORT" envDefault:"7483" help:"The loopback port that captured DNS goes to."`
	Range       netip.Prefix `env:"REDIRECT_RANGE" envDefault:"28.254.0.0/15" help:"The IPv4 addresses that stand for names inside the pod."`
	Range6      netip.Prefix `env:"REDIRECT_RANGE6" envDefault:"3ffe:6265:6c61::/96" help:"The IPv6 addresses that stand for names inside the pod."`
	MeshUIDs    List[uint32] `env:"REDIRECT_MESH_UIDS" help:"The users of a service mesh's proxy, whose traffic is not captured."`
	ClosedPorts List[uint16] `env:"REDIRECT_CLOSED_PORTS" help:"The pod's own ports that the agent must not reach, beside belay's admin port."`
	Bypass      Bypasses     `env:"REDIRECT_BYPASS" help:"Addresses that TCP and UDP reach without belay or a record: 10.0.0.0/8, or 10.0.0.0/8:8125 for one port."`
	With        Firewall     `env:"REDIRECT_WITH" envDefault:"nftables" help:"nftables, or iptables for a kernel without it, which takes an image with iptables-legacy."`
}

// rangeBits gives a range several times as many addresses as the table has names.
const rangeBits = 16

func (c Config) validate() error {
	switch {
	case c.UID == 0:
		return errors.New("BELAY_REDIRECT_UID is 0, which would leave every root process uncaptured; give belay a user of its own")
	case c.Port == 0 || c.DNSPort == 0 || c.Port == c.DNSPort:
		return fmt.Errorf("BELAY_REDIRECT_PORT is %d and BELAY_REDIRECT_DNS_PORT is %d; they must be two ports", c.Port, c.DNSPort)
	case !c.Range.Addr().Is4() || c.Range.Bits() > 32-rangeBits:
		return fmt.Errorf("BELAY_REDIRECT_RANGE is %s; it must be an IPv4 range of /%d or wider", c.Range, 32-rangeBits)
	case !c.Range6.Addr().Is6() || c.Range6.Bits() > 128-rangeBits:
		return fmt.Errorf("BELAY_REDIRECT_RANGE6 is %s; it must be an IPv6 range of /%d or wider", c.Range6, 128-rangeBits)
	}
	for _, f := range c.families() {
		if f.synthetic.Contains(f.loopback) {
			return fmt.Errorf("the range %s holds the loopback address, so it cannot stand for names", f.synthetic)
		}
	}
	return nil
}

// A List is numbers that commas, semicolons or white space separate.
type List[T uint16 | uint32] []T

// UnmarshalText refuses 0, which as a user is root and as a port is every port.
func (l *List[T]) UnmarshalText(text []byte) error {
	*l = nil
	for _, entry := range entries(text) {
		n, err := strconv.ParseUint(entry, 10, 32)
		if err != nil || n == 0 || n > uint64(^T(0)) {
			return fmt.Errorf("%q is not a number from 1 to %d", entry, ^T(0))
		}
		*l = append(*l, T(n))
	}
	return nil
}

func entries(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune(",;\ufeff", r) || unicode.IsSpace(r) })
}

// Bypasses are ranges of addresses, each on one port or on all.
type Bypasses []bypass

type bypass struct {
	to   netip.Prefix
	port uint16
}

// UnmarshalText reads entries of ADDRESS, CIDR or either with :PORT. An IPv6
// address with a port takes brackets.
func (b *Bypasses) UnmarshalText(text []byte) error {
	*b = nil
	for _, entry := range entries(text) {
		one := parseBypass(entry)
		if !one.to.IsValid() || one.to.Addr().Is4In6() {
			return fmt.Errorf("%q is not an address or a range, such as 10.0.0.0/8 or 10.0.0.0/8:8125; names go in BELAY_PASS_HOSTS", entry)
		}
		*b = append(*b, one)
	}
	return nil
}

// parseBypass returns the zero value for a bad entry.
func parseBypass(entry string) bypass {
	if one, err := netip.ParseAddrPort(entry); err == nil && one.Port() != 0 {
		return bypass{only(one.Addr()), one.Port()}
	}
	if one, err := netip.ParseAddr(entry); err == nil {
		return bypass{to: only(one)}
	}
	address, rest, _ := strings.Cut(entry, "/")
	bits, port, hasPort := strings.Cut(rest, ":")
	to, err := netip.ParsePrefix(address + "/" + bits)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || hasPort && (portErr != nil || number == 0) {
		return bypass{}
	}
	return bypass{to.Masked(), uint16(number)}
}

func only(ip netip.Addr) netip.Prefix { return netip.PrefixFrom(ip, ip.BitLen()) }

// A Firewall is a kernel interface that can hold the rules.
type Firewall string

// The firewalls.
const (
	NFTables Firewall = "nftables"
	IPTables Firewall = "iptables"
)

// UnmarshalText accepts a firewall in any letter case.
func (f *Firewall) UnmarshalText(text []byte) error {
	if *f = Firewall(strings.ToLower(string(text))); *f != NFTables && *f != IPTables {
		return fmt.Errorf("%q is not a firewall; use nftables or iptables", text)
	}
	return nil
}
