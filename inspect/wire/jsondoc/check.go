package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooDeep is the error for a document that nests past its limit.
var ErrTooDeep = errors.New("JSON is nested too deeply")

const (
	// deepest bounds the scanner's recursion, whatever limit is asked for.
	deepest     = 10_000
	maxDocument = math.MaxInt32
)

// Check returns the root of a body that must be one JSON value in UTF-8, nested
// no deeper than maxDepth. The nodes share body's memory, so body must never change.
func Check(body []byte, maxDepth int) (*Node, error) { return CheckText(View(body), maxDepth) }

// CheckText is [Check] for a string.
func CheckText(text string, maxDepth int) (*Node, error) {
	if len(text) > maxDocument {
		return nil, errors.New("JSON of over 2 GiB cannot be read")
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("invalid JSON: it is not UTF-8")
	}
	root := parse(text, min(maxDepth, deepest), nil)
	if root == nil {
		return nil, fault(unsafe.Slice(unsafe.StringData(text), len(text)), maxDepth)
	}
	return root, nil
}

// Parse is [Check] for a body that has passed it before.
func Parse(body []byte) *Node { return parse(View(body), math.MaxInt, nil) }

// View returns data as a string without copying it, so data must never change.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func parse(text string, maxDepth int, known *recall) *Node {
	d := &document{scanner: scanner{text: text, recall: known}}
	if len(text) >= 1<<10 {
		d.room, d.long = maxLong, make([]span, 0, min(len(text)/256, 256))
	}
	start := d.skip(0)
	end := d.value(start, maxDepth)
	if d.skip(end) != len(text) {
		return nil
	}
	d.room, d.root = 0, Node{doc: d, keyAt: int32(start), at: int32(start), end: int32(end)}
	return &d.root
}

// Valid reports whether text has the syntax of one JSON value.
func Valid(text string) bool { return parse(text, deepest, nil) != nil }

// fault says what is wrong with a body that has failed its check. It leaves
// out the decoder's path, whose keys are untrusted text.
func fault(body []byte, maxDepth int) error {
	// A decoder reads a bytes.Buffer in place.
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); ; {
		_, err := decoder.ReadToken()
		switch syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
		case isSyntax:
			return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
		case err != nil:
			return errors.New("invalid JSON: it is empty")
		case decoder.StackDepth() > maxDepth:
			return fmt.Errorf("%w: the limit is %d levels", ErrTooDeep, maxDepth)
		case decoder.StackDepth() == 0:
			return fmt.Errorf("invalid JSON: more follows the value that ends at byte %d", decoder.InputOffset())
		}
	}
}
