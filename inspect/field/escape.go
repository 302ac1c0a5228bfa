package field

import (
	"strings"
	"unicode/utf8"

	"belay/canary/escape"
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
		r, size := escaped(raw[i:])
		out = utf8.AppendRune(append(out, raw[:i]...), r)
		raw = raw[i+size:]
	}
}

// escaped decodes the escape that s starts with. A backslash that starts none
// stands for itself.
func escaped(s string) (r rune, size int) {
	if r, size = escape.Backslash(s, escape.Quoted); size == 0 {
		return '\\', 1
	}
	return r, size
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
			r, size = escaped(c.raw[c.source:])
			width = len(string(r))
		}
		c.source += size
		c.decoded += width
	}
	return c.source
}
