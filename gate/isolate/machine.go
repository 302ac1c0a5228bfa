package isolate

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// ListeningPorts returns the TCP ports that this machine listens on.
func ListeningPorts() (ports []uint16) {
	const listening = "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table) // a family that is off has none
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listening {
				_, hex, _ := strings.Cut(fields[1], ":")
				if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
					ports = append(ports, uint16(port))
				}
			}
		}
	}
	return ports
}

// DaemonSockets returns where name caches and container engines take requests.
// They would look up a name or open a connection from outside the namespace.
func DaemonSockets() []string {
	user := fmt.Sprint("/run/user/", os.Getuid())
	return []string{
		"/run/systemd/resolve/io.systemd.Resolve", "/var/run/nscd/socket",
		"/var/run/docker.sock", user + "/docker.sock", os.Getenv("HOME") + "/.docker/desktop/docker.sock",
		"/run/podman/podman.sock", user + "/podman/podman.sock", "/run/containerd/containerd.sock",
	}
}
