package wire

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"slices"

	"belay/inspect/wire/frame"
)

// A Pipe carries a stream frame by frame. What is written goes out before the
// pipe next waits for its source, so frames that arrive together leave together
// and none is delayed.
type Pipe struct {
	framing frame.Framing
	limits  Limits
	src     io.Reader
	dst     io.Writer
	out     []byte
	err     error
	// last is the latest frame with data that was written.
	last []byte
}

// NewPipe returns a pipe from src to dst.
func NewPipe(f frame.Framing, dst io.Writer, src io.Reader, lim Limits) *Pipe {
	return &Pipe{framing: f, limits: lim, src: src, dst: dst}
}

// chunk is how much is read at a time.
const chunk = 8 << 10

// Frames ranges over the source, and stops after an error. Frames lie in the
// buffers that they were read into, which are never written over.
func (p *Pipe) Frames() iter.Seq2[frame.Frame, error] {
	return func(yield func(frame.Frame, error) bool) {
		split := p.framing.Split()
		var data []byte
		var readErr error
		for {
			size, raw, err := split(data, readErr != nil)
			if size > 0 {
				data = data[size:]
				f, err := p.framing.Decode(slices.Clip(raw))
				if err = cmp.Or(p.limits.Fits(size), err); !yield(f, err) || err != nil {
					return
				}
				continue
			}
			if !errors.Is(readErr, io.EOF) {
				err = cmp.Or(readErr, err)
			}
			if err = cmp.Or(err, p.limits.Fits(len(data)), p.Flush()); err != nil {
				yield(frame.Frame{}, err)
			}
			if err != nil || readErr != nil {
				return
			}
			data, readErr = p.fill(data)
		}
	}
}

// fill reads more onto the end of an unfinished frame.
func (p *Pipe) fill(data []byte) ([]byte, error) {
	// A stream may stay open for hours, and should not keep a large frame's buffer.
	size := int(min(max(4*int64(len(data)), chunk)-1, p.limits.Body)) + 1
	if len(data) == cap(data) || cap(data) > 2*size {
		data = append(make([]byte, 0, size), data...)
	}
	n, err := p.src.Read(data[len(data):cap(data)])
	return data[:len(data)+n], err
}

// Write queues a frame: its own bytes if it has them, or else its encoding.
func (p *Pipe) Write(f frame.Frame) {
	if f.Raw == nil {
		f.Raw = p.framing.Encode(f)
	}
	p.pass(f.Raw, len(f.Data) == 0)
}

func (p *Pipe) pass(raw []byte, empty bool) {
	if !empty {
		p.last = raw
	}
	if len(p.out)+len(raw) > 4*chunk && p.Flush() == nil && len(raw) > chunk {
		_, p.err = p.dst.Write(raw)
		return
	}
	p.out = append(p.out, raw...)
}

// Flush sends what is queued, and returns the first error in doing so.
func (p *Pipe) Flush() error {
	if len(p.out) > 0 && p.err == nil {
		_, p.err = p.dst.Write(p.out)
	}
	p.out = p.out[:0]
	return p.err
}
