package proxy

import (
	"context"
	"errors"
	"io"
	"net/http"

	"belay/inspect"
	"belay/inspect/wire"
	"belay/inspect/wire/a2a"
	"belay/proxy/budget"
	"belay/proxy/coding"
)

// Beside MCP's, a response is read whole up to maxOverheard. Of a larger one
// only the opening is, which is as much as an agent would show its model.
const (
	maxOverheard = 2 << 20
	opening      = 256 << 10
)

// overhear shows a response's text to the attempt as it passes, just ahead of
// its last bytes. The response is never changed. Its Content-Type does not
// count: the page's author chooses that.
func (x *exchange) overhear(resp *http.Response, attempt *inspect.Attempt, sent []byte) {
	if resp.Body == http.NoBody {
		return
	}
	limit, most := coding.Limit{Size: maxOverheard, Share: x.bodies.Share}, maxOverheard
	if resp.ContentLength > maxOverheard {
		most = opening
	}
	resp.Body = &overheardBody{ReadCloser: resp.Body, share: limit.Share, most: most, heard: func(raw []byte) error {
		// What decodes of a body that is cut short is what the agent gets too.
		body, err := limit.Decode(resp.Header, raw)
		if resp.StatusCode < http.StatusMultipleChoices && x.inspector.Policy().NamesHost(x.target.String()) {
			if attempt.OfferedUploads(x.r.URL, sent, body); x.asksForSecret() {
				x.inspector.OwnSecrets(body)
			}
		}
		if x.a2a {
			body = []byte(a2a.Said(body, x.limits))
		}
		hearText(x.r.Context(), attempt, body, len(raw) > most || len(body) > most)
		return err
	}}
}

func hearText(ctx context.Context, attempt *inspect.Attempt, body []byte, large bool) {
	if large {
		body = body[:min(len(body), opening)]
	}
	if isText(body) {
		attempt.Result(ctx, []wire.Part{{Role: wire.Result, Text: string(body)}}, nil)
	}
}

// An overheardBody breaks if there is no memory for it: a text that passed
// unheard could later be taken for the user's own.
type overheardBody struct {
	io.ReadCloser
	share *budget.Share
	most  int
	kept  []byte
	// heard is nil once it has been called.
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
	if b.kept = append(b.kept, p[:n]...); err != nil || len(b.kept) > b.most {
		if err := b.hear(); errors.Is(err, budget.ErrFull) {
			return 0, err
		}
	}
	return n, err
}

// Close hears what a client took before it left.
func (b *overheardBody) Close() error {
	if b.heard != nil {
		_ = b.hear() // there is nothing left to break
	}
	return b.ReadCloser.Close()
}

func (b *overheardBody) hear() error {
	err := b.heard(b.kept)
	b.share.Give(int64(len(b.kept)))
	b.kept, b.heard = nil, nil
	return err
}

// isText tells text from packed or binary data, a ninth of which is control characters.
func isText(body []byte) bool {
	controls := 0
	for _, c := range body {
		if c < ' ' && (c < '\t' || c > '\r') {
			controls++
		}
	}
	return controls*20 < len(body)
}
