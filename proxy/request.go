package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"belay/inspect/wire/sigv4"
)

// bodyWait bounds how long a client may take to send a body that belay reads whole.
const bodyWait = 2 * time.Minute

// readBody returns the request's body, decompressed.
func (x *exchange) readBody() (body []byte, err error) {
	if x.r.ContentLength != 0 {
		control := http.NewResponseController(x.w)
		_ = control.SetReadDeadline(time.Now().Add(bodyWait))
		x.raw, err = x.bodies.ReadAll(x.r.Body, x.r.ContentLength)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, &refusal{status: http.StatusRequestTimeout, rule: ruleUnreadable, cause: "the body took over the limit of " + bodyWait.String()}
		}
		_ = control.SetReadDeadline(time.Time{})
	}
	if err == nil {
		x.unread = nil
		body, err = x.bodies.Decode(x.r.Header, x.raw)
	}
	if err != nil {
		return nil, x.unreadable(err)
	}
	return body, nil
}

// send forwards the request: as it came, or with an edited body in plain form.
func (x *exchange) send(ctx context.Context, edited []byte) (*http.Response, error) {
	if err := x.readForSignature(); err != nil {
		return nil, err
	}
	out, body, err := x.outgoing(ctx, edited)
	if err != nil {
		return nil, err
	}
	resp, err := x.deliver(out, body, x.target, x.private, x.bodies)
	if errors.Is(err, errPrivate) {
		return nil, x.privateAddress()
	}
	if errors.Is(err, errOwn) {
		return nil, &refusal{status: http.StatusForbidden, rule: "own-address", cause: errOwn.Error()}
	}
	return resp, err
}

func (x *exchange) privateAddress() *refusal {
	f := unsent(http.StatusForbidden, "private-address", errPrivate.Error())
	f.hint = "BELAY_ALLOW_HOSTS=" + x.target.String()
	return f
}

// outgoing returns the request to send, and its body unless that is streamed.
func (x *exchange) outgoing(ctx context.Context, edited []byte) (*http.Request, []byte, error) {
	out := x.r.WithContext(ctx)
	out.Close = false
	if _, ok := out.Header["User-Agent"]; !ok {
		out.Header["User-Agent"] = nil // keeps net/http from adding its own
	}
	body := x.raw
	if edited != nil {
		body, out.Header, out.ContentLength, out.TransferEncoding = edited, out.Header.Clone(), int64(len(edited)), nil
		dropDigests(out.Header)
		if x.Signer != nil && sigv4.Of(out) != nil && !x.Secrets().Signs(out, x.target.String()) {
			if err := x.Signer.Sign(ctx, out, edited); err != nil {
				return nil, nil, &refusal{status: http.StatusBadGateway, rule: ruleUpstream, cause: "belay could not sign the edited request: " + err.Error()}
			}
		}
	}
	switch {
	case out.ContentLength == 0:
		out.Body = http.NoBody
	case x.unread != nil:
		// Or net/http would cut the body off if the host began its answer early.
		_ = http.NewResponseController(x.w).EnableFullDuplex()
		out.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), x.unread))
		return out, nil, nil
	default:
		// With GetBody, a pooled connection that has gone stale costs nothing.
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		if out.Body, _ = out.GetBody(); x.parking != nil {
			x.parking.setBody(out, body, edited != nil)
		}
	}
	return out, body, nil
}

// dropDigests removes the headers that describe a body which has been replaced.
func dropDigests(h http.Header) {
	for _, name := range []string{"Content-Encoding", "Content-Length", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest", "Etag"} {
		delete(h, name)
	}
}
