// Package jsondoc checks a JSON document, reads it in place, and edits it
// without disturbing the bytes around an edit. Start at [Check].
//
// Parsers disagree about duplicate and case-variant keys. Asking for such a key
// spoils the document, as does reading past [MaxValues], so callers read freely
// and ask [Node.Err] at the end. Keys that nobody asks for may be anything.
package jsondoc

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A Node is one JSON value. A nil Node is a missing or null value, and every
// method accepts it.
type Node struct {
	doc            *document
	key            string
	children       []Node
	keyAt, at, end int32
	// long is the index of the first long value that starts at or after this one.
	long int32
}

// AcceptSnakeCase makes the document's lower_snake keys answer to their
// lowerCamel names, as they do for a protobuf server.
func (n *Node) AcceptSnakeCase() { n.doc.snake = true }

// Err reports what first spoilt n's document.
func (n *Node) Err() error {
	if n == nil {
		return nil
	}
	return n.doc.err
}

// Get follows a path of keys.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		n = n.member(key)
	}
	return n
}

func (n *Node) member(key string) *Node {
	if !n.IsObject() {
		return nil
	}
	var found *Node
	members := n.expand()
	for i := range members {
		m := &members[i]
		if m.key != key && !m.named(key) {
			continue
		}
		if (found != nil || m.key != key) && n.doc.err == nil {
			n.doc.err = fmt.Errorf("the key %q is repeated or spelt in another case, so parsers would disagree about its value", key)
		}
		found = m
	}
	if found.opens('n') {
		return nil
	}
	return found
}

// named reports whether some parser would take n's key for this one, which is
// ASCII. No other spelling of it is shorter, or starts with other ASCII.
func (n *Node) named(key string) bool {
	return len(n.key) >= len(key) && (n.key[0]|0x20 == key[0]|0x20 || n.key[0] >= utf8.RuneSelf) && strings.EqualFold(n.key, key)
}

// Readings returns every value that some parser would take for key. It keeps
// nothing else of n, so it suits an object of any size.
func (n *Node) Readings(key string) []*Node {
	var values []*Node
	var member Node
	c := n.cursor()
	for c.isObject && c.next(&member) {
		if member.named(key) && (values == nil || n.doc.count(1)) {
			values = append(values, new(member))
		}
	}
	return values
}

// Members ranges over an object, repeated keys included.
func (n *Node) Members() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if !n.IsObject() {
			return
		}
		members := n.expand()
		for i := range members {
			if !yield(members[i].key, &members[i]) {
				return
			}
		}
	}
}

// Items ranges over an array. Any other value stands for a list of itself,
// because most protocols accept one item where they expect several.
func (n *Node) Items() iter.Seq2[int, *Node] {
	return func(yield func(int, *Node) bool) {
		if !n.IsArray() {
			if n != nil {
				yield(0, n)
			}
			return
		}
		items := n.expand()
		for i := range items {
			if !yield(i, &items[i]) {
				return
			}
		}
	}
}

// Len returns the number of an array's elements.
func (n *Node) Len() int {
	if !n.IsArray() {
		return 0
	}
	return len(n.expand())
}

// IsObject reports whether n is an object.
func (n *Node) IsObject() bool { return n.opens('{') }

// IsArray reports whether n is an array.
func (n *Node) IsArray() bool { return n.opens('[') }

// IsString reports whether n is a string.
func (n *Node) IsString() bool { return n.opens('"') }

func (n *Node) opens(c byte) bool { return n != nil && n.doc.text[n.at] == c }

// Empty reports whether n is missing, or a container that holds nothing.
func (n *Node) Empty() bool {
	return n == nil || (n.IsObject() || n.IsArray()) && n.doc.skip(int(n.at)+1) == int(n.end)-1
}

// Raw returns n as it was written.
func (n *Node) Raw() string {
	if n == nil {
		return ""
	}
	return n.doc.text[n.at:n.end]
}

// Text returns the content of a string, and nothing for any other value. It
// makes a copy only if the string has escapes.
func (n *Node) Text() string {
	if !n.IsString() {
		return ""
	}
	return unescape(n.Raw())
}

// Value returns the content of a string, and any other value as it was written.
func (n *Node) Value() string {
	if n.IsString() {
		return n.Text()
	}
	return n.Raw()
}

// Int returns n as a whole number, or zero.
func (n *Node) Int() int { return int(gjson.Parse(n.Raw()).Int()) }

// True reports whether n is true.
func (n *Node) True() bool { return n.Raw() == "true" }

// Span returns where n stands in its document.
func (n *Node) Span() (start, end int) { return int(n.at), int(n.end) }

// keySpan is [Node.Span] with a member's key.
func (n *Node) keySpan() (start, end int) { return int(n.keyAt), int(n.end) }
