package reveal

import (
	_ "embed"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

//go:embed lookalikes.txt
var lookalikeList string

var lookalikes = sync.OnceValue(func() map[rune]rune {
	latin := map[rune]rune{}
	for line := range strings.Lines(lookalikeList) {
		if fields := strings.Fields(line); len(fields) == 2 {
			for _, r := range fields[1] {
				latin[r] = rune(line[0])
			}
		}
	}
	return latin
})

// isForeign reports whether r is in a script that has lookalikes: Greek,
// Cyrillic, Armenian or Cherokee.
func isForeign(r rune) bool { return r >= 0x370 && r < 0x590 || r >= 0x13A0 && r < 0x1400 }

// isStyled reports whether r may be a Latin letter in another style: small
// capitals, circled, ligatures, full-width or mathematical.
func isStyled(r rune) bool {
	return r >= 0x250 && r < 0x2B0 || r >= 0x1D00 && r < 0x1D23 || r >= 0x2102 && r <= 0x2134 && r != '™' ||
		r >= 0x24B6 && r < 0x24EA || r == 'ꜰ' || r == 'ꜱ' || r >= 0xFB00 && r < 0xFB07 ||
		r >= 'Ａ' && r <= 'Ｚ' || r >= 'ａ' && r <= 'ｚ' || r >= 0x1D400 && r < 0x1D800 || r >= 0x1F130 && r < 0x1F14A
}

// readLookalikes spells in Latin letters the words that only look Latin. Real
// Russian or Greek words stay as they are.
func readLookalikes(w *rewriter) {
	s := w.src
	for i := skipASCII(s, 0); i < len(s); i = skipASCII(s, i) {
		start := i
		for start > w.done && isLetter(s[start-1]) {
			start--
		}
		latin, styled, foreign := i > start, false, false
		for i < len(s) {
			r, size := utf8.DecodeRuneInString(s[i:])
			if isLetter(s[i]) {
				latin = true
			} else if isForeign(r) {
				foreign = true
			} else if isStyled(r) {
				styled = true
			} else {
				break
			}
			i += size
		}
		if styled || foreign && (latin || isAmongLatin(s, start, i)) {
			if word := toLatin(s[start:i]); skipASCII(word, 0) == len(word) {
				w.replace(start, i, word)
			}
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		i += size
	}
}

func isAmongLatin(s string, start, end int) bool {
	return start >= 2 && isLetter(s[start-2]) && end+1 < len(s) && isLetter(s[end+1])
}

func toLatin(word string) string {
	latin := lookalikes()
	return strings.Map(func(r rune) rune {
		if letter, ok := latin[r]; ok {
			return letter
		}
		return r
	}, norm.NFKC.String(word))
}
