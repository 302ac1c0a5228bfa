package redirect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// Install writes the rules into this network namespace, in place of any that it
// wrote before. It refuses the machine's own namespace.
func Install(c Config) error {
	if err := c.validate(); err != nil {
		return err
	}
	if err := refuseHost(os.DirFS("/proc/sys/net")); err != nil {
		return err
	}
	for _, f := range c.enabledFamilies() {
		if err := routeLocally(f.synthetic, netip.Addr{}); errors.Is(err, unix.EPERM) {
			return fmt.Errorf("route %s: %w; belay redirect needs root with the NET_ADMIN capability", f.synthetic, err)
		} else if err != nil {
			return fmt.Errorf("route %s: %w", f.synthetic, err)
		}
	}
	if c.With == IPTables {
		return installIPTables(c)
	}
	if err := installNFTables(c.chains()); err != nil {
		return fmt.Errorf("nftables refused the rules: %w; on a kernel without it, set BELAY_REDIRECT_WITH=iptables", err)
	}
	return nil
}

// refuseHost tells the machine's own network namespace by a setting that the
// kernel shows in no other. sysctls is /proc/sys/net.
func refuseHost(sysctls fs.FS) error {
	if _, err := fs.Stat(sysctls, "core"); err != nil {
		return fmt.Errorf("cannot tell a pod's network from the machine's without /proc/sys/net: %w", err)
	}
	if _, err := fs.Stat(sysctls, "core/netdev_max_backlog"); !errors.Is(err, fs.ErrNotExist) {
		return errors.New("this is the machine's own network namespace, where the rules would capture every program; run in a pod without hostNetwork")
	}
	return nil
}

// routeLocally is "ip route replace local TO dev lo [src FROM]". The addresses
// then work whichever families the pod has routes for, and never leave it.
func routeLocally(to netip.Prefix, from netip.Addr) error {
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	route := unix.RtMsg{
		Family: unix.AF_INET, Dst_len: uint8(to.Bits()),
		Table: unix.RT_TABLE_LOCAL, Protocol: unix.RTPROT_STATIC, Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL,
	}
	if to.Addr().Is6() {
		route.Family = unix.AF_INET6
	}
	attributes := netlink.NewAttributeEncoder()
	attributes.Bytes(unix.RTA_DST, to.Addr().AsSlice())
	attributes.Uint32(unix.RTA_OIF, loopbackIndex)
	if from.IsValid() {
		attributes.Bytes(unix.RTA_PREFSRC, from.AsSlice())
	}
	head, headErr := binary.Append(nil, binary.NativeEndian, route)
	tail, tailErr := attributes.Encode()
	if err := errors.Join(headErr, tailErr); err != nil {
		return err
	}
	_, err = conn.Execute(netlink.Message{
		Header: netlink.Header{Type: unix.RTM_NEWROUTE, Flags: netlink.Request | netlink.Acknowledge | netlink.Create | netlink.Replace},
		Data:   append(head, tail...),
	})
	return err
}
