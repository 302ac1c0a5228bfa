package judge

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// Tokens estimates how many tokens a model makes of the text.
func Tokens(text string) int {
	sum := 0
	for _, r := range text {
		sum += weight(r)
	}
	return (sum + 99) / 100
}

// weight is in hundredths of a token, from densities reported for clef.
func weight(r rune) int {
	switch {
	case '0' <= r && r <= '9', r < ' ':
		return 100
	case r == ' ', 'a' <= r|0x20 && r|0x20 <= 'z':
		return 24
	case r < utf8.RuneSelf:
		return 60
	case r < 0x800: // Latin, Greek, Cyrillic, Hebrew, Arabic
		return 40
	case r <= 0xFFFF:
		return 60
	}
	return 290 // emoji and rare scripts
}

// A span is a half-open range of bytes.
type span struct{ start, end int }

// chunks cuts a text into pieces of at most limit tokens. Each runs on into the
// next, so that a short order is whole in one of them.
//
// A part that is too long is cut at the break whose following bytes hash
// highest, and so on down. Cuts thus follow the content and not the offsets, so
// an edit changes only the chunks around it.
func chunks(text string, limit int) []span {
	if Tokens(text) <= limit {
		return []span{{0, len(text)}}
	}
	overlap := min(limit/5, 128)
	var out []span
	var split func(start, end int)
	split = func(start, end int) {
		part := text[start:end]
		tokens := Tokens(part)
		if tokens <= limit-overlap {
			out = append(out, span{start, end + head(text[end:], overlap)})
			return
		}
		// The margin keeps chunks from being tiny, and the recursion shallow.
		margin := max(len(part)*(limit/6)/tokens, len(part)/64, 1)
		cut := start + bestCut(part, margin)
		split(start, cut)
		split(cut, end)
	}
	split(0, len(text))
	return out
}

// head returns the length of the longest start of text that fits in so many
// tokens, without a broken last word if it can.
func head(text string, tokens int) int {
	left := tokens * 100
	for i, r := range text {
		if left -= weight(r); left < 0 {
			if space := strings.LastIndexFunc(text[:i], unicode.IsSpace); space > i/2 {
				return space
			}
			return i
		}
	}
	return len(text)
}

// bestCut picks a place at least margin bytes from both ends: after a line if
// there is one, else a sentence, a word or any character.
func bestCut(text string, margin int) int {
	const hashed = 48
	for _, mark := range []string{"\n", ". ", "。", " ", ""} {
		best, highest := 0, uint64(0)
		for at := margin; ; {
			i := strings.Index(text[at:len(text)-margin], mark)
			if at += i + max(len(mark), 1); i < 0 || at >= len(text)-margin {
				break
			}
			hash := xxhash.Sum64String(text[at:min(at+hashed, len(text))])
			if hash >= highest && utf8.RuneStart(text[at]) {
				best, highest = at, hash
			}
		}
		if best > 0 {
			return best
		}
	}
	return len(text) / 2 // not UTF-8
}
