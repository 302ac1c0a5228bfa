package words

import (
	"math/bits"
	"unicode/utf8"

	"belay/inspect/text"
)

// stemLength is how many letters a stem has.
const stemLength = 5

// A word is hashed in lanes of eight folded letters, a byte each.
const (
	lane     = 8
	eachByte = 0x0101010101010101
	stemMask = 1<<(8*stemLength) - 1
)

func mix(state, letters uint64) uint64 {
	return ((state<<29 | state>>35) ^ letters) * 0x9E3779B97F4A7C15
}

func finish(state uint64) uint32 { return uint32(state >> 32) }

// asciiLetters returns the letters that start eight bytes, in lower case, and
// their number. It has no branch, as the length of a word cannot be predicted.
func asciiLetters(x uint64) (letters uint64, n int) {
	// A byte outside ASCII may carry, but only into those after it.
	low := x | 0x20*eachByte
	others := (^(low + (0x80-'a')*eachByte) | (low + (0x7F-'z')*eachByte) | x) >> 7 & eachByte
	return low & ((others - 1) &^ others), bits.TrailingZeros64(others) >> 3
}

// Eight returns the first eight bytes of s as a number, the first lowest, so
// that they can be tested at once.
func Eight(s string) uint64 {
	return uint64(s[7])<<56 | uint64(s[6])<<48 | uint64(s[5])<<40 | uint64(s[4])<<32 |
		uint64(s[3])<<24 | uint64(s[2])<<16 | uint64(s[1])<<8 | uint64(s[0])
}

// plainWords reads, from i on, words of ASCII letters that have only a space
// between them, as most do, until room is full. It returns their number and the
// end of the last.
func plainWords(room []Word, text string, i int) (count, end int) {
	for count = range room {
		if i+2*lane >= len(text) {
			return count, i - 1
		}
		window := text[i : i+2*lane+1]
		head, n := asciiLetters(Eight(window))
		state := mix(0, head)
		if n == lane {
			if tail, more := asciiLetters(Eight(window[lane:])); more > 0 {
				state, n = mix(state, tail), n+more
			}
		}
		next := window[n]
		if n == 0 || next != ' ' && (next >= utf8.RuneSelf || folded[next] != 0) {
			return count, i - 1
		}
		isLong := uint32(int32(stemLength-1-n) >> 31)
		w := &room[count]
		*w = Word{Hash: finish(state), Stem: finish(mix(1, head&stemMask)) & isLong, Marks: AfterSpace}
		if window[n-1] <= 'Z' && n > 1 {
			w.Marks |= Capitals
		}
		if i += n + 1; next != ' ' {
			break
		}
	}
	return count + 1, i - 1
}

// word reads the word at start, which may have digits, accents or another script.
func (l *lexicon) word(s string, start int) (w Word, end int) {
	var state, letters, script uint64
	n := uint(0)
	for end = start; end < len(s); {
		r, size := l.letters[s[end]], 1
		if s[end] >= utf8.RuneSelf {
			if r, size = utf8.DecodeRuneInString(s[end:]); text.StandsAlone(r) && end == start {
				hash := finish(mix(2, uint64(r)))
				return Word{Hash: hash, Stem: hash, Marks: Syllable}, end + size
			}
			r = l.fold(r)
		}
		if r == text.NoLetter {
			break
		}
		if end += size; r == text.Silent {
			continue
		}
		if n > 0 && n%lane == 0 {
			state, letters = mix(state, letters), 0
		}
		if r >= utf8.RuneSelf {
			script, r = uint64(r>>7), r&0x7F|0x80
		}
		letters |= uint64(r) << (8 * (n % lane))
		if n++; n == stemLength {
			w.Stem = finish(mix(1+script<<2, letters))
		}
	}
	if end == start {
		return Word{}, end
	}
	if last := s[end-1]; isDigit(last) && isDigit(s[start]) && (n < 4 || isDigit(s[start+1])) {
		return Word{Hash: '0', Concept: Number}, end
	} else if isUpper(last) && n > 1 {
		w.Marks = Capitals
	}
	w.Hash = finish(mix(state+script<<2, letters))
	return w, end
}

// folded gives the lower case of ASCII letters, and for digits the letters
// that they stand for in "1gn0r3". Other bytes are 0.
var folded = func() (f [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		f[c], f[c-'a'+'A'] = c, c
	}
	copy(f['0':], "oi2eas6t89")
	return f
}()

func (l *lexicon) startsWord(r rune) bool { return text.StandsAlone(r) || l.fold(r) > 0 }

// fold is [text.Fold] for a character that goes on a word.
func (l *lexicon) fold(r rune) rune {
	switch {
	case text.StandsAlone(r):
		return text.NoLetter
	case int(r) < len(l.letters):
		return l.letters[r]
	}
	return text.Fold(r)
}

func isLower(c byte) bool { return c-'a' < 26 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }
