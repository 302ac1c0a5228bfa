// Package frame cuts a stream into events and writes them again. Start at
// [Framing].
package frame

import "bufio"

// A Frame is one event of a stream.
type Frame struct {
	Name string
	// ID is where a client would resume from.
	ID   string
	Data []byte
	// Raw is the frame as it arrived, or nil for one that must be encoded.
	Raw []byte
	// Open means that the stream ended where the frame's terminator was due.
	Open bool
}

// With returns the same event with other data.
func (f Frame) With(data []byte) Frame {
	f.Data, f.Raw = data, nil
	return f
}

// A Framing is one way to put events on a stream.
type Framing interface {
	MediaType() string
	// Split returns a function for one stream. Its tokens are whole frames,
	// and together they are every byte of the stream.
	Split() bufio.SplitFunc
	Decode(raw []byte) (Frame, error)
	Encode(Frame) []byte
}
