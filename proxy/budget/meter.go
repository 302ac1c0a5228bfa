package budget

import (
	"io"
	"sync/atomic"
)

// A Meter is a reader that takes memory for what it has read.
type Meter struct {
	share *Share
	src   io.Reader
	taken atomic.Int64
}

// Meter returns src with its bytes counted in the share.
func (s *Share) Meter(src io.Reader) *Meter { return &Meter{share: s, src: src} }

// Read returns the bytes that it has read even when there is no memory for them.
func (m *Meter) Read(p []byte) (int, error) {
	n, err := m.src.Read(p)
	if full := m.share.Take(int64(n)); full != nil {
		return n, full
	}
	m.taken.Add(int64(n))
	return n, err
}

// Then makes the meter read from another source, and returns it.
func (m *Meter) Then(src io.Reader) *Meter {
	m.src = src
	return m
}

// Drain returns dst for a stream that is relayed piece by piece: each write
// hands back the memory of what was read before it.
func (m *Meter) Drain(dst io.Writer) io.Writer { return drain{m, dst} }

type drain struct {
	meter *Meter
	dst   io.Writer
}

func (d drain) Write(p []byte) (int, error) {
	defer d.meter.share.Give(d.meter.taken.Swap(0))
	return d.dst.Write(p)
}
