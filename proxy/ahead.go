package proxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"

	"belay/inspect"
	"belay/inspect/wire"
)

// sendScreened sends a model request once it is screened. Where the judge is
// still at work, the model thinks meanwhile: its answer is kept back, and
// thrown away if the judge then withholds something that it read.
func (x *exchange) sendScreened(turn *inspect.Turn, send func(context.Context, []wire.Change) (*http.Response, error)) (*http.Response, error) {
	early, hurry, ok := turn.Ahead()
	if !ok {
		changes := turn.Settle()
		x.parking.settle()
		return send(x.r.Context(), changes)
	}
	ctx, cancel := context.WithCancel(x.r.Context())
	var resp *http.Response
	settled, sent := make(chan struct{}), make(chan error, 1)
	go func() {
		sent <- recovering(func() (err error) {
			if resp, err = send(ctx, early); err == nil { //nolint:bodyclose // returned, or closed below
				x.readAhead(ctx, resp, settled, hurry)
			}
			return err
		})
	}()
	final := turn.Settle()
	close(settled)
	if slices.Equal(early, final) {
		// The answer's body needs ctx, which ends with the exchange.
		context.AfterFunc(ctx, cancel)
		x.parking.settle()
		err := <-sent
		return resp, err
	}
	cancel()
	x.parking.wake()
	if <-sent == nil {
		_ = resp.Body.Close()
	}
	if x.r.Context().Err() == nil {
		turn.Note("asked-again")
	}
	return send(x.r.Context(), final)
}

// readAhead reads the answer while its verdicts are pending. If it is whole
// before they are settled, its calls go to hurry.
func (x *exchange) readAhead(ctx context.Context, resp *http.Response, settled <-chan struct{}, hurry func([]wire.Call)) {
	upstream, header := resp.Body, resp.Header.Clone()
	reader, writer := io.Pipe()
	resp.Body = readCloser{reader, closers{reader, upstream}}
	pieces := make(chan []byte)
	var end error
	go func() {
		defer close(pieces)
		for buffer := make([]byte, 16<<10); end == nil; {
			var n int
			n, end = upstream.Read(buffer)
			select {
			case pieces <- bytes.Clone(buffer[:n]):
			case <-ctx.Done():
				end = ctx.Err()
			}
		}
	}()
	go func() {
		kept, whole := keep(pieces, settled)
		if whole {
			// The answer is read again, for real, once it may be delivered.
			_ = recovering(func() error { return x.skim(header, kept, hurry) })
		}
		_, _ = writer.Write(kept)
		for piece := range pieces {
			_, _ = writer.Write(piece)
		}
		writer.CloseWithError(end)
	}()
}

// maxAhead is the most of an answer that is read early. The rest waits upstream.
const maxAhead = 256 << 10

// keep joins pieces until settled or maxAhead, and reports whether that was all of them.
func keep(pieces <-chan []byte, settled <-chan struct{}) (kept []byte, whole bool) {
	for len(kept) < maxAhead {
		select {
		case <-settled:
			return kept, false
		case piece, open := <-pieces:
			if !open {
				return kept, true
			}
			kept = append(kept, piece...)
		}
	}
	return kept, false
}

func (x *exchange) skim(header http.Header, raw []byte, calls skimmer) error {
	reply, err := x.bodies.Decode(header, raw)
	if err != nil {
		return err
	}
	if wire.Streamed(x.dialect, header) {
		return wire.GuardStream(x.dialect, io.Discard, bytes.NewReader(reply), calls, x.limits)
	}
	_, err = wire.GuardReply(x.dialect, reply, calls, x.limits)
	return err
}

// A skimmer is a [wire.Guard] that only looks.
type skimmer func([]wire.Call)

func (s skimmer) Rule(reply wire.Reply) []string {
	s(reply.Calls)
	return make([]string, len(reply.Calls))
}

func (skimmer) Image(string) bool { return true }
