package redirect

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// mostPorts fit in one netlink message. With more, every port leads to the listener.
const mostPorts = 2000

// Enclose leads all TCP in this network namespace to listener, except what is
// for the namespace's own loopback. The namespace must have no other interface.
//
// A connection to one of machinePorts on loopback goes to listener too, unless
// something in the namespace listens there. Port 0 stands for every port.
func Enclose(listener *net.TCPListener, machinePorts []uint16) error {
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_IP, unix.IP_TRANSPARENT, 1) })
	everywhere := netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	if err := errors.Join(controlErr, err, routeLocally(everywhere, loopback4)); err != nil {
		return fmt.Errorf("route the namespace's traffic: %w", err)
	}
	toListener := rule{protocol: unix.IPPROTO_TCP, action: divert, toPort: uint16(listener.Addr().(*net.TCPAddr).Port)}
	var rules []rule
	for _, own := range []netip.Prefix{netip.PrefixFrom(loopback4, 8).Masked(), only(netip.IPv6Loopback())} {
		toMachine := toListener
		if toMachine.to = own; !slices.Contains(machinePorts, 0) && len(machinePorts) <= mostPorts {
			toMachine.ports = append([]uint16{0}, machinePorts...) // an empty list would fit every port
		}
		rules = append(rules, rule{to: own, ownSocket: true}, toMachine, rule{to: own})
	}
	rules = append(rules, rule{protocol: unix.IPPROTO_TCP, port: dnsPort}, toListener)
	if err := installNFTables([]chain{{"mangle", rules}}); err != nil {
		return fmt.Errorf("nftables refused the rules, which need its socket and tproxy modules: %w", err)
	}
	return nil
}
