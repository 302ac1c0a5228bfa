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
	root, err := Parse(body, lim.Depth)
	if err != nil {
		return nil, err
	}
	r, e := newRelay(d, g, lim), &Event{Root: root}
	d.Read(e)
	marks := r.note(e)
	if err := e.err(); err != nil {
		return nil, err
	}
	r.rule()
	if err := r.edit(e, marks); err != nil {
		return nil, err
	}
	return e.Patch.Apply(body), nil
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
// If nothing was refused, dst gets the same bytes.
//
// On an error, whatever waited is discarded and dst gets the dialect's error
// event. The caller should then break the connection.
func GuardStream(d Dialect, dst io.Writer, src io.Reader, g Guard, lim Limits) error {
	r := newRelay(d, g, lim)
	r.pipe = NewPipe(d.Framing(), dst, src, lim)
	err := r.stream()
	if err != nil {
		r.pipe.Write(d.Fault("belay could not relay the model's reply: " + err.Error()))
	}
	return errors.Join(err, r.pipe.Flush())
}
