package field

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// closingQuote returns the index of the quote that ends the string opened at
// text[open], where a backslash escapes. It is -1 if there is none.
func closingQuote(text string, open int) int {
	for i := open + 1; ; i++ {
		n := strings.IndexByte(text[i:], text[open])
		if n < 0 {
			return -1
		}
		i += n
		before := text[open:i]
		if (len(before)-len(strings.TrimRight(before, `\`)))%2 == 0 {
			return i
		}
	}
}

// unescape decodes the backslash escapes of JSON, Python and YAML.
func unescape(raw string) string {
	if !strings.Contains(raw, `\`) {
		return raw
	}
	out := make([]byte, 0, len(raw))
	for {
		i := strings.IndexByte(raw, '\\')
		if i < 0 {
			return string(append(out, raw...))
		}
		r, size := escape(raw[i:])
		out = utf8.AppendRune(append(out, raw[:i]...), r)
		raw = raw[i+size:]
	}
}

// escape decodes the escape that s starts with. A backslash that starts none
// stands for itself.
func escape(s string) (r rune, size int) {
	const letters, meanings = `ntr"'\/ bf0ave`, "\n\t\r\"'\\/ \b\f\x00\a\v\x1b"
	if len(s) < 2 {
		return '\\', 1
	}
	if i := strings.IndexByte(letters, s[1]); i >= 0 {
		return rune(meanings[i]), 2
	}
	if i := strings.IndexByte("_NLP", s[1]); i >= 0 {
		return [...]rune{0xa0, 0x85, 0x2028, 0x2029}[i], 2
	}
	r, size = numbered(s)
	if utf16.IsSurrogate(r) {
		if low, n := numbered(s[size:]); utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf16.DecodeRune(r, low), size + n
		}
	}
	return r, size
}

// numbered decodes \xXX, \uXXXX or \UXXXXXXXX.
func numbered(s string) (r rune, size int) {
	for i, prefix := range [...]string{`\x`, `\u`, `\U`} {
		if size = 2 + 2<<i; strings.HasPrefix(s, prefix) && len(s) >= size {
			if n, err := strconv.ParseUint(s[2:size], 16, 31); err == nil {
				return rune(n), size
			}
		}
	}
	return '\\', 1
}

// A cursor maps rising offsets in an unescaped string to those in its source.
type cursor struct {
	raw             string
	source, decoded int
}

func (c *cursor) seek(decoded int) int {
	for c.decoded < decoded {
		size, width := 1, 1
		if c.raw[c.source] == '\\' {
			var r rune
			r, size = escape(c.raw[c.source:])
			width = len(string(r))
		}
		c.source += size
		c.decoded += width
	}
	return c.source
}
