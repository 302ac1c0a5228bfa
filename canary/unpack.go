package canary

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"io"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// attemptCost is charged to a search for each stream that it tries, so that
// data made of false starts is bounded too.
const attemptCost = 1 << 10

// unpackers keeps the one decompressor that random data often calls for.
type unpackers struct{ deflate io.ReadCloser }

// unpack scans each compressed stream in data, wherever it starts: in an
// upload, an archive or a PDF.
func (s *search) unpack(data []byte, layer int) {
	for _, lead := range []byte("\x1f\x78\x28PB") {
		unjoined := len(data)
		for rest := data; s.allowance > 0; rest = rest[1:] {
			i := bytes.IndexByte(rest, lead)
			if i < 0 || len(rest)-i < window {
				break
			}
			rest = rest[i:]
			s.unpackAt(rest, layer, &unjoined)
		}
	}
}

// unpackAt reads adjoining gzip members as one stream. Unjoined is how much of
// the data is after the last such, so that each member is joined only once.
func (s *search) unpackAt(data []byte, layer int, unjoined *int) {
	const zipHeader, gzipHeader = 30, 10
	switch {
	case data[0] == 0x78 && data[1]&0x20 == 0 && binary.BigEndian.Uint16(data)%31 == 0: // zlib
		s.scanStream(s.unpackers.inflate(data[2:]), layer)
	case string(data[:3]) == "\x1f\x8b\x08":
		source := bytes.NewReader(data)
		if r, err := gzip.NewReader(source); err == nil {
			r.Multistream(len(data) <= *unjoined+gzipHeader)
			s.scanStream(r, layer)
			*unjoined = min(*unjoined, source.Len())
		}
	case string(data[:4]) == "\x28\xb5\x2f\xfd":
		if r, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxDerived)); err == nil {
			s.scanStream(r, layer)
			r.Close()
		}
	case string(data[:3]) == "BZh" && string(data[4:8]) == "1AY&":
		s.scanStream(bzip2.NewReader(bytes.NewReader(data)), layer)
	case string(data[:4]) == "PK\x03\x04" && len(data) > zipHeader:
		start := zipHeader + int(binary.LittleEndian.Uint16(data[26:])) + int(binary.LittleEndian.Uint16(data[28:]))
		s.scanStream(s.unpackers.inflate(data[min(start, len(data)):]), layer)
	}
}

// unpackBare tries the formats that have no signature, on a whole part.
func (s *search) unpackBare(part []byte) {
	if !utf8.Valid(part) {
		s.scanStream(s.unpackers.inflate(part), 0)
		s.scanStream(brotli.NewReader(bytes.NewReader(part)), 0)
	}
}

func (u *unpackers) inflate(data []byte) io.Reader {
	if u.deflate == nil {
		u.deflate = flate.NewReader(nil)
	}
	_ = u.deflate.(flate.Resetter).Reset(bytes.NewReader(data), nil) // never fails
	return u.deflate
}

func (s *search) scanStream(r io.Reader, layer int) {
	// What was read before an error still counts: a leak may be cut short.
	data, _ := io.ReadAll(io.LimitReader(r, int64(s.allowance)))
	s.allowance -= len(data) + attemptCost
	s.scan(data, layer+1)
}
