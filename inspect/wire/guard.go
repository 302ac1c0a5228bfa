package wire

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/inspect/wire/frame"
)

// ErrCutShort is the error for a stream that ends before its reply does.
var ErrCutShort = errors.New("the stream ended before the reply was complete")

// Streamed reports whether a response with this header is a stream of events.
func Streamed(d Dialect, response http.Header) bool {
	mediaType := strings.ToLower(response.Get("Content-Type"))
	return strings.HasPrefix(mediaType, d.Framing().MediaType())
}

// MayBeReply reports whether a client could find JSON in a body, as it cannot in
// the page that comes with a redirect.
func MayBeReply(body []byte) bool {
	// The bytes that are passed over are those of a byte order mark, and of wide encodings.
	start := slices.IndexFunc(body, func(c byte) bool { return c > ' ' && c < utf8.RuneSelf })
	return start >= 0 && (body[start] == '{' || body[start] == '[') || frame.LooksLikeSSE(body)
}

// GuardReply puts a whole reply to g, and returns it without what g refused.
// If nothing was refused it returns body itself.
func GuardReply(d Dialect, body []byte, g Guard, lim Limits) ([]byte, error) {
	if err := lim.Fits(len(body)); err != nil {
		return nil, err
	}
	if frame.LooksLikeSSE(body) {
		return guardMislabelled(d, body, g, lim)
	}
	for r := newRelay(d, g, lim); ; r = r.following() {
		out, err := r.whole(body)
		if err != nil || r.next == nil {
			return out, err
		}
		if body, err = io.ReadAll(r.next); err != nil {
			return nil, err
		}
	}
}

// whole takes a reply that is not streamed, and returns what the client is to have so far.
func (r *relay) whole(body []byte) ([]byte, error) {
	e, err := r.readWhole(body)
	if err != nil {
		return nil, err
	}
	marks := r.note(e)
	if err := e.err(); err != nil {
		return nil, err
	}
	if err := r.rule(); err != nil {
		return nil, err
	}
	// Most replies need no copy of their blocks.
	if r.ruling != nil || r.seam != nil {
		r.said.note(e)
	}
	r.ask()
	if err := r.edit(e, marks); err != nil {
		return nil, err
	}
	if body = e.Patch.Apply(body); r.seam == nil {
		return body, nil
	}
	if e, err = r.readWhole(body); err != nil {
		return nil, err
	}
	r.seam.Keep(e)
	if body = r.seam.join(r.dialect, e, r.usage); r.approved == nil {
		return body, e.Root.Err()
	}
	if e, err = r.readWhole(body); err != nil {
		return nil, err
	}
	r.addApproved(e)
	return e.Patch.Apply(body), nil
}

func (r *relay) readWhole(body []byte) (*Event, error) {
	root, err := Parse(body, r.limits.Depth)
	if err != nil {
		return nil, err
	}
	e := &Event{Frame: frame.Frame{Data: body}, Root: root}
	r.dialect.Read(e)
	return e, nil
}

// guardMislabelled guards a stream that came without its content type. Clients
// that asked for a stream read it as one regardless.
func guardMislabelled(d Dialect, body []byte, g Guard, lim Limits) ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, len(body)))
	if err := GuardStream(d, out, bytes.NewReader(body), g, lim); err != nil {
		return nil, err
	}
	if bytes.Equal(out.Bytes(), body) {
		return body, nil
	}
	return out.Bytes(), nil
}

// GuardStream copies a streamed reply from src to dst. Text passes at once.
// From the first call on, events wait until the reply is whole and g has ruled.
// If nothing was refused, dst gets the same bytes, and keep-alives between them
// if it is an [IdleWriter] and the wait is long.
//
// On an error, whatever waited is discarded and dst gets the dialect's error
// event. The caller should then break the connection.
func GuardStream(d Dialect, dst io.Writer, src io.Reader, g Guard, lim Limits) error {
	r := newRelay(d, g, lim)
	if patient, ok := dst.(IdleWriter); ok {
		r.idle = &idler{dst: patient}
		dst = r.idle
		defer r.idle.stop()
	}
	r.pipe = NewPipe(d.Framing(), dst, src, lim)
	err := r.stream()
	for err == nil && r.next != nil {
		r.pipe.src = r.next
		r = r.following()
		err = r.stream()
	}
	r.idle.stop()
	if err != nil {
		r.pipe.Write(d.Fault("belay could not relay the model's reply: " + err.Error()))
	}
	return errors.Join(err, r.pipe.Flush())
}
