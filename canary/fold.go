package canary

import (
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

// fold writes the symbols of text over buf, and returns them.
func fold(buf, text []byte) []byte {
	// Two bytes of a letter become three symbols.
	if need := len(text)*3/2 + 1; cap(buf) < need {
		buf = make([]byte, need)
	}
	buf = buf[:cap(buf)]
	n, mark := 0, byte(0)
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(text[i:])
			i += size - 1
			if c = narrow(r); c == 0 && unicode.IsLetter(r) {
				r = unicode.ToLower(r)
				buf[n], buf[n+1], buf[n+2] = byte(r>>10&31+1), byte(r>>5&31+1), byte(r&31+1)
				n += 3
			}
		}
		// Arithmetic instead of branches: prose would mispredict at every word.
		symbol := asciiSymbols[c&0x7f]
		buf[n] = symbol | mark
		n += (int(symbol) + 0x7f) >> 7
		mark = byte((uint(c-'0')-10)>>8) & afterDigit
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
