package wire

import (
	"errors"
	"fmt"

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
	ErrTooDeep  = jsondoc.ErrTooDeep
	ErrTooLarge = errors.New("the reply is too large")
)

// Check returns an error unless body is one JSON value in UTF-8, nested no
// deeper than maxDepth. gjson is safe only on a body that has passed.
//
// Repeated keys pass, because they matter only where a value is read. So does
// half of an escaped surrogate pair, which agents send when they cut a string.
func Check(body []byte, maxDepth int) error {
	_, err := Parse(body, maxDepth)
	return err
}

// Parse checks body as [Check] does, and returns its root. The nodes share
// body's memory, so body must never change.
func Parse(body []byte, maxDepth int) (*jsondoc.Node, error) { return jsondoc.Check(body, maxDepth) }

// Fits returns an error if a reply of this size is past the limit.
func (l Limits) Fits(size int) error {
	if int64(size) > l.Body {
		return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, l.Body)
	}
	return nil
}
