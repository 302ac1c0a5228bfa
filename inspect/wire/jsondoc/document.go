package jsondoc

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
)

// MaxValues bounds the values that are kept of one document. Only a protocol's
// own structure counts: what is taken whole, such as arguments, is one value.
const MaxValues = 200_000

type document struct {
	scanner
	root  Node
	err   error
	snake bool
	// kept counts the nodes, and spare is room for those yet to be found.
	kept  int
	spare []Node
	// lists is nil unless the document was checked by [Lists].
	lists *recall
}

func (d *document) spoil(err error) {
	if d.err == nil {
		d.err = err
	}
}

// count counts some nodes, and reports whether there is room for them.
func (d *document) count(nodes int) bool {
	if d.kept += nodes; d.kept > MaxValues && d.err == nil {
		d.spoil(fmt.Errorf("the JSON has more values than the limit of %d", MaxValues))
	}
	return d.kept <= MaxValues
}

// Scan ranges over an object's members or an array's elements, however many,
// and keeps none: the node is valid until the next is yielded.
func (n *Node) Scan() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		var child Node
		c := n.cursor()
		for c.next(&child) {
			if !yield(child.key, &child) {
				return
			}
		}
	}
}

// Each is [Node.Items] for a long list. It reads every item in the same memory, so an
// item and the nodes inside it are valid only until the next is yielded.
func (n *Node) Each(yield func(*Node) bool) {
	if !n.IsArray() || n.children != nil {
		n.Items()(func(_ int, item *Node) bool { return yield(item) })
		return
	}
	for c, walk, more := n.cursor(), n.newWalk(), true; more && c.more(); {
		more = walk.visit(&c, yield)
	}
}

// A walk is the memory in which the items of a list are read, one by one.
type walk struct {
	// Nodes outside the list belong to outer, so the loop may still read those.
	outer *document
	inner document
	item  Node
	spare []Node
}

func (n *Node) newWalk() *walk {
	return &walk{outer: n.doc, inner: *n.doc, spare: make([]Node, 0, min(len(n.doc.text)/12+2, 32))}
}

// visit yields the item at a cursor, and reports whether to go on.
func (w *walk) visit(c *cursor, yield func(*Node) bool) bool {
	d := w.outer
	if !d.count(1) {
		return false
	}
	c.next(&w.item)
	w.item.doc, w.inner.spare, w.inner.kept = &w.inner, w.spare, d.kept
	before := d.kept
	more := yield(&w.item)
	d.kept += w.inner.kept - before
	d.spoil(w.inner.err)
	return more
}

// Count is [Node.Len] that keeps nothing.
func (n *Node) Count() (items int) {
	if l := n.list(); l != nil {
		return len(l.items)
	}
	var item Node
	for c := n.cursor(); !c.isObject && c.next(&item); {
		items++
	}
	return items
}

// expand scans a container once, however often it is asked about.
func (n *Node) expand() []Node {
	if n.children != nil {
		return n.children
	}
	d := n.doc
	found, c := d.spare, n.cursor()
	for c.more() && d.count(1) {
		if len(found) == cap(found) {
			found = slices.Grow(found, max(len(found), min(len(d.text)/12+2, 64)))
		}
		found = found[:len(found)+1]
		c.next(&found[len(found)-1])
	}
	n.children, d.spare = found, found[len(found):]
	return n.children
}

// A cursor stands at a child of a container.
type cursor struct {
	doc      *document
	at, end  int
	isObject bool
	// long is the index of the next long value.
	long int32
}

func (n *Node) cursor() cursor {
	if !n.IsObject() && !n.IsArray() {
		return cursor{}
	}
	c := cursor{doc: n.doc, at: n.doc.skip(int(n.at) + 1), end: int(n.end) - 1, isObject: n.IsObject(), long: n.long}
	if n.doc.isLong(n.long, int(n.at)) {
		c.long++
	}
	return c
}

// isLong reports whether the long value with this index starts at a place.
func (d *document) isLong(index int32, at int) bool {
	return int(index) < len(d.long) && int(d.long[index].start) == at
}

func (c *cursor) more() bool { return c.at < c.end }

func (c *cursor) next(child *Node) bool {
	if !c.more() {
		return false
	}
	d, at, key := c.doc, c.at, ""
	if c.isObject {
		end := stringEnd(d.text, at+1)
		if key = unescape(d.text[at:end]); d.snake {
			key = lowerCamel(key)
		}
		at = d.skip(d.skip(end) + 1)
	}
	var end int
	if child.long = c.long; d.isLong(c.long, at) {
		end, c.long = int(d.long[c.long].end), d.long[c.long].after
	} else {
		end = d.value(at, math.MaxInt)
	}
	child.doc, child.key, child.children = d, key, nil
	child.keyAt, child.at, child.end = int32(c.at), int32(at), int32(end)
	c.at = d.skip(d.skip(end) + 1)
	return true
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
