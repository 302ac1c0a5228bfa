package reveal

import (
	"math/bits"
	"slices"
	"sort"
	"strings"
	"sync"

	"belay/inspect/screen/words"
)

// The two sides of a shift.
const (
	before = iota
	after
)

// A shift is one replacement: its span before, and its span after.
type shift [2]struct{ start, end int32 }

// A layer is the replacements of one pass, in order.
type layer []shift

// carry moves a span from one side of the layer to the other. A span that
// reaches into a replacement grows to cover it.
func (l layer) carry(start, end, from, to int) (int, int) {
	if i := sort.Search(len(l), func(i int) bool { return int(l[i][from].start) > start }) - 1; i >= 0 {
		if past := start - int(l[i][from].end); past >= 0 {
			start = int(l[i][to].end) + past
		} else {
			start = int(l[i][to].start)
		}
	}
	if i := sort.Search(len(l), func(i int) bool { return int(l[i][from].start) >= end }) - 1; i >= 0 {
		end = int(l[i][to].end) + max(0, end-int(l[i][from].end))
	}
	return start, max(start, end)
}

// A rewriter collects the replacements of one pass, from left to right.
type rewriter struct {
	src     string
	holds   uint8 // the kinds of byte in src
	decoded bool  // src is the result of undoing escapes or an encoding
	out     strings.Builder
	done    int // src[:done] is accounted for in out
	shifts  layer
	hidden  []Hidden
	scratch []byte
}

var rewriters = sync.Pool{New: func() any { return new(rewriter) }}

// at returns the offset in the output of src[i], where i is at least done.
func (w *rewriter) at(i int) int { return w.out.Len() + i - w.done }

func (w *rewriter) replace(start, end int, with string) {
	if len(w.shifts) == 0 {
		w.out.Grow(len(w.src))
	}
	from := w.at(start)
	w.out.WriteString(w.src[w.done:start])
	w.out.WriteString(with)
	w.done = end
	if len(w.shifts) == cap(w.shifts) {
		w.shifts = slices.Grow(w.shifts, max(8, len(w.shifts))) // append grows long slices by a quarter only
	}
	w.shifts = append(w.shifts, shift{{int32(start), int32(end)}, {int32(from), int32(w.out.Len())}})
}

func (w *rewriter) result() string {
	w.out.WriteString(w.src[w.done:])
	return w.out.String()
}

// replaceHidden replaces a hidden span by what it says.
func (w *rewriter) replaceHidden(way Way, start, end int, meaning string) {
	w.hidden = append(w.hidden, Hidden{way, start, end, w.at(start), w.at(start) + len(meaning)})
	w.replace(start, end, meaning)
}

// mark notes an unshown span that needs no rewriting.
func (w *rewriter) mark(start, end int) {
	w.hidden = append(w.hidden, Hidden{Unshown, start, end, w.at(start), w.at(end)})
}

// indexFrom returns the offset of the first sub in s at or after from, or len(s).
func indexFrom(s string, from int, sub string) int {
	if i := strings.Index(s[from:], sub); i >= 0 {
		return from + i
	}
	return len(s)
}

// Eight bytes are tested at once, each giving its answer in its high bit.
const eachByte, highBits = 0x0101010101010101, 0x8080808080808080

// skipASCII returns the offset of the first byte outside ASCII at or after i,
// or len(s).
func skipASCII(s string, i int) int {
	for ; i+16 <= len(s); i += 16 {
		b := s[i : i+16]
		if first, second := words.Eight(b)&highBits, words.Eight(b[8:])&highBits; first != 0 {
			return i + bits.TrailingZeros64(first)/8
		} else if second != 0 {
			return i + 8 + bits.TrailingZeros64(second)/8
		}
	}
	for i < len(s) && s[i] < 0x80 {
		i++
	}
	return i
}

// skipTo returns the offset of the first of the leads at or after i, or len(s).
// None of them is ASCII.
func skipTo(leads *[256]bool, s string, i int) int {
	const stretch = 32
	for i < len(s) {
		if s[i] < 0x80 {
			i = skipASCII(s, i)
		}
		part := s[i:min(i+stretch, len(s))]
		for j := range len(part) {
			if leads[part[j]] {
				return i + j
			}
		}
		i += len(part)
	}
	return len(s)
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
