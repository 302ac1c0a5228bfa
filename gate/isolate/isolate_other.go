//go:build !linux

package isolate

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("network namespaces need Linux")

// Start fails on this system.
func Start(*exec.Cmd, []string, Plan) (*Sockets, error) { return nil, errNotLinux }

// Enter fails on this system.
func Enter([]string) error { return errNotLinux }
