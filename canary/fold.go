package canary

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Folded text keeps only letters and digits, in lower case, as 7-bit symbols.
// The eighth bit marks a symbol that directly followed a digit in the source,
// which tells a whole number from a stretch of a longer one.
const afterDigit = 0x80

// asciiSymbols is the symbol of each ASCII byte, or zero for one that is dropped.
const asciiSymbols = "" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x000123456789\x00\x00\x00\x00\x00\x00" +
	"\x00abcdefghijklmnopqrstuvwxyz\x00\x00\x00\x00\x00" +
	"\x00abcdefghijklmnopqrstuvwxyz\x00\x00\x00\x00\x00"

// fold appends the symbols of text to buf.
func fold(buf, text []byte) []byte {
	// Two bytes of a letter become three symbols.
	n, mark := len(buf), byte(0)
	buf = slices.Grow(buf, len(text)*3/2+1)
	buf = buf[:cap(buf)]
	put := func(c byte) {
		// Arithmetic instead of branches: prose would mispredict at every word.
		symbol := asciiSymbols[c&0x7f]
		buf[n] = symbol | mark
		n += (int(symbol) + 0x7f) >> 7
		mark = byte((uint(c-'0')-10)>>8) & afterDigit
	}
	for i := 0; i < len(text); {
		for ; i < len(text) && text[i] < utf8.RuneSelf; i++ {
			put(text[i])
		}
		if i == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		i += size
		c := narrow(r)
		if c == 0 && unicode.IsLetter(r) {
			r = unicode.ToLower(r)
			buf[n], buf[n+1], buf[n+2] = byte(r>>10&31+1), byte(r>>5&31+1), byte(r&31+1)
			n += 3
		}
		put(c)
	}
	return buf[:n]
}

// narrow returns the ASCII form of a full-width character, or zero.
func narrow(r rune) byte {
	if r < '！' || r > '～' {
		return 0
	}
	return byte(width.LookupRune(r).Narrow())
}

// symbolsOf folds a value that is to be looked for.
func symbolsOf(value string) string {
	symbols := fold(nil, []byte(value))
	for i := range symbols {
		symbols[i] &^= afterDigit
	}
	return string(symbols)
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
