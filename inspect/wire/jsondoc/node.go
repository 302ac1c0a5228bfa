// Package jsondoc checks a JSON document, reads it with gjson, and edits it
// without disturbing the bytes around an edit. Start at [Check].
//
// Parsers disagree about duplicate and case-variant keys. Asking for such a key
// spoils the document, so callers read freely and ask [Node.Err] at the end.
// Keys that nobody asks for may be anything.
package jsondoc

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Node is one JSON value. A nil Node is a missing or null value, and every
// method accepts it.
type Node struct {
	raw, text, key string
	// keyAt and at are places in the outline, and length is measured there.
	keyAt, at, length int
	children          []Node
	doc               *document
}

type document struct {
	outline
	root  Node
	err   error
	snake bool
	// spare is room for the nodes that are yet to be found.
	spare []Node
}

// Parse returns the root of a document whose syntax has been checked. The nodes
// share body's memory, so body must never change.
func Parse(body []byte) *Node { return newOutline(body, math.MaxInt).root() }

func (o outline) root() *Node {
	doc := &document{outline: o}
	doc.root = doc.node(gjson.Parse(strings.TrimRight(doc.short, space)))
	return &doc.root
}

func (d *document) node(value gjson.Result) Node {
	return Node{
		raw: d.full[d.place(value.Index):d.place(value.Index+len(value.Raw))], text: value.Str, doc: d,
		keyAt: value.Index, at: value.Index, length: len(value.Raw),
	}
}

// AcceptSnakeCase makes the document's lower_snake keys answer to their
// lowerCamel names, as they do for a protobuf server.
func (n *Node) AcceptSnakeCase() { n.doc.snake = true }

// Err reports the first ambiguous key that was asked for in n's document.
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
		// Keys that are asked for are ASCII, and no other spelling is shorter.
		if m.key != key && (len(m.key) < len(key) || !strings.EqualFold(m.key, key)) {
			continue
		}
		if (found != nil || m.key != key) && n.doc.err == nil {
			n.doc.err = fmt.Errorf("the key %q is repeated or spelt in another case, so parsers would disagree about its value", key)
		}
		found = m
	}
	if found == nil || found.raw == "null" {
		return nil
	}
	return found
}

// Readings returns every value that some parser would take for key.
func (n *Node) Readings(key string) []*Node {
	var values []*Node
	for name, value := range n.Members() {
		if strings.EqualFold(name, key) {
			values = append(values, value)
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

// expand scans a container once, however often it is asked about.
func (n *Node) expand() []Node {
	if n.children != nil {
		return n.children
	}
	d := n.doc
	found := d.spare
	gjson.Result{Type: gjson.JSON, Raw: d.short[n.at : n.at+n.length], Index: n.at}.ForEach(func(key, value gjson.Result) bool {
		child := d.node(value)
		if key.Type == gjson.String {
			if child.key, child.keyAt = key.Str, key.Index; child.key == "" {
				child.key = unescape(d.node(key).raw)
			}
			if d.snake {
				child.key = lowerCamel(child.key)
			}
		}
		if len(found) == cap(found) {
			found = slices.Grow(found, max(len(found), min(len(d.short)/16+2, 64)))
		}
		found = append(found, child)
		return true
	})
	n.children, d.spare = found, found[len(found):]
	return n.children
}

func lowerCamel(key string) string {
	if !strings.Contains(key, "_") {
		return key
	}
	camel := make([]byte, 0, len(key))
	for i := range len(key) {
		switch c := key[i]; {
		case i > 0 && key[i-1] == '_' && 'a' <= c && c <= 'z':
			camel = append(camel, c-'a'+'A')
		case c != '_':
			camel = append(camel, c)
		}
	}
	return string(camel)
}

// IsObject reports whether n is an object.
func (n *Node) IsObject() bool { return n.opens('{') }

// IsArray reports whether n is an array.
func (n *Node) IsArray() bool { return n.opens('[') }

// IsString reports whether n is a string.
func (n *Node) IsString() bool { return n.opens('"') }

func (n *Node) opens(c byte) bool { return n != nil && n.raw != "" && n.raw[0] == c }

// Empty reports whether n is missing, or a container that holds nothing.
func (n *Node) Empty() bool {
	return n == nil || (n.IsObject() || n.IsArray()) && strings.TrimSpace(n.raw[1:len(n.raw)-1]) == ""
}

// Raw returns n as it was written.
func (n *Node) Raw() string {
	if n == nil {
		return ""
	}
	return n.raw
}

// Text returns the content of a string, and nothing for any other value.
func (n *Node) Text() string {
	if !n.IsString() {
		return ""
	}
	if n.text == "" {
		n.text = unescape(n.raw)
	}
	return n.text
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
func (n *Node) Span() (start, end int) {
	start = n.doc.place(n.at)
	return start, start + len(n.raw)
}

// keySpan is [Node.Span] with a member's key.
func (n *Node) keySpan() (start, end int) {
	_, end = n.Span()
	return n.doc.place(n.keyAt), end
}
