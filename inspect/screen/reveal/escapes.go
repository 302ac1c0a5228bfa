package reveal

import (
	"unicode/utf8"

	"belay/canary/escape"
)

// readEscapes undoes backslash escapes, character references and percent
// encoding wherever they stand: a cut-off JSON string parses as nothing, yet a
// model reads it.
func readEscapes(w *rewriter) {
	s := w.src
	slash, amp, percent := indexFrom(s, 0, `\`), indexFrom(s, 0, "&"), indexFrom(s, 0, "%")
	for {
		start := min(slash, amp, percent)
		if start == len(s) {
			return
		}
		end := w.unescape(start, appendUnescaped)
		if slash < end {
			slash = indexFrom(s, end, `\`)
		}
		if amp < end {
			amp = indexFrom(s, end, "&")
		}
		if percent < end {
			percent = indexFrom(s, end, "%")
		}
	}
}

// unescape undoes the run of escapes at start, and returns where to look for
// the next. A long run is an encoding.
func (w *rewriter) unescape(start int, appendValue func(dst []byte, s string) ([]byte, int)) int {
	const minEncoded = 12
	meaning, end, letters := w.scratch[:0], start, 0
	for end < len(w.src) {
		var size int
		if meaning, size = appendValue(meaning, w.src[end:]); size == 0 {
			break
		}
		if end += size; len(meaning) > 0 && isLetter(meaning[len(meaning)-1]) {
			letters++
		}
	}
	switch w.scratch = meaning; {
	case end == start || !utf8.Valid(meaning):
	case letters >= minEncoded:
		w.replaceHidden(Encoded, start, end, string(meaning))
	default:
		w.replace(start, end, string(meaning))
	}
	return max(end, start+1)
}

// appendUnescaped appends the value of the escape that s starts with, and
// returns the escape's length, which is 0 if there is none.
func appendUnescaped(dst []byte, s string) ([]byte, int) { return escape.Append(dst, s, escape.Prose) }
