package jsondoc

import (
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// longString is the length from which a string is left out of the outline.
const longString = 128

// An outline is a document with its long strings emptied. gjson scans a value
// again at every level above it, and a model request is nearly all long
// strings, so gjson is given the outline and the strings are read only once.
type outline struct {
	full, short string
	gaps        []gap
}

// A gap says that from at on, the outline is short of the document by missing.
type gap struct{ at, missing int }

func newOutline(full string) outline {
	o := outline{full: full, short: full}
	var short strings.Builder
	for next, copied := 0, 0; ; {
		open := strings.IndexByte(full[next:], '"')
		if open < 0 || len(full)-next < longString {
			if o.gaps != nil {
				o.short = short.String() + full[copied:]
			}
			return o
		}
		start := next + open + 1
		end := start + stringLength(full[start:])
		if end-start >= longString {
			short.WriteString(full[copied:start])
			o.gaps, copied = append(o.gaps, gap{short.Len(), end - short.Len()}), end
		}
		next = min(end+1, len(full))
	}
}

// stringLength finds the quote that ends a string's content.
func stringLength(content string) int {
	for end := 0; ; end++ {
		quote := strings.IndexByte(content[end:], '"')
		if quote < 0 {
			return len(content)
		}
		end += quote
		escapes := 0
		for escapes < end && content[end-escapes-1] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return end
		}
	}
}

// place turns a place in the outline into one in the document.
func (o *outline) place(at int) int {
	if past := sort.Search(len(o.gaps), func(i int) bool { return o.gaps[i].at > at }); past > 0 {
		return at + o.gaps[past-1].missing
	}
	return at
}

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
		r, length := escaped(rest[at:])
		text.WriteRune(r)
		rest = rest[at+length:]
	}
	text.WriteString(rest)
	return text.String()
}

func escaped(text string) (r rune, length int) {
	if text[1] != 'u' {
		return rune("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, text[1])]), 2
	}
	r = hex(text[2:6])
	if utf16.IsSurrogate(r) && strings.HasPrefix(text[6:], `\u`) {
		if pair := utf16.DecodeRune(r, hex(text[8:12])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func hex(digits string) rune {
	code, _ := strconv.ParseUint(digits, 16, 16) // the document was checked
	return rune(code)
}
