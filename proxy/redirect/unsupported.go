//go:build !linux

package redirect

import (
	"errors"
	"net"
	"net/netip"
)

var errNotLinux = errors.New("redirect mode needs Linux")

// Install fails on this system.
func Install(Config) error { return errNotLinux }

func dialled(*net.TCPConn) (netip.AddrPort, error) { return netip.AddrPort{}, errNotLinux }
