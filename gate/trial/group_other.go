//go:build !unix

package trial

import "os/exec"

// This system has no process groups, so only the command itself is ended.
func leadGroup(*exec.Cmd) {}
func endGroup(*exec.Cmd)  {}
