// Package coding undoes HTTP content codings within a size limit. Start at
// [Limit.Decode] for a whole body, or [Limit.NewReader] for a stream.
package coding

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"belay/proxy/budget"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// ErrTooLarge is returned for a body over its limit.
var ErrTooLarge = errors.New("the body is over the limit")

const (
	maxCodings = 3
	// httpWindow is the largest zstd window that HTTP allows. Encoders at their
	// highest levels ask for more when they do not know the size.
	httpWindow, maxWindow = 8 << 20, 32 << 20
)

// A Limit bounds the bodies of one exchange.
type Limit struct {
	// Size is the most that a body may hold, before and after decoding.
	Size int64
	// Share, if set, is where memory is taken for what is read whole.
	Share *budget.Share
}

// Of lists the codings that header declares, in the order they were applied.
func Of(header http.Header) []string {
	var names []string
	for _, value := range header["Content-Encoding"] {
		for name := range strings.SplitSeq(strings.ToLower(value), ",") {
			// aws-chunked frames an upload for its signature, and hides none of it.
			if name = strings.TrimSpace(name); name != "" && name != "identity" && name != "aws-chunked" {
				names = append(names, name)
			}
		}
	}
	return names
}

// NewReader returns the decoded form of r.
func (l Limit) NewReader(header http.Header, r io.Reader) (io.Reader, error) {
	names := Of(header)
	if len(names) > maxCodings {
		return nil, fmt.Errorf("the body has %d content codings, and belay undoes at most %d", len(names), maxCodings)
	}
	for _, name := range slices.Backward(names) {
		var err error
		if r, err = l.decoder(name, r); err != nil {
			return nil, fmt.Errorf("content coding %.20q: %w", name, err)
		}
	}
	return r, nil
}

func (l Limit) decoder(name string, r io.Reader) (io.Reader, error) {
	switch name {
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "deflate":
		// Clients accept this coding with and without its zlib header.
		buffered := bufio.NewReader(r)
		if head, _ := buffered.Peek(2); len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			return zlib.NewReader(buffered)
		}
		return flate.NewReader(buffered), nil
	case "br":
		return brotli.NewReader(r), nil
	case "zstd":
		return l.zstd(bufio.NewReader(r))
	}
	return nil, errors.New("belay reads only gzip, deflate, br and zstd")
}

// zstd takes a share for the window, which the decoder allocates at once however
// small the body is.
func (l Limit) zstd(r *bufio.Reader) (io.Reader, error) {
	var frame zstd.Header
	head, _ := r.Peek(zstd.HeaderMaxSize)
	_ = frame.Decode(head) // the decoder reports a bad header
	if frame.SingleSegment {
		frame.WindowSize = frame.FrameContentSize
	}
	if frame.FrameContentSize > uint64(l.Size) {
		return nil, ErrTooLarge
	}
	window := min(frame.WindowSize, max(maxWindow, uint64(l.Size)))
	if err := l.Share.Take(int64(window)); err != nil {
		return nil, err
	}
	// With a concurrency of one it starts no goroutine, and needs no Close.
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(max(window, httpWindow)))
}

// Decode returns the decoded form of body, which is body itself if it has no
// coding. With an error it returns what it has decoded.
func (l Limit) Decode(header http.Header, body []byte) ([]byte, error) {
	if len(body) == 0 || len(Of(header)) == 0 {
		return body, nil
	}
	r, err := l.NewReader(header, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	decoded, err := l.ReadAll(r, -1)
	if err != nil {
		return decoded, fmt.Errorf("once decompressed: %w", err)
	}
	return decoded, nil
}

// ReadAll reads r, whose size is negative if unknown. With an error it returns
// what it has read; a size that is known to be too large reads nothing.
func (l Limit) ReadAll(r io.Reader, size int64) ([]byte, error) {
	if size > l.Size {
		return nil, ErrTooLarge
	}
	if size >= 0 {
		if err := l.Share.Take(size); err != nil {
			return nil, err
		}
		body := make([]byte, size)
		n, err := io.ReadFull(r, body)
		return body[:n], err
	}
	body, err := io.ReadAll(l.Share.Meter(io.LimitReader(r, l.Size+1)))
	if int64(len(body)) > l.Size {
		err = ErrTooLarge
	}
	return body, err
}
