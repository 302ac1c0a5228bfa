// Package coding undoes HTTP content codings within a size limit. Start at
// [Decode] for a whole body, or [NewReader] for a stream.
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
	// maxWindow is what zstd's highest levels ask for when they do not know the size.
	maxWindow = 128 << 20
)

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
func NewReader(header http.Header, r io.Reader) (io.Reader, error) {
	names := Of(header)
	if len(names) > maxCodings {
		return nil, fmt.Errorf("the body has %d content codings, and belay undoes at most %d", len(names), maxCodings)
	}
	for _, name := range slices.Backward(names) {
		var err error
		if r, err = decoder(name, r); err != nil {
			return nil, fmt.Errorf("content coding %.20q: %w", name, err)
		}
	}
	return r, nil
}

func decoder(name string, r io.Reader) (io.Reader, error) {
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
		// With a concurrency of one it starts no goroutine, and needs no Close.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	}
	return nil, errors.New("belay reads only gzip, deflate, br and zstd")
}

// Decode returns the decoded form of body, which is body itself if it has no coding.
func Decode(header http.Header, body []byte, limit int64) ([]byte, error) {
	if len(body) == 0 || len(Of(header)) == 0 {
		return body, nil
	}
	r, err := NewReader(header, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	decoded, err := ReadAll(r, -1, limit)
	if err != nil {
		return nil, fmt.Errorf("once decompressed: %w", err)
	}
	return decoded, nil
}

// ReadAll reads r, whose size is negative if unknown. With an error it returns
// what it has read; a size that is known to be too large reads nothing.
func ReadAll(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, ErrTooLarge
	}
	if size >= 0 {
		body := make([]byte, size)
		n, err := io.ReadFull(r, body)
		return body[:n], err
	}
	body, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(body)) > limit {
		err = ErrTooLarge
	}
	return body, err
}
