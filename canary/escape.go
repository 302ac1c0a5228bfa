package canary

import (
	"bytes"
	"html"
	"slices"

	"belay/canary/escape"
)

// Unescape undoes backslash, percent and HTML escapes, also where they are
// nested. Unlike a parser it passes over whatever is malformed.
func Unescape(text []byte) []byte { return unescape(new([]byte), text) }

// unescape returns text itself if it has no escapes, and otherwise works in buf.
func unescape(buf *[]byte, text []byte) []byte {
	for range maxLayers {
		before := len(text)
		text = replaceEscapes(buf, text, '\\')
		text = replaceEscapes(buf, text, '%')
		if bytes.Contains(text, []byte("&#")) || bytes.Contains(text, []byte("&nbsp;")) {
			text = []byte(html.UnescapeString(string(text)))
		}
		if len(text) == before {
			break
		}
	}
	return text
}

// replaceEscapes may be given the text that is in buf, since nothing is longer
// than its escape.
func replaceEscapes(buf *[]byte, text []byte, lead byte) []byte {
	i := bytes.IndexByte(text, lead)
	if i < 0 {
		return text
	}
	*buf = slices.Grow((*buf)[:0], len(text))
	out := *buf
	for ; i >= 0; i = bytes.IndexByte(text, lead) {
		var size int
		if out, size = escape.Append(append(out, text[:i]...), text[i:], escape.JSON); size == 0 {
			out, size = append(out, lead), 1
		}
		text = text[i+size:]
	}
	return append(out, text...)
}
