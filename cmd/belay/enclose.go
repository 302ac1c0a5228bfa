package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"

	"belay/gate/isolate"
	"belay/proxy"
	"belay/proxy/ca"
	"belay/proxy/redirect"
)

// start starts the command: in a namespace whose only way out is server, or
// else on the machine's network.
func (c runCommand) start(environ []string, s settings, server *proxy.Server, l listeners) (*exec.Cmd, error) {
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return nil, err
	}
	command := func(more ...string) *exec.Cmd {
		child := exec.Command(c.Command[0], c.Command[1:]...)
		child.Stdin, child.Stdout, child.Stderr, child.Env = os.Stdin, os.Stdout, os.Stderr, slices.Concat(environ, more)
		return child
	}
	if !c.Open {
		// The namespace tells the command's own servers from the machine's, and a proxy could not.
		const loopback = "localhost,127.0.0.1,::1,0.0.0.0"
		child := command("NO_PROXY="+loopback, "no_proxy="+loopback)
		err := enclose(child, s, server, l)
		if err == nil {
			hideFromChild() // only now: without root, a hidden process cannot set up its child's namespace
			return child, nil
		}
		if ended := child.ProcessState; ended != nil && !ended.Exited() && ended.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
			return child, nil // interrupted, which is no reason to run it unguarded
		}
		fmt.Fprintf(os.Stderr, "belay: no network namespace, so the command could go around belay, as with --open: %v\n", err)
	}
	for _, path := range server.Secrets().Files() {
		fmt.Fprintf(os.Stderr, "belay: without a namespace, the command can read the secret in %s\n", path)
	}
	hideFromChild()
	child := command()
	return child, child.Start()
}

// enclose starts child in a namespace, and gives server the sockets inside.
func enclose(child *exec.Cmd, s settings, server *proxy.Server, l listeners) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A port that no setting names leads to belay as well, which refuses it with a hint.
	machinePorts := slices.DeleteFunc(slices.Concat(server.MachinePorts(), isolate.ListeningPorts()), func(port uint16) bool {
		return l.admin != nil && int(port) == portOf(l.admin)
	})
	slices.Sort(machinePorts)
	const dnsPort, anyPort = 53, 0
	sockets, err := isolate.Start(child, []string{self, "gate", "enter"}, isolate.Plan{
		Ports: []int{portOf(l.proxy), dnsPort, anyPort}, Capture: true, MachinePorts: slices.Compact(machinePorts),
		Hidden: slices.Concat(keyFiles(s), secretPaths(server.Secrets().Files()), isolate.DaemonSockets()),
	})
	if err == nil {
		server.Inside, server.Capture = sockets.TCP[0], redirect.Adopt(s.Pod.Redirect, sockets.TCP[2], sockets.TCP[1], sockets.DNS)
	}
	return err
}

func portOf(l net.Listener) int { return l.Addr().(*net.TCPAddr).Port }

// keyFiles returns the files of secret settings, and what belay serve keeps in the same folder.
func keyFiles(s settings) []string {
	files := []string{filepath.Join(s.StateDir, ca.KeyFile), filepath.Join(s.StateDir, "state.db")}
	for v := range variables(reflect.TypeFor[settings]()) {
		if path := os.Getenv(v.name + "_FILE"); v.secret() && path != "" {
			files = append(files, path)
		}
	}
	return files
}
