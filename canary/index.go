package canary

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// window is the number of symbols by which a pattern is looked up, and so the
// least that it may have.
const window = 8

// A pattern is one folded value.
type pattern struct {
	symbols string
	field   string
	record  int32
	offset  int32 // of its window
	next    int32 // the next pattern with the same window, or -1
}

// An index finds any number of patterns in one pass. Each position of the text
// costs one word of a Bloom filter, however many patterns there are.
type index struct {
	patterns []pattern
	filter   []uint64
	chains   map[uint64]chain
	// stride is how far apart the positions are that are looked at. Each
	// pattern is filed that many times, so that one of its windows is met.
	stride int
	// longest is the length of the longest pattern.
	longest int
}

type chain struct{ first, length int32 }

// maxStride and maxStrided bound the entries that are spent on skipping.
const maxStride, maxStrided = 16, 1 << 12

func newIndex(patterns []pattern) *index {
	patterns = slices.DeleteFunc(patterns, func(p pattern) bool { return len(p.symbols) < window })
	stride := max(1, min(maxStride, maxStrided/max(1, len(patterns))))
	for _, p := range patterns {
		stride = min(stride, len(p.symbols)-window+1)
	}
	entries := stride * len(patterns)
	x := &index{
		patterns: make([]pattern, 0, entries), stride: stride,
		filter: make([]uint64, max(256, 1<<bits.Len(uint(entries/4)))),
		chains: make(map[uint64]chain, entries),
	}
	for _, p := range patterns {
		x.longest = max(x.longest, len(p.symbols))
		for phase := range stride {
			x.add(p, phase)
		}
	}
	return x
}

// add files p under the window that the fewest patterns share, among those at
// one phase of the stride.
func (x *index) add(p pattern, phase int) {
	symbols := []byte(p.symbols)
	var key uint64
	rarest := chain{length: math.MaxInt32}
	for i := len(symbols) - window - phase; i >= 0 && rarest.length > 0; i -= x.stride {
		if c := x.chains[windowAt(symbols, i)]; c.length < rarest.length {
			key, rarest, p.offset = windowAt(symbols, i), c, int32(i)
		}
	}
	if p.next = rarest.first; rarest.length == 0 {
		p.next = -1
	}
	x.chains[key] = chain{first: int32(len(x.patterns)), length: rarest.length + 1}
	x.patterns = append(x.patterns, p)
	slot, mask := probe(key)
	x.filter[slot&uint64(len(x.filter)-1)] |= mask
}

func windowAt(symbols []byte, i int) uint64 {
	return binary.LittleEndian.Uint64(symbols[i:]) & 0x7f7f7f7f7f7f7f7f
}

func probe(key uint64) (slot, mask uint64) {
	high, low := bits.Mul64(key, 0x9e3779b97f4a7c15)
	h := high ^ low
	return h >> 18, 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63)
}

// find calls found for each place where a pattern stands in folded text.
func (x *index) find(text []byte, found func(*pattern)) {
	if len(x.patterns) == 0 {
		return
	}
	for i := x.candidate(text, 0); i >= 0; i = x.candidate(text, i+x.stride) {
		c, ok := x.chains[windowAt(text, i)]
		for at := c.first; ok && at >= 0; at = x.patterns[at].next {
			if p := &x.patterns[at]; p.standsAt(text, i-int(p.offset)) {
				found(p)
			}
		}
	}
}

// candidate returns the next position that passes the filter, or -1.
func (x *index) candidate(text []byte, from int) int {
	filter, stride := x.filter, x.stride
	for i := from; i+window <= len(text); i += stride {
		if slot, mask := probe(windowAt(text, i)); filter[slot&uint64(len(filter)-1)]&mask == mask {
			return i
		}
	}
	return -1
}

// chanceDigits is the length under which a number turns up by chance inside
// longer ones, and so must stand alone.
const chanceDigits = 13

func (p *pattern) standsAt(text []byte, start int) bool {
	end := start + len(p.symbols)
	if start < 0 || end > len(text) {
		return false
	}
	for i, symbol := range text[start:end] {
		if symbol&^afterDigit != p.symbols[i] {
			return false
		}
	}
	if len(p.symbols) >= chanceDigits || strings.Trim(p.symbols, "0123456789") != "" {
		return true
	}
	continues := end < len(text) && text[end]&afterDigit != 0 && isDigit(text[end]&^afterDigit)
	return text[start]&afterDigit == 0 && !continues
}
