package wire

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"belay/inspect/wire/jsondoc"
)

// Limits bound what belay will read.
type Limits struct {
	// Body is in bytes. Of a stream it bounds each event, and all that waits.
	Body  int64
	Depth int
}

// The errors for input past a limit.
var (
	ErrTooDeep  = errors.New("JSON is nested too deeply")
	ErrTooLarge = errors.New("the reply is too large")
)

// Check returns an error unless body is one JSON value in UTF-8, nested no
// deeper than maxDepth. gjson is safe only on a body that has passed.
//
// Repeated keys pass, because they matter only where a value is read. So does
// half of an escaped surrogate pair, which agents send when they cut a string.
func Check(body []byte, maxDepth int) error {
	if !utf8.Valid(body) {
		return errors.New("invalid JSON: it is not UTF-8")
	}
	// An event of a stream has too few brackets to be deep.
	if len(body) < smallBody && bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) <= maxDepth && valid(body) {
		return nil
	}
	// A decoder reads a bytes.Buffer in place.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return syntaxError(err)
		}
		depth := decoder.StackDepth()
		if depth > maxDepth {
			return fmt.Errorf("%w: the limit is %d levels", ErrTooDeep, maxDepth)
		}
		if depth == 0 {
			break
		}
	}
	if end := decoder.InputOffset(); len(bytes.TrimLeft(body[end:], " \t\r\n")) > 0 {
		return fmt.Errorf("invalid JSON: more follows the value that ends at byte %d", end)
	}
	return nil
}

const smallBody = 4096

func valid(body []byte) bool {
	return jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// syntaxError leaves out the decoder's path, whose keys are untrusted text.
func syntaxError(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return errors.New("invalid JSON: it is empty")
}

// Parse checks body and returns its root.
func Parse(body []byte, maxDepth int) (*jsondoc.Node, error) {
	if err := Check(body, maxDepth); err != nil {
		return nil, err
	}
	return jsondoc.Parse(body), nil
}

// Fits returns an error if a reply of this size is past the limit.
func (l Limits) Fits(size int) error {
	if int64(size) > l.Body {
		return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, l.Body)
	}
	return nil
}
