package reveal

import "strings"

// minSpaced is how many lone letters in a row make a spaced-out word.
const minSpaced = 6

// readSpaced closes up "s p a c e d  o u t" and "d.o.t.t.e.d" letters. The
// first gap sets what parts letters; any other gap parts words.
func readSpaced(w *rewriter) {
	s := w.src
	for readUpTo, i := 0, 0; i+minSpaced <= len(s); i += minSpaced - 1 {
		if i = skipUnspaced(s, i); i+minSpaced > len(s) {
			return
		}
		at := i + 1 + int(gaps[s[i+1]])
		if !isLone(s, at) {
			continue
		}
		start := at
		for j := at - 1; j >= readUpTo && start-j <= maxGap+1 && (isGap(s[j]) || isLone(s, j)); j-- {
			if !isGap(s[j]) {
				start = j
			}
		}
		words, letters, end := closeUp(s, start, s[at+1])
		if letters >= minSpaced {
			w.replace(start, end, words)
		}
		readUpTo, i = end, end
	}
}

// skipUnspaced strides on from i until it finds three gaps a letter apart.
func skipUnspaced(s string, i int) int {
	rest := s[i:]
	for len(rest) >= minSpaced && gaps[rest[0]]&gaps[rest[2]]&gaps[rest[4]]|gaps[rest[1]]&gaps[rest[3]]&gaps[rest[5]] == 0 {
		rest = rest[minSpaced-1:]
	}
	return len(s) - len(rest)
}

// maxGap is the widest gap between two spaced-out words.
const maxGap = 4

// gaps is 1 for the bytes that may part letters.
var gaps = func() (is [256]uint8) {
	for _, c := range " .-_*|/,:'" {
		is[c] = 1
	}
	return is
}()

func isGap(c byte) bool { return gaps[c] == 1 }

// isLone reports whether s[i] is a letter with no letter or digit beside it.
func isLone(s string, i int) bool {
	joins := func(j int) bool { return j >= 0 && j < len(s) && (isLetter(s[j]) || isDigit(s[j]) || s[j] >= 0x80) }
	return isLetter(s[i]) && !joins(i+1) && !joins(i-1)
}

func closeUp(s string, start int, separator byte) (words string, letters, end int) {
	var b strings.Builder
	end = start
	for i := start; i < len(s) && i-end <= maxGap && (isGap(s[i]) || isLone(s, i)); i++ {
		if isGap(s[i]) {
			continue
		}
		if i > start && (i-end > 1 || s[end] != separator) {
			b.WriteByte(' ')
		}
		b.WriteByte(s[i])
		letters, end = letters+1, i+1
	}
	return b.String(), letters, end
}
