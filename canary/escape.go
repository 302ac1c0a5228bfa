package canary

import (
	"bytes"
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
		for _, lead := range []byte(`\%&`) {
			if bytes.IndexByte(text, lead) >= 0 {
				*buf = escape.All(slices.Grow((*buf)[:0], len(text)), text, lead)
				text = *buf
			}
		}
		if len(text) == before {
			break
		}
	}
	return text
}
