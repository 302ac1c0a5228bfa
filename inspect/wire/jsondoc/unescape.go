package jsondoc

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapes gives the byte that each one-letter escape stands for.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape returns the text of a checked string. It copies the runs between
// escapes whole, which is several times faster than a byte at a time.
func unescape(quoted string) string {
	rest := quoted[1 : len(quoted)-1]
	at := strings.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	var text strings.Builder
	text.Grow(len(rest))
	for ; at >= 0; at = strings.IndexByte(rest, '\\') {
		text.WriteString(rest[:at])
		// Some encoders escape every letter that is not ASCII.
		for rest = rest[at:]; strings.HasPrefix(rest, `\`); {
			if c := escapes[rest[1]]; c != 0 {
				text.WriteByte(c)
				rest = rest[2:]
				continue
			}
			r, length := codePoint(rest)
			text.WriteRune(r)
			rest = rest[length:]
		}
	}
	text.WriteString(rest)
	return text.String()
}

// codePoint reads a \u escape, or a surrogate pair of them.
func codePoint(text string) (r rune, length int) {
	r = hex(text[2:6])
	if utf16.IsSurrogate(r) && strings.HasPrefix(text[6:], `\u`) {
		if pair := utf16.DecodeRune(r, hex(text[8:12])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

// hex reads four digits. The result is negative if they are not hexadecimal.
func hex(digits string) rune {
	return hexDigits[digits[0]]<<12 | hexDigits[digits[1]]<<8 | hexDigits[digits[2]]<<4 | hexDigits[digits[3]]
}

var hexDigits = func() (values [256]rune) {
	for c := range values {
		values[c] = rune(max(strings.IndexRune("0123456789abcdef", rune(c)), strings.IndexRune("0123456789ABCDEF", rune(c))))
	}
	return values
}()
