package frame

import (
	"bufio"
	"bytes"
	"slices"
)

// Lines is newline-delimited JSON.
type Lines struct{}

// MediaType implements [Framing].
func (Lines) MediaType() string { return "application/x-ndjson" }

// Split implements [Framing].
func (Lines) Split() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data)
		if i := bytes.IndexByte(data[searched:], '\n'); i >= 0 {
			end = searched + i + 1
		} else if !atEOF || end == 0 {
			searched = end
			return 0, nil, nil
		}
		searched = 0
		return end, data[:end], nil
	}
}

// Decode implements [Framing].
func (Lines) Decode(raw []byte) (Frame, error) {
	return Frame{Data: bytes.TrimSpace(raw), Raw: raw, Open: !bytes.HasSuffix(raw, []byte("\n"))}, nil
}

// Encode implements [Framing].
func (Lines) Encode(f Frame) []byte { return slices.Concat(f.Data, []byte("\n")) }
