package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"belay/canary"
	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/wire/httpapi"
	"belay/proxy/coding"
)

const (
	// streamFrom is the size from which an opaque body is searched as it goes, and not first.
	streamFrom = 8 << 20
	// uploadBlock is how much of it is searched at a time, and how much is always kept back.
	uploadBlock = 1 << 20
	// refusedUploadWait is how long belay reads on after a refusal: many clients hear none while they write.
	refusedUploadWait = 10 * time.Second
)

// An upload relays a large opaque body. Its host gets a block only when the next
// has been searched too, so a refusal leaves it with a body that never ends.
type upload struct {
	x       *exchange
	head    []byte
	outline []byte
	// envelope stands for the head, which is let go, and for the stated length.
	envelope func() decision.Envelope
	search   *canary.Stream
	// ruled is how many of the search's hits have been ruled on.
	ruled int

	out      *io.PipeWriter
	kept     []byte
	searched int
	// stopped gets the response with which belay has ended the upload.
	stopped chan *http.Response
}

// readUpload returns nil for a body that is to be read whole.
func (x *exchange) readUpload() *upload {
	from, size := min(streamFrom, x.limits.Body), x.r.ContentLength
	if size >= 0 && size <= from || x.mcp || len(coding.Of(x.r.Header)) > 0 {
		return nil
	}
	control := http.NewResponseController(x.w)
	_ = control.SetReadDeadline(time.Now().Add(bodyWait))
	head, err := io.ReadAll(x.bodies.Share.Meter(io.LimitReader(x.r.Body, from+1)))
	_ = control.SetReadDeadline(time.Time{})
	if fits := size >= 0 && size <= x.limits.Body; err == nil && int64(len(head)) > from && (!fits || !isText(head)) {
		if outline, err := httpapi.Outline(x.r.Header.Get("Content-Type"), bytes.NewReader(head)); err == nil {
			return &upload{x: x, head: head, outline: outline, search: x.inspector.Search(), stopped: make(chan *http.Response, 1)}
		}
	}
	x.bodies.Share.Give(int64(len(head)))
	x.r.Body = readCloser{io.MultiReader(bytes.NewReader(head), &stickyReader{src: x.r.Body, err: err}), x.r.Body}
	x.unread = x.r.Body
	return nil
}

// A stickyReader repeats its first error. A request's body gives io.EOF after
// one, and so would seem whole.
type stickyReader struct {
	src io.Reader
	err error
}

func (r *stickyReader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.src.Read(p)
	}
	return n, r.err
}

// relay rules on the request with what its head holds, and sends it.
func (u *upload) relay() (*http.Response, error) {
	x := u.x
	_, _ = u.search.Write(u.head) // never fails
	u.searched = len(u.head)
	u.envelope = sync.OnceValue(func() decision.Envelope {
		e := x.envelope(u.head)
		e.Upload = max(len(u.head), int(x.r.ContentLength))
		e.Body = digest.Of(e.Body, strconv.Itoa(e.Upload)).String()
		return e
	})
	attempt, refused := u.rule()
	if refused != nil {
		_ = u.search.Close()
		u.skipRest()
		return refused, nil
	}
	x.allowPrivate(attempt)
	body, out := io.Pipe()
	x.unread, u.out = body, out
	context.AfterFunc(x.r.Context(), func() { _ = body.Close() })
	go func() { out.CloseWithError(recovering(u.pump)) }()
	resp, err := x.sendTool(attempt, nil, nil)
	if err != nil && len(u.stopped) > 0 {
		u.skipRest()
		return <-u.stopped, nil
	}
	return resp, err
}

func (u *upload) skipRest() {
	_ = http.NewResponseController(u.x.w).SetReadDeadline(time.Now().Add(refusedUploadWait))
	_, _ = io.Copy(io.Discard, u.x.r.Body)
}

// rule rules on the outline and the hits so far.
func (u *upload) rule() (_ *inspect.Attempt, refused *http.Response) {
	x := u.x
	call, err := httpapi.Read(x.r, u.outline, x.limits)
	if err != nil && !x.inspector.Observing() {
		return nil, x.refuse(x.unreadable(err))
	}
	request, at := x.toolRequest(nil, call), x.Exchange
	request.Found, at.Arrived = u.search.Hits(), time.Now()
	u.ruled = len(request.Found)
	at.Envelope = u.envelope
	attempt := x.inspector.Attempt(x.r.Context(), at, request)
	if ruling, refused := attempt.Refusal(); refused {
		return nil, x.errorResponse(http.StatusForbidden, ruling)
	}
	return attempt, nil
}

var errUploadRefused = errors.New("the upload was refused")

// ruleAgain ends the upload if what has come to light stands against it.
func (u *upload) ruleAgain(newFields bool) error {
	if newFields || len(u.search.Hits()) > u.ruled {
		if _, refused := u.rule(); refused != nil { //nolint:bodyclose // by goproxy
			u.stopped <- refused
			return errUploadRefused
		}
	}
	return nil
}

func (u *upload) pump() error {
	defer u.search.Close()
	body := &stickyReader{src: io.TeeReader(io.MultiReader(bytes.NewReader(u.head), u.x.r.Body), u)}
	u.envelope()
	u.head = nil
	outline, unread := httpapi.Outline(u.x.r.Header.Get("Content-Type"), body)
	if _, err := io.Copy(io.Discard, body); err != nil {
		return err
	}
	if unread != nil && !u.x.inspector.Observing() {
		u.stopped <- u.x.refuse(u.x.unreadable(unread)) //nolint:bodyclose // by goproxy
		return unread
	}
	_ = u.x.r.Trailer.Write(u.search)
	_ = u.search.Close()
	newFields := !bytes.Equal(outline, u.outline)
	u.outline = outline
	if err := u.ruleAgain(newFields); err != nil {
		return err
	}
	_, err := u.out.Write(u.kept)
	return err
}

// Write takes the body's next bytes.
func (u *upload) Write(p []byte) (int, error) {
	seen := min(u.searched, len(p))
	u.searched -= seen
	_, _ = u.search.Write(p[seen:])
	if u.kept = append(u.kept, p...); len(u.kept) < 2*uploadBlock {
		return len(p), nil
	}
	if err := u.ruleAgain(false); err != nil {
		return 0, err
	}
	ready := len(u.kept) - uploadBlock
	_, err := u.out.Write(u.kept[:ready])
	u.kept = append(u.kept[:0], u.kept[ready:]...)
	return len(p), err
}
