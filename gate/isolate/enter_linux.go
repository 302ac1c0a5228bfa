package isolate

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/miekg/dns"
	"golang.org/x/sys/unix"

	"belay/proxy/redirect"
)

// Enter is the child's half of [Start]. It sets the namespaces up, gives up the
// capabilities that could undo that, hands the sockets back and becomes the command.
func Enter(args []string) error {
	var told instructions
	// Only Start's child finds loopback down. Anywhere else this would change a network that is in use.
	if addrs, err := net.InterfaceAddrs(); err != nil || len(addrs) > 0 || len(args) < 3 || json.Unmarshal([]byte(args[0]), &told) != nil {
		return errors.New("only belay itself runs this command")
	}
	runtime.LockOSThread() // capabilities belong to a thread
	if err := told.follow(); err != nil {
		_, _ = unix.Write(told.Channel, []byte(err.Error())) // Start reports it
		os.Exit(1)
	}
	_ = unix.Close(told.Channel)
	return &os.PathError{Op: "exec", Path: args[1], Err: syscall.Exec(args[1], args[2:], os.Environ())}
}

func (told instructions) follow() error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("raise loopback: %w", err)
	}
	for _, path := range told.Hidden {
		path, _ = filepath.EvalSymlinks(path) // /dev/stdin, say, leads to a mount outside the namespace
		if err := hide(path); err != nil {
			return fmt.Errorf("hide %s: %w", path, err)
		}
	}
	sockets, err := told.listen()
	if err != nil {
		return err
	}
	var descriptors []int
	for _, socket := range sockets {
		file, err := socket.File()
		if err != nil {
			return err
		}
		defer file.Close()
		descriptors = append(descriptors, int(file.Fd()))
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("give up capabilities: %w", err)
	}
	return unix.Sendmsg(told.Channel, []byte{0}, unix.UnixRights(descriptors...), nil, 0)
}

func hide(path string) error {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "")
	case err == nil && info.Mode().Type()&^os.ModeSocket == 0:
		return unix.Mount(os.DevNull, path, "", unix.MS_BIND, "")
	}
	return nil
}

type socket interface{ File() (*os.File, error) }

func (p Plan) listen() ([]socket, error) {
	names, err := net.ListenUDP("udp4", &net.UDPAddr{Port: 53})
	if err != nil {
		return nil, err
	}
	sockets := []socket{names}
	var last *net.TCPListener
	for _, port := range p.Ports {
		if last, err = net.ListenTCP("tcp", &net.TCPAddr{Port: port}); err != nil {
			return nil, err
		}
		sockets = append(sockets, last)
	}
	if p.Capture {
		err = redirect.Enclose(last, p.MachinePorts)
	}
	return sockets, err
}

// dropCapabilities leaves a user none. Root keeps those over files and users,
// and gets back at exec whatever is in its bounding or inheritable set.
func dropCapabilities() error {
	return errors.Join(
		unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0),
		unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_NET_ADMIN, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0]))
}

// raiseLoopback brings up the namespace's one interface, and gives it the name
// servers' addresses too, so that look-ups arrive without a changed resolv.conf.
func raiseLoopback() error {
	control, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(control)
	up, _ := unix.NewIfreq("lo") // fails only for a long name
	up.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(control, unix.SIOCSIFFLAGS, up); err != nil {
		return err
	}
	// With no address but 127.0.0.1, glibc tells some clients that no name has one.
	servers := []string{"127.0.0.2"}
	if config, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil {
		servers = append(servers, config.Servers...)
	}
	for i, server := range servers {
		address, _ := netip.ParseAddr(server)
		if !address.Is4() || address.IsLoopback() && i > 0 {
			continue
		}
		alias, _ := unix.NewIfreq(fmt.Sprint("lo:", i))
		if err := errors.Join(alias.SetInet4Addr(address.AsSlice()), unix.IoctlIfreq(control, unix.SIOCSIFADDR, alias)); err != nil {
			return err
		}
	}
	return nil
}
