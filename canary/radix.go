package canary

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"slices"
)

// A radix is an encoding that spells bytes in a small alphabet.
type radix struct {
	// digits maps a byte to its spelling in the decoder's alphabet, to gap if
	// it may stand inside a run, or else to zero.
	digits [256]byte
	// group is the number of digits after which the encoding realigns.
	group int
	// least is the length of the shortest run that can hold a window.
	least int
	// filler decodes to 0xff at any alignment, and so keeps runs apart.
	filler string
	decode func(dst, src []byte) (int, error)
}

const gap = 1

// radixes are never written to.
var radixes = func() []radix {
	const upper, lower, numerals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"
	// Line breaks and dots cut encoded text into lines and DNS labels.
	digits := func(from, to, gaps string) (table [256]byte) {
		for i := range len(from) {
			table[from[i]] = to[i]
		}
		for _, c := range []byte(gaps + "\r\n.") {
			table[c] = gap
		}
		return table
	}
	alphanumeric := upper + lower + numerals
	return []radix{
		{digits(alphanumeric+"+/-_", alphanumeric+"+/+/", ""), 4, 11, "////", base64.StdEncoding.Decode},
		{digits(upper+"234567", upper+"234567", " -"), 8, 13, "77777777", base32.StdEncoding.Decode},
		{digits(lower+"234567", upper+"234567", ""), 8, 13, "77777777", base32.StdEncoding.Decode},
		{digits(numerals+"abcdefABCDEF", numerals+"abcdefabcdef", " :-"), 2, 16, "ff", hex.Decode},
	}
}()

// decode scans whatever the runs of base64, base32 and hex in text spell. A
// run may begin anywhere, such as within a path, so each alignment is tried.
func (s *search) decode(text []byte, layer int) {
	if layer == maxLayers {
		return
	}
	l := &s.layers[layer]
	l.found = l.found[:0]
	for i := range radixes {
		r := &radixes[i]
		if l.digits = r.gather(l.digits[:0], text); len(l.digits) == 0 {
			continue
		}
		l.decoded = slices.Grow(l.decoded[:0], len(l.digits)*3/4)
		for shift := range r.group {
			aligned := l.digits[shift:]
			n, _ := r.decode(l.decoded[:cap(l.decoded)], aligned[:len(aligned)/r.group*r.group]) // only digits were gathered
			s.unpack(l.decoded[:n], layer)
			l.found = appendLegible(l.found, l.decoded[:n])
		}
	}
	s.scan(l.found, layer+1)
}

// gather appends the digits of each run that is long enough, and filler.
func (r *radix) gather(digits, text []byte) []byte {
	for i := 0; i+r.least <= len(text); {
		// Looking backwards from where a run would end skips most prose unread.
		last := i + r.least - 1
		for last >= i && r.digits[text[last]] != 0 {
			last--
		}
		if last >= i {
			i = last + 1
			continue
		}
		start := i
		for i < len(text) && r.digits[text[i]] != 0 {
			i++
		}
		digits = r.appendRun(digits, text[start:i])
	}
	return digits
}

func (r *radix) appendRun(digits, run []byte) []byte {
	if isWords(run) {
		return digits
	}
	n := len(digits)
	digits = append(slices.Grow(digits, len(run)+len(r.filler)), run...)
	for _, c := range run {
		if digits[n] = r.digits[c]; digits[n] != gap {
			n++
		}
	}
	return append(digits[:n], r.filler...)
}

// isWords reports whether a run is a name such as "claim_reference" or a host's, and not
// encoded text: it is short, all in lower case, and has punctuation.
func isWords(run []byte) bool {
	if len(run) >= 32 {
		return false
	}
	marked := false
	for _, c := range run {
		if isDigit(c) || c-'A' < 26 {
			return false
		}
		marked = marked || c != ' ' && c != '+' && c != ':' && c < 'a'
	}
	return marked
}
