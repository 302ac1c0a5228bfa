package reveal

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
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
		w.uncover(Encoded, start, end, string(says))
	default:
		w.replace(start, end, string(says))
	}
	return max(end, start+1)
}

// appendUnescaped appends the value of the escape that s starts with, and
// returns the escape's length, which is 0 if there is none.
func appendUnescaped(dst []byte, s string) ([]byte, int) {
	if len(s) < 2 {
		return dst, 0
	}
	switch s[0] {
	case '%':
		if b, ok := hexValue(s[1:], 2); ok {
			return append(dst, byte(b)), 3
		}
	case '&':
		if end := strings.IndexByte(s[:min(len(s), maxEntity)], ';') + 1; end > 3 {
			// One reference gives at most two characters.
			if text := html.UnescapeString(s[:end]); text != "" && text != s[:end] && utf8.RuneCountInString(text) <= 2 {
				return append(dst, text...), end
			}
		}
	case '\\':
		return appendBackslashed(dst, s)
	}
	return dst, 0
}

func appendBackslashed(dst []byte, s string) ([]byte, int) {
	switch s[1] {
	case 'n':
		return append(dst, '\n'), 2
	case '"', '\'':
		return append(dst, s[1]), 2
	case 'x':
		if b, ok := hexValue(s[2:], 2); ok {
			return append(dst, byte(b)), 4
		}
	case 'U':
		if r, ok := hexValue(s[2:], 8); ok {
			return utf8.AppendRune(dst, r), 10
		}
	case 'u':
		r, ok := hexValue(s[2:], 4)
		if !ok {
			break
		}
		if utf16.IsSurrogate(r) && strings.HasPrefix(s[6:], `\u`) {
			if low, ok := hexValue(s[8:], 4); ok {
				return utf8.AppendRune(dst, utf16.DecodeRune(r, low)), 12
			}
		}
		return utf8.AppendRune(dst, r), 6
	}
	return dst, 0
}

// hexValue reads the given number of hexadecimal digits.
func hexValue(s string, digits int) (rune, bool) {
	if len(s) < digits || !isHex(s[0]) || !isHex(s[1]) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[:digits], 16, 31)
	return rune(n), err == nil
}

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }
