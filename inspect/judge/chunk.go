package judge

import (
	"cmp"
	"slices"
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
		from := start
		for _, cut := range cuts(part, margin, 2*limit) {
			split(from, start+cut)
			from = start + cut
		}
		split(from, end)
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

// cuts returns where to cut a text, a margin away from both ends: after a line
// if there is one, or else a sentence, a word or any character.
func cuts(text string, margin, stride int) []int {
	for _, mark := range []string{"\n", ". ", "。", " ", ""} {
		best := boundaries(text, mark, margin, 24)
		if 2*len(once(best)) <= len(best) { // reading further may tell repeats apart
			best = boundaries(text, mark, margin, 256)
		}
		if unique := once(best); len(unique) > 0 {
			return []int{unique[0].start}
		}
		if len(best) > 0 {
			return repeats(text, best[0].span, stride)
		}
	}
	return []int{len(text) / 2} // not UTF-8
}

// A boundary spans the bytes after a break, and has their hash.
type boundary struct {
	span
	hash uint64
	// repeated bytes do not mark one place.
	repeated bool
}

func once(all []boundary) []boundary {
	return slices.DeleteFunc(slices.Clone(all), func(b boundary) bool { return b.repeated })
}

// boundaries returns the few breaks after mark that hash highest, in that order.
// A hash covers context bytes and on to the next mark, as lines often begin alike.
func boundaries(text, mark string, margin, context int) (best []boundary) {
	const few, longest = 16, 512
	for at := margin; ; {
		i := strings.Index(text[at:len(text)-margin], mark)
		if at += i + max(len(mark), 1); i < 0 || at >= len(text)-margin {
			return best
		}
		end := min(at+context, len(text))
		end += max(strings.Index(text[end:min(at+longest, len(text))], mark), 0)
		hash := xxhash.Sum64String(text[at:end])
		if len(best) == few && hash < best[few-1].hash || !utf8.RuneStart(text[at]) {
			continue
		}
		place, known := slices.BinarySearchFunc(best, hash, func(b boundary, h uint64) int { return cmp.Compare(h, b.hash) })
		if known {
			best[place].repeated = true
		} else {
			best = slices.Insert(best[:min(len(best), few-1)], place, boundary{span: span{at, end}, hash: hash})
		}
	}
}

// repeats cuts a text that only repeats itself at the same point of its period,
// so that most chunks are equal and cost one call.
func repeats(text string, of span, stride int) (at []int) {
	for next := stride; next < len(text); next += stride {
		i := strings.Index(text[next:], text[of.start:of.end])
		// A short last piece would let the one before it run on into what follows.
		if next += i; i < 0 || len(text)-next < stride/4 {
			break
		}
		at = append(at, next)
	}
	if at == nil {
		return []int{of.start}
	}
	return at
}
