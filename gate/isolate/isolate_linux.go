package isolate

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// instructions are what [Start] tells [Enter].
type instructions struct {
	Plan
	// Channel is the descriptor over which the child hands back its sockets.
	Channel int
}

// Start starts cmd in new user, mount and network namespaces, which takes no
// privileges. The child is at first the command enter, which must call [Enter]
// with the arguments that follow it. After an error, cmd has not been run.
func Start(cmd *exec.Cmd, enter []string, plan Plan) (*Sockets, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	cmd.ExtraFiles = append(inheritedFiles(), os.NewFile(uintptr(pair[1]), "sockets"))
	told, _ := json.Marshal(instructions{plan, 2 + len(cmd.ExtraFiles)}) // numbers and strings always encode
	cmd.Path, cmd.Args = enter[0], slices.Concat(enter, []string{string(told), cmd.Path}, cmd.Args)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	attr := cmd.SysProcAttr
	attr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET
	attr.UidMappings, attr.GidMappings = sameIDs("uid_map", os.Geteuid()), sameIDs("gid_map", os.Getegid())
	attr.GidMappingsEnableSetgroups = attr.GidMappings[0].Size > 1
	attr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP}
	err = cmd.Start()
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("this system allows no user namespace: %w", err)
	}
	sockets, err := receive(pair[0], len(plan.Ports)+1)
	if err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait() // err says why it ended
	}
	return sockets, err
}

// inheritedFiles returns copies of descriptors 3, 4 and so on, as far as this
// process was given them. A command expects those under the same numbers.
func inheritedFiles() (files []*os.File) {
	for descriptor := uintptr(3); ; descriptor++ {
		if flags, err := unix.FcntlInt(descriptor, unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
			return files
		}
		copied, _ := unix.FcntlInt(descriptor, unix.F_DUPFD_CLOEXEC, 0) // with no descriptor left, the start fails too
		files = append(files, os.NewFile(uintptr(copied), "inherited"))
	}
}

// sameIDs maps users or groups to themselves: all of them for a root that may,
// so that it can still change a file's owner, and otherwise only own.
func sameIDs(table string, own int) (ids []syscall.SysProcIDMap) {
	const needed = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	var has [2]unix.CapUserData
	if unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &has[0]) == nil && has[0].Effective&needed == needed {
		text, _ := os.ReadFile("/proc/self/" + table) // without it, the start fails too
		for line := range strings.Lines(string(text)) {
			var first, outside, size int
			if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
				ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
			}
		}
	}
	if ids == nil {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	return ids
}

// receive takes the DNS socket and then the listeners.
func receive(from, count int) (*Sockets, error) {
	rights := make([]byte, unix.CmsgSpace(4*count))
	cause := make([]byte, 1<<10)
	said, n, _, _, err := unix.Recvmsg(from, cause, rights, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(rights[:n]) // none if the child failed
	if len(messages) == 0 {
		return nil, fmt.Errorf("the namespace could not be set up: %s", cause[:said])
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
