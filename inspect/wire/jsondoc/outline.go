package jsondoc

import (
	"encoding/binary"
	"math/bits"
	"sort"
	"strings"
	"unsafe"
)

// longString is the length from which a string is left out of the outline.
const longString = 128

// An outline is a document with its long strings emptied. A model request is
// nearly all long strings, which general parsers read a byte at a time, and
// gjson again at every level above them. So those parsers get the outline.
type outline struct {
	full, short string
	gaps        []gap
	// depth is how deeply the document nests.
	depth int
	// broken means that a string is not valid, and the outline is incomplete.
	broken bool
}

// A gap says that from at on, the outline is short of the document by missing.
type gap struct{ at, missing int }

// newOutline stops once the document is deeper than maxDepth.
func newOutline(body []byte, maxDepth int) outline {
	o := outline{full: unsafe.String(unsafe.SliceData(body), len(body))}
	var short strings.Builder
	copied, depth := 0, 0
	for i := 0; i < len(body) && o.depth <= maxDepth; i++ {
		switch body[i] {
		case '{', '[':
			depth++
			o.depth = max(o.depth, depth)
		case '}', ']':
			depth--
		case '"':
			start := i + 1
			if i = stringEnd(body, start); i < 0 {
				o.broken = true
				return o
			}
			if i-start >= longString {
				short.Grow(start - copied) // unlike a write, this doubles the room
				short.Write(body[copied:start])
				o.gaps, copied = append(o.gaps, gap{short.Len(), i - short.Len()}), i
			}
		}
	}
	if o.short = o.full; o.gaps != nil {
		short.Write(body[copied:])
		o.short = short.String()
	}
	return o
}

// stringEnd finds the quote that ends the string whose content starts at i. It
// returns -1 if there is none, or on a control character or a bad escape.
func stringEnd(body []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i < len(body); i++ {
		// Eight bytes at a time: a byte borrows if it is a quote, a backslash or under a space.
		for ; i+8 < len(body); i += 8 {
			w := binary.LittleEndian.Uint64(body[i : i+8])
			if found := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs; found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
		}
		switch c := body[i]; {
		case c == '"':
			return i
		case c < ' ':
			return -1
		case c != '\\':
		case i+1 < len(body) && escapes[body[i+1]] != 0:
			i++
		case i+5 < len(body) && body[i+1] == 'u' && hex(unsafe.String(&body[i+2], 4)) >= 0:
			i += 5
		default:
			return -1
		}
	}
	return -1
}

// place turns a place in the outline into one in the document.
func (o *outline) place(at int) int {
	if past := sort.Search(len(o.gaps), func(i int) bool { return o.gaps[i].at > at }); past > 0 {
		return at + o.gaps[past-1].missing
	}
	return at
}
