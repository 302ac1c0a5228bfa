package redirect

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"
)

const checkWait = 2 * time.Second

// check proves, with two connections, that the rules lead to listener and that
// they leave this process's own traffic alone.
func check(listener *net.TCPListener, f family) error {
	const discardPort = 9
	notCaptured := func(cause error) error {
		return fmt.Errorf(`traffic is not captured: a connection to %s did not reach %s (%w); run "belay redirect" first, with the same BELAY_REDIRECT_ settings`,
			f.probeOfAll(), listener.Addr(), cause)
	}
	deadline := time.Now().Add(checkWait)
	dialer := net.Dialer{Deadline: deadline}
	// This one must not arrive. It goes first, so that it would be seen first.
	if conn, err := dialer.Dial("tcp", netip.AddrPortFrom(f.probeOfAgent(), discardPort).String()); err == nil {
		defer conn.Close()
	}
	conn, err := dialer.Dial("tcp", netip.AddrPortFrom(f.probeOfAll(), discardPort).String())
	if err != nil {
		return notCaptured(err)
	}
	defer conn.Close()

	_ = listener.SetDeadline(deadline)
	for {
		arrived, err := listener.AcceptTCP()
		if err != nil {
			return notCaptured(err)
		}
		to, err := dialled(arrived)
		_ = arrived.Close()
		switch {
		case err != nil:
			return notCaptured(err)
		case to.Addr() == f.probeOfAgent():
			return fmt.Errorf("belay's own traffic is captured: it runs as user %d, which is not the BELAY_REDIRECT_UID of the rules", os.Geteuid())
		case to.Addr() == f.probeOfAll():
			return listener.SetDeadline(time.Time{})
		}
	}
}
