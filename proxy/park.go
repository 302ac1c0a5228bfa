package proxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"os"
	"sync"

	"belay/inspect"
	"belay/inspect/wire"
)

// leastParked is the smallest body that is worth a file.
const leastParked = 128 << 10

// A parking moves a model request's bodies to a file while the model thinks, if other
// exchanges need their memory. A nil one never does.
type parking struct {
	x    *exchange
	turn *inspect.Turn

	mu sync.Mutex
	// reader is the body of the request, which may be parked once it is written, and known to
	// be the final one. Awake means that its reply is being ruled on.
	reader                  *bytes.Reader
	written, settled, awake bool
	waking                  sync.Once
	// file is nil unless the bodies are parked. Each has its span of it, and the same bytes share one.
	file  *os.File
	spans [3]wire.Span
}

func (p *parking) bodies() [3]*[]byte { return [3]*[]byte{&p.x.body, &p.x.raw, &p.x.sent} }

// size is what the exchange took of its share for the bodies and the provider's history.
func (p *parking) size() int64 { return int64(p.spans[1].End) + p.turn.Recalled() }

func (x *exchange) newParking(turn *inspect.Turn) *parking {
	if int64(len(x.body))+turn.Recalled() < leastParked {
		return nil
	}
	p := &parking{x: x, turn: turn}
	turn.Wake = p.wake
	context.AfterFunc(x.r.Context(), p.close)
	return p
}

// send returns the context for one request to the model.
func (p *parking) send(ctx context.Context) context.Context {
	if p == nil {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) {
		p.change(func() { p.written = info.Err == nil })
	}})
}

// setBody gives a request a body that parking can empty, and that can be got again.
func (p *parking) setBody(out *http.Request, body []byte, edited bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.awake {
		return
	}
	p.reader = bytes.NewReader(body)
	out.Body = io.NopCloser(p.reader)
	out.GetBody = func() (io.ReadCloser, error) {
		if p.wake(); edited {
			return io.NopCloser(bytes.NewReader(p.x.sent)), nil
		}
		return io.NopCloser(bytes.NewReader(p.x.raw)), nil
	}
}

// settle says that the request is the last one, and that the turn is not in use until its reply.
func (p *parking) settle() {
	if p != nil {
		p.change(func() { p.settled = true })
	}
}

func (p *parking) change(state func()) {
	p.mu.Lock()
	state()
	ready := p.settled && p.written && !p.awake
	p.mu.Unlock()
	if ready {
		p.x.bodies.Share.Offer(p.park)
	}
}

// park leaves all as it is if the file cannot be written.
func (p *parking) park() {
	p.mu.Lock()
	defer p.mu.Unlock()
	x := p.x
	if p.awake || p.file != nil {
		return
	}
	file, err := os.CreateTemp(x.TempDir, "parked-")
	if err != nil {
		return
	}
	_ = os.Remove(file.Name()) // it lasts while it is open
	for i, end := 0, 0; i < len(p.spans); i++ {
		if body := *p.bodies()[i]; i > 0 && bytes.Equal(body, x.body) {
			p.spans[i] = p.spans[0]
		} else if _, err = file.Write(body); err == nil {
			p.spans[i], end = wire.Span{Start: end, End: end + len(body)}, end+len(body)
		} else {
			_ = file.Close()
			return
		}
	}
	p.reader.Reset(nil)
	p.turn.Park()
	p.file, x.body, x.raw, x.sent = file, nil, nil, nil
	x.bodies.Share.Give(p.size())
}

// wake brings back what was parked, however long it must wait for the memory. Nothing is parked after that.
func (p *parking) wake() {
	if p == nil {
		return
	}
	p.mu.Lock()
	p.awake = true
	p.mu.Unlock()
	p.waking.Do(func() {
		if p.file == nil {
			return
		}
		request, err := p.read()
		if err != nil && p.x.r.Context().Err() == nil {
			p.x.record(&refusal{rule: "internal-error", cause: "belay could not read back a request that it had parked: " + err.Error()})
		}
		p.turn.Resume(request)
	})
}

func (p *parking) read() (*wire.Request, error) {
	x := p.x
	if err := x.bodies.Share.Await(p.size()); err != nil {
		return nil, err
	}
	data := make([]byte, max(p.spans[1].End, p.spans[2].End))
	if _, err := p.file.ReadAt(data, 0); err != nil {
		return nil, err
	}
	for i, at := range p.spans {
		*p.bodies()[i] = data[at.Start:at.End:at.End]
	}
	return x.inspector.ReadRequest(x.dialect, x.body, x.limits.Depth, x.Credential)
}

// dropFirst lets go of the request as it came, once a later one has taken its place.
func (p *parking) dropFirst() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.x.body, p.x.raw = nil, nil; p.written && p.reader != nil {
		p.reader.Reset(nil)
	}
}

// close is called when the exchange is over.
func (p *parking) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.awake = true; p.file != nil {
		_ = p.file.Close()
	}
}
