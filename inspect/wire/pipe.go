package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"math"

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
}

// NewPipe returns a pipe from src to dst.
func NewPipe(f frame.Framing, dst io.Writer, src io.Reader, lim Limits) *Pipe {
	return &Pipe{framing: f, limits: lim, src: src, dst: dst}
}

// Frames ranges over the source, and stops after an error.
func (p *Pipe) Frames() iter.Seq2[frame.Frame, error] {
	return func(yield func(frame.Frame, error) bool) {
		scanner := bufio.NewScanner(source{p})
		scanner.Buffer(make([]byte, 8<<10), int(min(p.limits.Body, math.MaxInt32-1))+1)
		scanner.Split(p.framing.Split())
		for scanner.Scan() {
			f, err := p.framing.Decode(bytes.Clone(scanner.Bytes()))
			if err = cmp.Or(p.limits.Fits(len(f.Raw)), err); !yield(f, err) || err != nil {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(frame.Frame{}, cmp.Or(p.limits.Fits(math.MaxInt), err))
		} else if err != nil {
			yield(frame.Frame{}, err)
		}
	}
}

type source struct{ *Pipe }

func (s source) Read(buffer []byte) (int, error) {
	if err := s.Flush(); err != nil {
		return 0, err
	}
	return s.src.Read(buffer)
}

// Write queues a frame: its own bytes if it has them, or else its encoding.
func (p *Pipe) Write(f frame.Frame) {
	if f.Raw == nil {
		f.Raw = p.framing.Encode(f)
	}
	p.out = append(p.out, f.Raw...)
}

// Flush sends what is queued, and returns the first error in doing so.
func (p *Pipe) Flush() error {
	if len(p.out) > 0 && p.err == nil {
		_, p.err = p.dst.Write(p.out)
	}
	p.out = p.out[:0]
	return p.err
}
