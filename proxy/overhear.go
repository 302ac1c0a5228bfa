package proxy

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"belay/inspect"
	"belay/inspect/wire"
	"belay/proxy/coding"
	"belay/proxy/room"
)

// maxOverheard is the largest response, beside MCP's, whose origin is remembered.
const maxOverheard = 2 << 20

// overhear shows a response's text to the attempt as it passes, just ahead of
// its last bytes. The response is never changed.
func (x *exchange) overhear(resp *http.Response, attempt *inspect.Attempt) {
	if resp.Body == http.NoBody || resp.ContentLength > maxOverheard || !isText(resp.Header) {
		return
	}
	limit := coding.Limit{Size: maxOverheard, Share: x.bodies.Share}
	resp.Body = &overheardBody{ReadCloser: resp.Body, share: limit.Share, heard: func(raw []byte) error {
		body, err := limit.Decode(resp.Header, raw)
		if err == nil {
			attempt.Result(x.r.Context(), []wire.Part{{Role: wire.Result, Text: string(body)}}, nil)
		}
		return err
	}}
}

// An overheardBody breaks if there is no room for it: a text that passed
// unheard could later be taken for the user's own.
type overheardBody struct {
	io.ReadCloser
	share *room.Share
	kept  []byte
	// heard is nil once it has been called, or the body has proved too large.
	heard func([]byte) error
}

func (b *overheardBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.heard == nil {
		return n, err
	}
	if err := b.share.Take(int64(n)); err != nil {
		return 0, err
	}
	b.kept = append(b.kept, p[:n]...)
	if len(b.kept) <= maxOverheard {
		if err != io.EOF {
			return n, err
		}
		if err := b.heard(b.kept); errors.Is(err, room.ErrFull) {
			return 0, err
		}
	}
	b.share.Give(int64(len(b.kept)))
	b.kept, b.heard = nil, nil
	return n, err
}

func isText(h http.Header) bool {
	name := mediaType(h)
	return strings.HasPrefix(name, "text/") || strings.HasSuffix(name, "json") || strings.HasSuffix(name, "xml") || strings.HasSuffix(name, "yaml")
}
