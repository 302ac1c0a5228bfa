// Package field cuts a tool's result into its scalars and keys, whether it is
// JSON, JSON inside strings, a Python repr, YAML or plain text. Start at
// [Split], or at [All] for a text of any size.
//
// gjson reads JSON. The other readers are belay's own, because their parsers drop
// where each scalar stands in the source, and all but one of a set of duplicate keys.
package field

import (
	"bytes"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxDepth bounds recursion. Text nested deeper is one plain field.
const maxDepth = 256

// A Field is one scalar or key.
type Field struct {
	// Text is decoded: no quotes, escapes or folding.
	Text string
	// Key is the nearest key above the field, also through lists.
	Key string
	// IsKey means that Text is itself a key.
	IsKey bool
	// Start and End enclose the field in the source, with its quotes.
	Start, End int
	// In is the mapping or list that holds the field. It is nil when the field
	// is the whole text.
	In *Node

	index int // in a list
	// quotes are those of the strings that the field is nested in, innermost
	// first.
	quotes string
	plain  bool
}

// A Node is a mapping or a list.
type Node struct {
	Parent *Node
	// Key is the nearest key above the node.
	Key  string
	List bool
	// Embedded means that the node was spelt inside a string.
	Embedded bool

	index int
}

// Split returns the fields of text in order. Text in no known format is one
// field.
func Split(text string) []Field {
	s := sink{limit: math.MaxInt}
	s.split(text)
	return s.fields
}

// All yields the same fields as [Split], and holds no more than a few thousand at
// a time.
func All(text string) iter.Seq[Field] {
	return func(yield func(Field) bool) { (&sink{yield: yield, limit: 4096}).split(text) }
}

func (s *sink) split(text string) {
	if readJSON(text, s) {
		return
	}
	for _, read := range [...]func(string, *sink) bool{readFlow, readAttributes, readYAML} {
		if s.try(func(out *sink) bool { return read(text, out) }, nil) {
			return
		}
	}
	s.add(Field{Text: text, End: len(text), plain: true})
}

// Plain reports whether the field is a whole text in no known format, so that
// offsets in Text are offsets in the source.
func (f Field) Plain() bool { return f.plain }

// Path returns the keys and indexes that lead to the field, joined by dots.
func (f Field) Path() string {
	var steps []string
	key, index := f.Key, f.index
	for n := f.In; n != nil; n = n.Parent {
		if n.List {
			steps = append(steps, strconv.Itoa(index))
		} else {
			steps = append(steps, key)
		}
		key, index = n.Key, n.index
	}
	slices.Reverse(steps)
	return strings.Join(steps, ".")
}

// Encode returns the bytes to put from Start to End for the field to read as
// text, with the format around it still valid. To replace a part of a field,
// encode its Text with that part changed.
func (f Field) Encode(text string) string {
	if f.plain {
		return text
	}
	// A JSON string is also a string in YAML and in Python.
	text = quote(text)
	for _, q := range f.quotes {
		text = quote(text)
		text = text[1 : len(text)-1]
		if q == '\'' {
			text = strings.ReplaceAll(text, "'", `\'`)
		}
	}
	return text
}

func quote(text string) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

// A place is where the next value stands.
type place struct {
	in    *Node
	key   string
	index int
	depth int
}

func (p place) field(text string, start, end int) Field {
	return Field{Text: text, Key: p.key, Start: start, End: end, In: p.in, index: p.index}
}

// open returns the place of the first value in a new mapping or list.
func (p place) open(list bool) place {
	n := &Node{Parent: p.in, Key: p.key, List: list, index: p.index}
	return place{in: n, key: p.key, depth: p.depth + 1}
}
