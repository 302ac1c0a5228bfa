package canary

import (
	"bytes"
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unescape undoes backslash, percent and HTML escapes, also where they are
// nested. Unlike a parser it passes over whatever is malformed.
func Unescape(text []byte) (plain []byte, changed bool) {
	plain = text
	for range maxLayers {
		before := len(plain)
		plain = replaceEscapes(plain, '\\', backslashEscape)
		plain = replaceEscapes(plain, '%', percentEscape)
		if bytes.Contains(plain, []byte("&#")) || bytes.Contains(plain, []byte("&nbsp;")) {
			plain = []byte(html.UnescapeString(string(plain)))
		}
		if len(plain) == before {
			break
		}
	}
	return plain, len(plain) != len(text)
}

// An escapeReader appends what the escape at the start of rest stands for, and
// returns its length, which is zero if there is none.
type escapeReader func(out, rest []byte) ([]byte, int)

func replaceEscapes(text []byte, lead byte, read escapeReader) []byte {
	i := bytes.IndexByte(text, lead)
	if i < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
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
