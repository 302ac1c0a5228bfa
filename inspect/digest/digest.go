// Package digest names texts by their SHA-256. Start at [Of].
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/maphash"
	"unsafe"
)

// A Sum is a SHA-256.
type Sum [sha256.Size]byte

// Of returns the digest of some texts. Where one ends and the next starts counts.
func Of(texts ...string) Sum { return Sum{}.With(texts...) }

// With returns the digest of d followed by the texts.
func (d Sum) With(texts ...string) (next Sum) {
	h := sha256.New()
	// Short texts are gathered, since a write costs more than their bytes do.
	gathered := append(make([]byte, 0, 512), d[:]...)
	for _, text := range texts {
		gathered = binary.LittleEndian.AppendUint64(gathered, uint64(len(text)))
		if len(gathered)+len(text)+8 <= cap(gathered) {
			gathered = append(gathered, text...)
			continue
		}
		h.Write(gathered)
		// A conversion would copy the whole conversation on every turn.
		h.Write(unsafe.Slice(unsafe.StringData(text), len(text)))
		gathered = gathered[:0]
	}
	h.Write(gathered)
	h.Sum(next[:0])
	return next
}

// Short returns the first 64 bits.
func (d Sum) Short() uint64 { return binary.BigEndian.Uint64(d[:]) }

func (d Sum) String() string {
	var text [2 * sha256.Size]byte
	hex.Encode(text[:], d[:])
	return string(text[:])
}

var seed = maphash.MakeSeed()

// Quick names a text in this process only, ten times as fast as [Of]. It is keyed with a
// secret, so that nobody can make two texts share it. It must never be logged or stored.
func Quick(text string) uint64 { return maphash.String(seed, text) }

// QuickOf is [Quick] for a value with a few fields.
func QuickOf[T comparable](value T) uint64 { return maphash.Comparable(seed, value) }
