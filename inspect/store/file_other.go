//go:build !linux

package store

func (*file) releasePages() {}
