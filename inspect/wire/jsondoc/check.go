package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooDeep is the error for a document that nests past its limit.
var ErrTooDeep = errors.New("JSON is nested too deeply")

// Check is [Parse] for a body that nobody has checked. It must be one JSON
// value in UTF-8, nested no deeper than maxDepth.
func Check(body []byte, maxDepth int) (*Node, error) {
	if !utf8.Valid(body) {
		return nil, errors.New("invalid JSON: it is not UTF-8")
	}
	o := newOutline(body, maxDepth)
	if o.broken || o.depth > maxDepth || !Valid(o.short) {
		return nil, fault(body, maxDepth)
	}
	return o.root(), nil
}

// lenient allows repeated keys, and half of an escaped surrogate pair.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Valid reports whether text has the syntax of one JSON value.
func Valid(text string) bool {
	return jsontext.Value(unsafe.Slice(unsafe.StringData(text), len(text))).IsValid(lenient...)
}

// fault says what is wrong with a body that has failed its check. It leaves
// out the decoder's path, whose keys are untrusted text.
func fault(body []byte, maxDepth int) error {
	// A decoder reads a bytes.Buffer in place.
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient...); ; {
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
