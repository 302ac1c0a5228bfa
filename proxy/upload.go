package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"belay/canary"
	"belay/inspect"
	"belay/inspect/decision"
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
	// maxHeldUpload bounds the file in which an upload waits for a person.
	maxHeldUpload = 1 << 30
)

// An upload relays a large opaque body. Its host gets a block only when the next
// has been searched too, so a refusal leaves it with a body that never ends.
// One that must be held is first read to its end, so that the answer covers every byte.
type upload struct {
	x       *exchange
	head    []byte
	outline []byte
	sum     *bodySum
	search  *canary.Stream
	// ruled is how many of the search's hits have been ruled on.
	ruled int
	// attempt is the latest ruling that let the upload go.
	attempt *inspect.Attempt

	out *io.PipeWriter
	// held takes the blocks in place of out, once the upload must be held.
	held     *os.File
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
			return &upload{x: x, head: head, outline: outline, sum: x.newBodySum(), search: x.inspector.Search(), stopped: make(chan *http.Response, 1)}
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
	readAll := sync.OnceValue(u.readAll)
	err := u.rule(true)
	if u.held != nil {
		err = readAll()
	}
	if err != nil {
		_ = u.search.Close()
		return u.failed(err)
	}
	attempt := u.attempt
	x.allowPrivate(attempt)
	body, out := io.Pipe()
	x.unread, u.out = body, out
	context.AfterFunc(x.r.Context(), func() { _ = body.Close() })
	go func() {
		out.CloseWithError(recovering(func() error {
			if err := readAll(); err != nil {
				return err
			}
			return u.sendRest()
		}))
	}()
	resp, err := x.sendTool(attempt, nil, nil)
	if err != nil {
		return u.failed(err)
	}
	return resp, nil
}

// failed returns belay's own refusal, if that is what lies behind err.
func (u *upload) failed(err error) (*http.Response, error) {
	if len(u.stopped) == 0 {
		return nil, err
	}
	_ = http.NewResponseController(u.x.w).SetReadDeadline(time.Now().Add(refusedUploadWait))
	_, _ = io.Copy(io.Discard, u.x.r.Body)
	return <-u.stopped, nil
}

func (u *upload) stop(refused *http.Response) error {
	u.stopped <- refused
	return errors.New("the upload was refused")
}

// rule rules on the outline and the hits so far, and returns an error if that ends the upload.
func (u *upload) rule(partial bool) error {
	x := u.x
	call, err := httpapi.Read(x.r, u.outline, x.limits)
	if err != nil && !x.inspector.Observing() {
		return u.stop(x.refuse(x.unreadable(err))) //nolint:bodyclose // by goproxy
	}
	request, at := x.toolRequest(nil, call), x.Exchange
	request.Found, at.Arrived, at.Partial = u.search.Hits(), time.Now(), partial
	u.ruled = len(request.Found)
	at.Envelope = func() decision.Envelope {
		if partial {
			return x.envelopeOf("partial", 0) // which no approval covers
		}
		return x.envelopeOf(u.sum.String(), u.sum.size)
	}
	attempt := x.inspector.Attempt(x.r.Context(), at, request)
	ruling, refused := attempt.Refusal()
	switch {
	case !refused:
		u.attempt = attempt
		return nil
	case !partial || !ruling.Pending():
		return u.stop(x.errorResponse(http.StatusForbidden, ruling)) //nolint:bodyclose // by goproxy
	}
	file, err := os.CreateTemp(x.TempDir, "held-")
	if err != nil {
		return u.cannotHold(err.Error())
	}
	_ = os.Remove(file.Name()) // it lasts while it is open
	context.AfterFunc(x.r.Context(), func() { _ = file.Close() })
	u.held = file
	return nil
}

func (u *upload) cannotHold(why string) error {
	f := &refusal{status: http.StatusRequestEntityTooLarge, rule: "too-large", cause: "the upload needs a person's approval, and belay cannot keep it until then: " + why}
	return u.stop(u.x.refuse(f)) //nolint:bodyclose // by goproxy
}

// readAll takes the body to its end, and rules on what that brought to light.
func (u *upload) readAll() error {
	defer u.search.Close()
	body := &stickyReader{src: io.TeeReader(io.MultiReader(bytes.NewReader(u.head), u.x.r.Body), u)}
	u.head = nil
	outline, unread := httpapi.Outline(u.x.r.Header.Get("Content-Type"), body)
	if _, err := io.Copy(io.Discard, body); err != nil {
		return err
	}
	if unread != nil && !u.x.inspector.Observing() {
		return u.stop(u.x.refuse(u.x.unreadable(unread))) //nolint:bodyclose // by goproxy
	}
	_ = u.x.r.Trailer.Write(u.search)
	_ = u.search.Close()
	if u.held == nil && bytes.Equal(outline, u.outline) && len(u.search.Hits()) == u.ruled {
		return nil
	}
	u.outline = outline
	return u.rule(false)
}

func (u *upload) sendRest() error {
	var rest io.Reader = bytes.NewReader(u.kept)
	if u.held != nil {
		rest = io.MultiReader(io.NewSectionReader(u.held, 0, maxHeldUpload), rest)
	}
	_, err := io.Copy(u.out, rest)
	return err
}

// Write takes the body's next bytes.
func (u *upload) Write(p []byte) (int, error) {
	seen := min(u.searched, len(p))
	u.searched -= seen
	_, _ = u.search.Write(p[seen:])
	u.sum.add(p)
	if u.kept = append(u.kept, p...); len(u.kept) < 2*uploadBlock {
		return len(p), nil
	}
	if u.held == nil && len(u.search.Hits()) > u.ruled {
		if err := u.rule(true); err != nil {
			return 0, err
		}
	}
	ready := len(u.kept) - uploadBlock
	err := u.pass(u.kept[:ready])
	u.kept = append(u.kept[:0], u.kept[ready:]...)
	return len(p), err
}

// pass gives a block that has been searched to the host, or to the file.
func (u *upload) pass(block []byte) error {
	if u.held == nil {
		_, err := u.out.Write(block)
		return err
	}
	if max(int64(u.sum.size), u.x.r.ContentLength) > maxHeldUpload {
		return u.cannotHold("it is over the limit of 1 GiB. Allow the request in the policy")
	}
	if _, err := u.held.Write(block); err != nil {
		return u.cannotHold(err.Error())
	}
	return nil
}
