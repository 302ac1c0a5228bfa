package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"belay/inspect/wire/defuse"
	"belay/inspect/wire/frame"
)

// ErrCutShort is the error for a stream that ends before its reply does.
var ErrCutShort = errors.New("the stream ended before the reply was complete")

// Streamed reports whether a response with this header is a stream of events.
func Streamed(d Dialect, response http.Header) bool {
	mediaType := strings.ToLower(response.Get("Content-Type"))
	return strings.HasPrefix(mediaType, d.Framing().MediaType())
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
	if err := r.read(e); err != nil {
		return nil, err
	}
	r.rule()
	r.edit(e)
	return e.Patch.Apply(body), nil
}

// guardMislabelled guards a stream that came without its content type. Clients
// that asked for a stream read it as one regardless.
func guardMislabelled(d Dialect, body []byte, g Guard, lim Limits) ([]byte, error) {
	var out bytes.Buffer
	if err := GuardStream(d, &out, bytes.NewReader(body), g, lim); err != nil {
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

// A relay follows one reply.
type relay struct {
	dialect Dialect
	limits  Limits
	pipe    *Pipe

	id     string
	failed bool
	prose  prose
	calls  proposals

	waiting     []*Event
	waitingSize int
	stopped     bool
	ruled       bool
	ruling      *Ruling
}

func newRelay(d Dialect, g Guard, lim Limits) *relay {
	return &relay{dialect: d, limits: lim, prose: prose{guard: g, lanes: map[int]*defuse.Text{}, loads: map[string]bool{}}}
}

func (r *relay) stream() error {
	for f, err := range r.pipe.Frames() {
		if err != nil {
			return err
		}
		if err := r.take(f); err != nil {
			return err
		}
	}
	if !r.stopped {
		return ErrCutShort
	}
	return r.finish()
}

func (r *relay) take(f frame.Frame) (err error) {
	e := &Event{Frame: f}
	switch data := bytes.TrimSpace(f.Data); {
	case string(data) == "[DONE]":
		e.Last = true
	case len(data) > 0:
		if e.Root, err = Parse(f.Data, r.limits.Depth); err != nil {
			return fmt.Errorf("an event is cut off or malformed: %w", err)
		}
		if err := r.read(e); err != nil {
			return err
		}
	}
	if r.ruled && len(e.Pieces)+len(e.texts) > 0 {
		return errors.New("the stream went on after the end of the reply")
	}
	r.waiting, r.waitingSize = append(r.waiting, e), r.waitingSize+len(f.Raw)
	if err := r.limits.Fits(max(r.waitingSize, r.prose.size)); err != nil {
		return err
	}
	r.stopped = r.stopped || e.Stopped || e.Last
	if e.Last {
		return r.finish()
	}
	r.deliver()
	return nil
}

// read has the dialect mark an event, and adds what it holds to the reply.
func (r *relay) read(e *Event) error {
	r.dialect.Read(e)
	if e.ID != "" {
		r.id = e.ID
	}
	r.failed = r.failed || e.Failed
	for i := range e.texts {
		r.prose.add(&e.texts[i])
	}
	pieces := e.Pieces[:0]
	for _, p := range e.Pieces {
		if r.calls.add(&p) {
			pieces = append(pieces, p)
		}
	}
	e.Pieces = pieces
	return e.Root.Err()
}

func (r *relay) finish() error {
	if !r.ruled {
		// The guard may wait on a person, and the text before the calls should not.
		if err := r.pipe.Flush(); err != nil {
			return err
		}
		r.rule()
	}
	r.deliver()
	return nil
}

func (r *relay) rule() {
	r.ruled, r.ruling = true, rule(Reply{ID: r.id, Failed: r.failed}, &r.prose, r.calls.all, r.limits.Depth)
}

// deliver sends on the events that need wait no longer, in order.
func (r *relay) deliver() {
	for len(r.waiting) > 0 && r.ready(r.waiting[0]) {
		e := r.waiting[0]
		r.waiting, r.waitingSize = r.waiting[1:], r.waitingSize-len(e.Raw)
		r.edit(e)
		for _, f := range e.Before {
			r.pipe.Write(f)
		}
		switch {
		case e.dropped:
		case e.Patch.Changed():
			r.pipe.Write(e.With(e.Patch.Apply(e.Data)))
		default:
			r.pipe.Write(e.Frame)
		}
	}
}

func (r *relay) ready(e *Event) bool {
	return r.ruled || len(e.Pieces) == 0 && !e.Stopped && !e.Open &&
		!slices.ContainsFunc(e.texts, func(t text) bool { return !t.settled() })
}

func (r *relay) edit(e *Event) {
	for i := range e.texts {
		e.texts[i].defuse(&e.Patch)
	}
	if r.ruling != nil {
		r.ruling.apply(r.dialect, e)
	}
}
