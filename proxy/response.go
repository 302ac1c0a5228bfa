package proxy

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"belay/proxy/budget"
	"belay/proxy/coding"
)

// guardWhole passes a response's whole body through guard. What guard returns
// unchanged is relayed in its original bytes, compression included.
func (x *exchange) guardWhole(resp *http.Response, guard func([]byte) ([]byte, error)) (*http.Response, error) {
	upstream := resp.Body
	raw, err := x.bodies.ReadAll(upstream, resp.ContentLength)
	if err != nil && !errors.Is(err, coding.ErrTooLarge) && !errors.Is(err, budget.ErrFull) {
		_ = upstream.Close()
		return nil, err
	}
	var body, guarded []byte
	if err == nil {
		body, err = x.bodies.Decode(resp.Header, raw)
	}
	if err == nil && len(body) > 0 {
		guarded, err = guard(body)
	}
	switch {
	case err != nil && x.inspector.Observing():
		x.record(x.unreadableReply(err))
		resp.Body = readCloser{io.MultiReader(bytes.NewReader(raw), upstream), upstream}
		return resp, nil
	case err != nil:
		_ = upstream.Close()
		return nil, x.unreadableReply(err)
	case bytes.Equal(guarded, body) || x.inspector.Observing():
		setBody(resp, raw)
	default:
		dropDigests(resp.Header)
		setBody(resp, guarded)
	}
	return resp, upstream.Close()
}

// guardStream passes a response's body through guard as it comes. It is
// relayed decompressed, since an edit may come after the header has gone.
func (x *exchange) guardStream(resp *http.Response, guard func(dst io.Writer, src io.Reader) error) *http.Response {
	upstream, header := resp.Body, resp.Header.Clone()
	run := func(dst io.Writer, src io.Reader) error {
		err := recovering(func() error {
			decoded, err := x.bodies.NewReader(header, src)
			if err != nil {
				return err
			}
			x.meter = x.bodies.Share.Meter(decoded)
			return guard(idleWriter{x.meter.Drain(dst), dst}, x.meter)
		})
		if err != nil && x.r.Context().Err() == nil {
			x.record(x.unreadableReply(err))
		}
		return err
	}
	reader, writer := io.Pipe()
	resp.Body, resp.ContentLength = readCloser{reader, closers{reader, upstream}}, -1
	if x.inspector.Observing() {
		go func() {
			tee := &laggingTee{src: upstream, dst: writer}
			_ = run(io.Discard, tee)
			_, err := io.Copy(io.Discard, tee)
			writer.CloseWithError(errors.Join(err, tee.flush()))
		}()
		return resp
	}
	dropDigests(resp.Header)
	go func() { writer.CloseWithError(run(writer, upstream)) }()
	return resp
}

// A laggingTee copies what is read from it to dst, but only once its reader
// asks for more. So the agent never has a call before belay has ruled on it.
type laggingTee struct {
	src  io.Reader
	dst  io.Writer
	last []byte
}

func (t *laggingTee) Read(p []byte) (int, error) {
	if err := t.flush(); err != nil {
		return 0, err
	}
	n, err := t.src.Read(p)
	t.last = append(t.last, p[:n]...)
	return n, err
}

func (t *laggingTee) flush() (err error) {
	if len(t.last) > 0 {
		_, err = t.dst.Write(t.last)
		t.last = t.last[:0]
	}
	return err
}

// A watchedBody notes a failure, of which goproxy says nothing.
type watchedBody struct {
	io.ReadCloser
	broken *bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		*b.broken = true
	}
	return n, err
}

type readCloser struct {
	io.Reader
	io.Closer
}

type closers []io.Closer

func (all closers) Close() (err error) {
	for _, c := range all {
		err = errors.Join(err, c.Close())
	}
	return err
}
