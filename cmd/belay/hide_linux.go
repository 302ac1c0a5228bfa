package main

import "golang.org/x/sys/unix"

// hideFromChild keeps other processes of the same user from reading belay's
// environment and memory, which hold the admin token and the CA's key.
func hideFromChild() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
