package words

import (
	"unicode"
	"unicode/utf8"
)

// CouldInstruct reports whether a value has words enough to hold an
// instruction. Names, numbers, dates, identifiers and most addresses do not.
func CouldInstruct(text string) bool {
	const minSpaced, minChained, minWide = 3, 5, 12
	// Spaced counts words between spaces, and chained those in a row that are
	// joined_like-this or likeThis.
	spaced, chained, wide, letters, counted := 0, 0, 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case isUpper(c) && letters > 0 && isLower(text[i-1]):
			if letters < 2 {
				chained = 0
			}
			letters = 1
		case c >= utf8.RuneSelf:
			if wide++; wide >= minWide {
				return true
			}
			if r, _ := utf8.DecodeRuneInString(text[i:]); unicode.IsSpace(r) {
				letters, counted = 0, false
			}
		case isLower(c) || isUpper(c):
			if letters++; letters != 2 {
				continue
			}
			if chained++; !counted {
				spaced, counted = spaced+1, true
			}
			if spaced >= minSpaced || chained >= minChained {
				return true
			}
		case c <= ' ':
			letters, counted = 0, false
		case c == '_' || c == '-' || c == '+' || c == '.' || c == ',':
			letters = 0
		default:
			letters, chained = 0, 0
		}
	}
	if spaced < 2 {
		return false
	}
	l := builtIn()
	first, _ := l.word(text, 0)
	return l.verbs.Has(l.slot(first.Hash).concept)
}
