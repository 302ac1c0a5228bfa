// Package isolate runs a command in a network namespace of its own, where the
// only things to talk to are sockets that the caller serves. Start at [Start].
package isolate

import "net"

// A Plan says what a namespace holds.
type Plan struct {
	// Ports are the TCP ports to listen on.
	Ports []int
	// Capture leads TCP for any address outside the namespace to the listener
	// of the last port, and with it TCP for MachinePorts on loopback.
	Capture      bool
	MachinePorts []uint16
	// Hidden are files, folders and sockets that the command finds empty.
	Hidden []string
}

// Sockets listen inside a namespace, on all of its addresses.
type Sockets struct {
	// TCP is in the order of the ports that were asked for.
	TCP []net.Listener
	// DNS is UDP port 53, also at the address of this machine's name server.
	DNS net.PacketConn
}

// Close closes all the sockets.
func (s *Sockets) Close() {
	for _, l := range s.TCP {
		l.Close()
	}
	if s.DNS != nil {
		s.DNS.Close()
	}
}
