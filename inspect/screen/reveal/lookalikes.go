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
	for readUpTo, i := 0, skipTo(&leadsLookalike, s, 0); i < len(s); i = skipTo(&leadsLookalike, s, i+1) {
		if isSuspect(s, i) {
			start := readUpTo + len(strings.TrimRightFunc(s[readUpTo:i], isWordPart))
			end := len(s) - len(strings.TrimLeftFunc(s[i:], isWordPart))
			if looksLatin(s, start, end) {
				if word := toLatin(s[start:end]); skipASCII(word, 0) == len(word) {
					w.replace(start, end, word)
				}
			}
			readUpTo, i = end, max(i, end-1)
		}
	}
}

// leadsLookalike holds the first bytes of foreign and styled letters.
var leadsLookalike = [256]bool{
	0xC9: true, 0xCA: true, 0xCE: true, 0xCF: true, 0xD0: true, 0xD1: true, 0xD2: true, 0xD3: true, 0xD4: true,
	0xD5: true, 0xD6: true, 0xE1: true, 0xE2: true, 0xEA: true, 0xEF: true, 0xF0: true,
}

// isSuspect reports whether the letter at i is styled, or foreign and close to
// a Latin one.
func isSuspect(s string, i int) bool {
	if s[i] >= 0xCE && s[i] <= 0xD6 {
		return i > 0 && isLetter(s[i-1]) || i > 1 && isLetter(s[i-2]) || i+2 < len(s) && isLetter(s[i+2])
	}
	r, _ := utf8.DecodeRuneInString(s[i:])
	return isStyled(r) || isForeign(r)
}

func isWordPart(r rune) bool {
	return r < utf8.RuneSelf && isLetter(byte(r)) || isForeign(r) || isStyled(r)
}

func looksLatin(s string, start, end int) bool {
	return isAmongLatin(s, start, end) || strings.ContainsFunc(s[start:end], func(r rune) bool { return !isForeign(r) })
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
