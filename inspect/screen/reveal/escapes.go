package reveal

import (
	"html"
	"strings"
	"unicode/utf8"

	"belay/canary/escape"
)

// maxEntity is the length of the longest HTML character reference.
const maxEntity = 33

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
	says, end, letters := w.scratch[:0], start, 0
	for end < len(w.src) {
		var size int
		if says, size = appendValue(says, w.src[end:]); size == 0 {
			break
		}
		if end += size; len(says) > 0 && isLetter(says[len(says)-1]) {
			letters++
		}
	}
	switch w.scratch = says; {
	case end == start || !utf8.Valid(says):
	case letters >= minEncoded:
		w.replaceHidden(Encoded, start, end, string(says))
	default:
		w.replace(start, end, string(says))
	}
	return max(end, start+1)
}

// appendUnescaped appends the value of the escape that s starts with, and
// returns the escape's length, which is 0 if there is none.
func appendUnescaped(dst []byte, s string) ([]byte, int) {
	if s[0] != '&' {
		return escape.Append(dst, s, escape.Prose)
	}
	if end := strings.IndexByte(s[:min(len(s), maxEntity)], ';') + 1; end > 3 {
		// One reference gives at most two characters.
		if text := html.UnescapeString(s[:end]); text != "" && text != s[:end] && utf8.RuneCountInString(text) <= 2 {
			return append(dst, text...), end
		}
	}
	return dst, 0
}
