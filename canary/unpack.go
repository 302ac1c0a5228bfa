package canary

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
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
	var r io.Reader
	open := decompressor(openDeflate)
	switch {
	case data[0] == 0x78 && data[1]&0x20 == 0 && binary.BigEndian.Uint16(data)%31 == 0: // zlib
		data = data[2:]
		r = s.unpackers.inflate(data)
	case string(data[:4]) == "PK\x03\x04" && len(data) > zipHeader:
		data = data[min(zipHeader+int(binary.LittleEndian.Uint16(data[26:]))+int(binary.LittleEndian.Uint16(data[28:])), len(data)):]
		r = s.unpackers.inflate(data)
	case string(data[:3]) == "\x1f\x8b\x08":
		source := bytes.NewReader(data)
		members, err := gzip.NewReader(source)
		if err != nil {
			return
		}
		members.Multistream(len(data) <= *unjoined+gzipHeader)
		defer func() { *unjoined = min(*unjoined, source.Len()) }()
		r, open = members, openGzip
	case string(data[:4]) == "\x28\xb5\x2f\xfd":
		open = openZstd
	case string(data[:3]) == "BZh" && string(data[4:8]) == "1AY&":
		open = openBzip2
	default:
		return
	}
	if r == nil {
		opened, err := open(bytes.NewReader(data))
		if err != nil {
			return
		}
		defer opened.Close()
		r = opened
	}
	if err := s.scanStream(r, layer); errors.Is(err, io.ErrUnexpectedEOF) && layer == 0 && s.cut != nil {
		s.cut(data, open)
	}
}

type decompressor func(io.Reader) (io.ReadCloser, error)

func openDeflate(r io.Reader) (io.ReadCloser, error) { return flate.NewReader(r), nil }
func openGzip(r io.Reader) (io.ReadCloser, error)    { return gzip.NewReader(r) }
func openBzip2(r io.Reader) (io.ReadCloser, error)   { return io.NopCloser(bzip2.NewReader(r)), nil }

func openZstd(r io.Reader) (io.ReadCloser, error) {
	d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxUnpacked))
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}

// unpackBare tries the formats that have no signature, on a whole part.
func (s *search) unpackBare(part []byte) {
	if !utf8.Valid(part) {
		_, _ = s.scanStream(s.unpackers.inflate(part), 0), s.scanStream(brotli.NewReader(bytes.NewReader(part)), 0)
	}
}

func (u *unpackers) inflate(data []byte) io.Reader {
	if u.deflate == nil {
		u.deflate = flate.NewReader(nil)
	}
	_ = u.deflate.(flate.Resetter).Reset(bytes.NewReader(data), nil) // never fails
	return u.deflate
}

func (s *search) scanStream(r io.Reader, layer int) error {
	// What was read before an error still counts: a leak may be cut short.
	data, err := io.ReadAll(io.LimitReader(r, int64(s.allowance)))
	s.allowance -= len(data) + attemptCost
	s.scan(data, layer+1)
	return err
}
