package store

import (
	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// releasePages takes the file's pages out of the resident set. They stay in the system's cache.
func (f *file) releasePages() {
	// The mapping cannot move during a transaction.
	_ = f.View(func(tx *bbolt.Tx) error {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, f.db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED) // only advice
		return nil
	})
}
