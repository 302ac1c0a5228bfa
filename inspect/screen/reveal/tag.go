package reveal

import "strings"

// A tag is an opening or closing tag of HTML. It is read here because the
// tokenizer of x/net/html does not say where an attribute's value stands.
type tag struct {
	start, end     int
	name           string // in lower case
	closing, empty bool
	attributes     []attribute
}

type attribute struct {
	key, value string // the key is in lower case, and the value as written
	at         int    // of the value
}

// The bytes at which the parts of a tag end.
const (
	isBlank = 1 << iota
	endsName
	endsValue
)

var tagBytes = [256]uint8{
	' ': isBlank | endsName | endsValue, '\t': isBlank | endsName | endsValue,
	'\n': isBlank | endsName | endsValue, '\r': isBlank | endsName | endsValue,
	'>': endsName | endsValue, '/': endsName, '=': endsName, '<': endsName,
}

func until(s string, i int, class uint8) int {
	for i < len(s) && tagBytes[s[i]]&class == 0 {
		i++
	}
	return i
}

func skipBlanks(s string, i int) int {
	for i < len(s) && tagBytes[s[i]]&isBlank != 0 {
		i++
	}
	return i
}

// read reads the tag whose "<" is at start. If there is none, it reports false
// and end is where to look for the next.
func (t *tag) read(s string, start int) bool {
	i := start + 1
	closing := strings.HasPrefix(s[i:], "/")
	if closing {
		i++
	}
	*t = tag{start: start, end: i, closing: closing, attributes: t.attributes[:0]}
	if i == len(s) || !isLetter(s[i]) {
		return false
	}
	t.end = until(s, i, endsName)
	t.name = strings.ToLower(s[i:t.end])
	for t.end < len(s) {
		switch c := s[t.end]; {
		case c == '<':
			return false
		case c == '>':
			t.empty, t.end = s[t.end-1] == '/', t.end+1
			return true
		case tagBytes[c] != 0:
			t.end++
		default:
			t.readAttribute(s)
		}
	}
	return false
}

func (t *tag) readAttribute(s string) {
	keyEnd := until(s, t.end, endsName)
	a := attribute{key: strings.ToLower(s[t.end:keyEnd])}
	if t.end = skipBlanks(s, keyEnd); strings.HasPrefix(s[t.end:], "=") {
		a.at = skipBlanks(s, t.end+1)
		if a.at < len(s) && (s[a.at] == '"' || s[a.at] == '\'') {
			a.at++
			end := indexFrom(s, a.at, s[a.at-1:a.at])
			a.value, t.end = s[a.at:end], min(end+1, len(s))
		} else {
			t.end = until(s, a.at, endsValue)
			a.value = s[a.at:t.end]
		}
	}
	t.attributes = append(t.attributes, a)
}
