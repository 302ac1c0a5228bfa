package store

import (
	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// releasePages takes the file's pages out of the resident set. They stay in the system's cache.
// The mapping cannot move during a transaction that only reads.
func releasePages(tx *bbolt.Tx) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED) // only advice
}
