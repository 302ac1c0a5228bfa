package redirect

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"
)

// dialled returns the address that the other end of conn connected to.
func dialled(conn *net.TCPConn) (to netip.AddrPort, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return to, err
	}
	// Package unix reads no socket address as an option. These two structs begin with room for one.
	read := func(fd uintptr) {
		if conn.LocalAddr().(*net.TCPAddr).IP.To4() != nil {
			var v4 *unix.IPv6Mreq
			if v4, err = unix.GetsockoptIPv6Mreq(int(fd), unix.SOL_IP, unix.SO_ORIGINAL_DST); err == nil {
				to = netip.AddrPortFrom(netip.AddrFrom4([4]byte(v4.Multiaddr[4:])), binary.BigEndian.Uint16(v4.Multiaddr[2:]))
			}
			return
		}
		var v6 *unix.IPv6MTUInfo
		if v6, err = unix.GetsockoptIPv6MTUInfo(int(fd), unix.SOL_IPV6, unix.SO_ORIGINAL_DST); err == nil {
			to = netip.AddrPortFrom(netip.AddrFrom16(v6.Addr.Addr), binary.BigEndian.Uint16(binary.NativeEndian.AppendUint16(nil, v6.Addr.Port)))
		}
	}
	controlErr := raw.Control(read)
	return to, errors.Join(controlErr, err)
}
