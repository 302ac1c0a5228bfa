// Package markup is belay's one reader of HTML tags. Start at [Tag.Read].
//
// The tokenizer of x/net/html copies its input, and does not say where an
// attribute's value stands. A test checks that the two agree.
package markup

import "strings"

// A Tag is an opening or a closing tag. One Tag can read many in turn.
type Tag struct {
	// InProse makes a "<" outside a value cancel the tag, so that "if a<b" does
	// not swallow the next real one, as it would in a browser.
	InProse bool

	Start, End     int
	Name           string // in lower case
	Closing, Empty bool
	Attributes     []Attribute
}

// An Attribute has its key in lower case, and its value as it is written at offset At.
type Attribute struct {
	Key, Value string
	At         int
}

// The classes of byte at which the parts of a tag end.
const (
	blank = 1 << iota
	slash
	equals
	opener
	closer
)

var classes = [256]uint8{
	' ': blank, '\t': blank, '\n': blank, '\r': blank, '\f': blank, '/': slash, '=': equals, '<': opener, '>': closer,
}

func until(s string, i int, class uint8) int {
	for i < len(s) && classes[s[i]]&class == 0 {
		i++
	}
	return i
}

func skip(s string, i int, class uint8) int {
	for i < len(s) && classes[s[i]]&class != 0 {
		i++
	}
	return i
}

// Read reads the tag whose "<" is at start, and reports whether it is whole. If it
// is not, the tag has what was read of it, and End is where to look for the next.
func (t *Tag) Read(s string, start int) bool {
	i := start + 1
	closing := strings.HasPrefix(s[i:], "/")
	if closing {
		i++
	}
	*t = Tag{InProse: t.InProse, Start: start, End: i, Closing: closing, Attributes: t.Attributes[:0]}
	if i == len(s) || (s[i]|0x20)-'a' >= 26 {
		return false
	}
	endsName := uint8(blank | slash | closer)
	if t.InProse {
		endsName |= opener
	}
	t.End = until(s, i, endsName)
	t.Name = strings.ToLower(s[i:t.End])
	for {
		from := t.End // a slash before this is part of a value
		switch t.End = skip(s, from, blank|slash); {
		case t.End == len(s), s[t.End] == '<' && t.InProse:
			return false
		case s[t.End] == '>':
			t.Empty, t.End = t.End > from && s[t.End-1] == '/', t.End+1
			return true
		}
		t.readAttribute(s, until(s, t.End+1, endsName|equals))
	}
}

func (t *Tag) readAttribute(s string, keyEnd int) {
	a := Attribute{Key: strings.ToLower(s[t.End:keyEnd])}
	if t.End = skip(s, keyEnd, blank); strings.HasPrefix(s[t.End:], "=") {
		a.At = skip(s, t.End+1, blank)
		if a.At < len(s) && (s[a.At] == '"' || s[a.At] == '\'') {
			a.At++
			a.Value, _, _ = strings.Cut(s[a.At:], s[a.At-1:a.At])
			t.End = min(a.At+len(a.Value)+1, len(s))
		} else {
			t.End = until(s, a.At, blank|closer)
			a.Value = s[a.At:t.End]
		}
	}
	t.Attributes = append(t.Attributes, a)
}
