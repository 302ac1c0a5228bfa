package canary

import (
	"bytes"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unescape undoes backslash, percent and HTML escapes, also where they are
// nested. Unlike a parser it passes over whatever is malformed.
func Unescape(text []byte) []byte { return unescape(new([]byte), text) }

// unescape returns text itself if it has no escapes, and otherwise works in buf.
func unescape(buf *[]byte, text []byte) []byte {
	for range maxLayers {
		before := len(text)
		text = replaceEscapes(buf, text, '\\', backslashEscape)
		text = replaceEscapes(buf, text, '%', percentEscape)
		if bytes.Contains(text, []byte("&#")) || bytes.Contains(text, []byte("&nbsp;")) {
			text = []byte(html.UnescapeString(string(text)))
		}
		if len(text) == before {
			break
		}
	}
	return text
}

// An escapeReader appends what the escape at the start of rest stands for, and
// returns its length, which is zero if there is none.
type escapeReader func(out, rest []byte) ([]byte, int)

// replaceEscapes may be given the text that is in buf, since nothing is longer
// than its escape.
func replaceEscapes(buf *[]byte, text []byte, lead byte, read escapeReader) []byte {
	i := bytes.IndexByte(text, lead)
	if i < 0 {
		return text
	}
	*buf = slices.Grow((*buf)[:0], len(text))
	out := *buf
	for ; i >= 0; i = bytes.IndexByte(text, lead) {
		var size int
		if out, size = read(append(out, text[:i]...), text[i:]); size == 0 {
			out, size = append(out, lead), 1
		}
		text = text[i+size:]
	}
	return append(out, text...)
}

func percentEscape(out, rest []byte) ([]byte, int) {
	if c, ok := hexAt(rest, 1, 2); ok {
		return append(out, byte(c)), 3
	}
	return out, 0
}

func backslashEscape(out, rest []byte) ([]byte, int) {
	if len(rest) < 2 {
		return out, 0
	}
	if i := strings.IndexByte(`nrtbf"/\`, rest[1]); i >= 0 {
		return append(out, "\n\r\t\b\f\"/\\"[i]), 2
	}
	if r, ok := hexAt(rest, 2, 4); ok && rest[1] == 'u' {
		if low, ok := hexAt(rest, 8, 4); ok && utf16.IsSurrogate(r) && string(rest[6:8]) == `\u` {
			return utf8.AppendRune(out, utf16.DecodeRune(r, low)), 12
		}
		return utf8.AppendRune(out, r), 6
	}
	if c, ok := hexAt(rest, 2, 2); ok && rest[1] == 'x' {
		return append(out, byte(c)), 4
	}
	return out, 0
}

func hexAt(text []byte, start, digits int) (rune, bool) {
	if start+digits > len(text) {
		return 0, false
	}
	for _, c := range text[start : start+digits] {
		if !isDigit(c) && (c|0x20)-'a' >= 6 {
			return 0, false
		}
	}
	n, err := strconv.ParseUint(string(text[start:start+digits]), 16, 16)
	return rune(n), err == nil
}
