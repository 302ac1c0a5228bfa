// Package digest names texts by their SHA-256. Start at [Of].
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"unsafe"
)

// A Sum is a SHA-256.
type Sum [sha256.Size]byte

// Of returns the digest of some texts. Where one ends and the next starts counts.
func Of(texts ...string) Sum { return Sum{}.With(texts...) }

// With returns the digest of d followed by the texts.
func (d Sum) With(texts ...string) (next Sum) {
	h := sha256.New()
	h.Write(d[:])
	var size [8]byte
	for _, text := range texts {
		binary.LittleEndian.PutUint64(size[:], uint64(len(text)))
		h.Write(size[:])
		// A conversion would copy the whole conversation on every turn.
		h.Write(unsafe.Slice(unsafe.StringData(text), len(text)))
	}
	h.Sum(next[:0])
	return next
}

// Short returns the first 64 bits.
func (d Sum) Short() uint64 { return binary.BigEndian.Uint64(d[:]) }

func (d Sum) String() string { return hex.EncodeToString(d[:]) }
