//go:build !linux

package main

// hideFromChild has no counterpart outside Linux.
func hideFromChild() {}
