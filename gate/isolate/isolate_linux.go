package isolate

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"github.com/miekg/dns"
	"golang.org/x/sys/unix"
)

// channel is the descriptor over which the child hands back its sockets.
const channel = 3

// Start starts cmd in new user and network namespaces, which takes no
// privileges. The child is at first the command enter, which must call [Enter]
// with the arguments that follow it.
func Start(cmd *exec.Cmd, enter []string, ports []int) (*Sockets, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "sockets")
	list, _ := json.Marshal(ports) // numbers always encode
	cmd.Path, cmd.Args = enter[0], slices.Concat(enter, []string{string(list), cmd.Path}, cmd.Args)
	cmd.ExtraFiles = []*os.File{theirs}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return nil, err
	}
	sockets, err := receive(pair[0], len(ports)+1)
	if err != nil {
		return nil, errors.Join(err, cmd.Wait())
	}
	return sockets, nil
}

// receive takes the DNS socket and then the listeners.
func receive(from, count int) (*Sockets, error) {
	rights := make([]byte, unix.CmsgSpace(4*count))
	_, n, _, _, err := unix.Recvmsg(from, make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(rights[:n]) // none if the child failed
	if len(messages) == 0 {
		return nil, errors.New("the namespace could not be set up")
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	sockets := new(Sockets)
	for i, descriptor := range descriptors {
		file := os.NewFile(uintptr(descriptor), "socket")
		var l net.Listener
		if i == 0 {
			sockets.DNS, err = net.FilePacketConn(file)
		} else if l, err = net.FileListener(file); err == nil {
			sockets.TCP = append(sockets.TCP, l)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			sockets.Close()
			break
		}
	}
	return sockets, err
}

// Enter is the child's half of [Start]. It opens the sockets, hands them back,
// gives up its capabilities and becomes the command.
func Enter(args []string) error {
	var ports []int
	if _, err := unix.GetsockoptInt(channel, unix.SOL_SOCKET, unix.SO_TYPE); err != nil || len(args) < 3 ||
		json.Unmarshal([]byte(args[0]), &ports) != nil {
		return errors.New("only belay gate runs this command")
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("setting up the namespace's network: %w", err)
	}
	if err := handBack(ports); err != nil {
		return err
	}
	runtime.LockOSThread() // capabilities belong to a thread
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	return syscall.Exec(args[1], args[2:], os.Environ())
}

func handBack(ports []int) error {
	defer unix.Close(channel)
	names, err := net.ListenUDP("udp4", &net.UDPAddr{Port: 53})
	if err != nil {
		return err
	}
	sockets := []interface{ File() (*os.File, error) }{names}
	for _, port := range ports {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{Port: port})
		if err != nil {
			return err
		}
		sockets = append(sockets, l)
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
	return unix.Sendmsg(channel, []byte{0}, unix.UnixRights(descriptors...), nil, 0)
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
	var servers []string
	if config, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil {
		servers = config.Servers
	}
	for i, server := range servers {
		address, _ := netip.ParseAddr(server)
		if !address.Is4() || address.IsLoopback() {
			continue
		}
		alias, _ := unix.NewIfreq(fmt.Sprint("lo:", i))
		if err := errors.Join(alias.SetInet4Addr(address.AsSlice()), unix.IoctlIfreq(control, unix.SIOCSIFADDR, alias)); err != nil {
			return err
		}
	}
	return nil
}
