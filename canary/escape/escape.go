// Package escape is belay's one reader of backslash escapes, percent escapes and HTML's
// character references. Unlike a parser, it passes over whatever is malformed. Start at [Append].
package escape

import (
	"bytes"
	"html"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Letters lists the characters that make an escape after a backslash. \x, \u and \U always do.
type Letters string

// The escapes of three kinds of text.
const (
	// Prose has so few that "\forget" and "C:\temp" keep their letters.
	Prose Letters = `n"'`
	JSON  Letters = `ntrbf"/\`
	// Quoted are those in the strings of JSON, Python and YAML.
	Quoted Letters = JSON + `' 0ave_NLP`
)

// meanings has the letters that do not stand for themselves.
var meanings = [256]rune{
	'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f', 'a': '\a', 'v': '\v', 'e': 0x1b,
	'_': 0xa0, 'N': 0x85, 'L': 0x2028, 'P': 0x2029,
}

type text interface{ string | []byte }

// Append appends the value of the escape that s starts with, and
// returns the escape's length, or 0 if there is none. \xC3 and %C3 give one byte.
func Append[T text](dst []byte, s T, letters Letters) ([]byte, int) {
	if b, ok := Hex(s, 1, 2); ok && s[0] == '%' {
		return append(dst, byte(b)), 3
	}
	if len(s) > 0 && s[0] == '&' {
		return appendReference(dst, s)
	}
	r, size := Backslash(s, letters)
	switch {
	case size == 0:
		return dst, 0
	case s[1] == 'x':
		return append(dst, byte(r)), size
	}
	return utf8.AppendRune(dst, r), size
}

// All appends text with each escape that starts with lead undone. No value is
// longer than its escape, so dst may be text[:0].
func All(dst, text []byte, lead byte) []byte {
	for i := bytes.IndexByte(text, lead); i >= 0; i = bytes.IndexByte(text, lead) {
		var size int
		if dst, size = Append(append(dst, text[:i]...), text[i:], JSON); size == 0 {
			dst, size = append(dst, lead), 1
		}
		text = text[i+size:]
	}
	return append(dst, text...)
}

// appendReference reads "&amp;", and "&#65" with or without its semicolon. A name
// needs one, or the field in "a=1&copy=2" would be lost.
func appendReference[T text](dst []byte, s T) ([]byte, int) {
	end, inName := 1, func(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 26 }
	if len(s) > 2 && s[1] == '#' && s[2]|0x20 == 'x' {
		end, inName = 3, IsHex
	} else if len(s) > 1 && s[1] == '#' {
		end, inName = 2, func(c byte) bool { return c-'0' < 10 }
	}
	first := end
	for end < len(s) && inName(s[end]) {
		end++
	}
	closed := end < len(s) && s[end] == ';'
	if end == first || first == 1 && !closed {
		return dst, 0
	}
	reference := string(s[:end]) + ";"
	if closed {
		end++
	}
	// One reference gives at most two characters, and an unknown one stays as it is.
	if value := html.UnescapeString(reference); len(value) <= end && utf8.RuneCountInString(value) <= 2 {
		return append(dst, value...), end
	}
	return dst, 0
}

// Backslash returns the character of the backslash escape that s starts with, and
// the escape's length, or 0 if there is none. A surrogate pair is one escape.
func Backslash[T text](s T, letters Letters) (r rune, size int) {
	if len(s) < 2 || s[0] != '\\' {
		return 0, 0
	}
	if c := s[1]; strings.IndexByte(string(letters), c) >= 0 {
		if r = meanings[c]; r == 0 && c != '0' {
			r = rune(c)
		}
		return r, 2
	}
	digits := 1 << (strings.IndexByte("xuU", s[1]) + 1)
	r, ok := Hex(s, 2, digits)
	if size = 2 + digits; !ok || digits == 1 {
		return 0, 0
	}
	if low, ok := Hex(s, size+2, 4); ok && s[size] == '\\' && s[size+1] == 'u' && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), size + 6
	}
	return r, size
}

// Hex reads some hexadecimal digits at start.
func Hex[T text](s T, start, digits int) (value rune, ok bool) {
	if start+digits > len(s) {
		return 0, false
	}
	for i := start; i < start+digits; i++ {
		if !IsHex(s[i]) {
			return 0, false
		}
		value = value<<4 | rune(s[i]&15+s[i]>>6*9)
	}
	return value, true
}

// IsHex reports whether c is a hexadecimal digit.
func IsHex(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 6 }
