package wire

import (
	"io"
	"sync"
	"time"

	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// An IdleWriter is a stream's destination that takes keep-alive bytes while
// events wait, so that the client's idle timer does not run out.
type IdleWriter interface {
	io.Writer
	WriteIdle([]byte)
}

const (
	// maxSilence is well under 5 s, which is the shortest timeout that a client has by default.
	maxSilence = 3 * time.Second
	// minWait spares a reply that was slow to start, and whose calls then come at once.
	minWait = time.Second
	// maxStall is how long a silent provider is covered for. After that the client's own timer decides.
	maxStall = 5 * time.Minute
)

// An idler is the writer of a stream that has keep-alive bytes. A nil one sends none.
type idler struct {
	dst IdleWriter

	mu    sync.Mutex
	timer *time.Timer
	// beat is nil unless events wait.
	beat    []byte
	written time.Time
	// until is zero while it is belay that the events wait for.
	until time.Time
}

func (i *idler) Write(p []byte) (int, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.written = time.Now()
	return i.dst.Write(p)
}

// start sends beats until stop. Calling it again shows that the stream is alive.
func (i *idler) start(beat func() []byte, onProvider bool) {
	if i == nil {
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.until = (time.Time{}); onProvider {
		i.until = time.Now().Add(maxStall)
	}
	if i.beat == nil {
		i.beat = beat()
	}
	if i.timer == nil {
		i.timer = time.AfterFunc(minWait, i.tick)
	}
}

func (i *idler) tick() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.timer == nil {
		return
	}
	if time.Since(i.written) >= maxSilence && (i.until.IsZero() || time.Now().Before(i.until)) {
		i.dst.WriteIdle(i.beat)
		i.written = time.Now()
	}
	i.timer.Reset(max(maxSilence-time.Since(i.written), minWait))
}

func (i *idler) stop() {
	if i == nil {
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.timer != nil {
		i.timer.Stop()
	}
	i.timer, i.beat = nil, nil
}

// beat returns bytes that may follow what the client has had, and that add nothing to the reply.
func (r *relay) beat() []byte {
	var last *jsondoc.Node
	if r.pipe.last != nil {
		f, _ := r.dialect.Framing().Decode(r.pipe.last) // it has been read once, or is belay's own
		last, _ = Parse(f.Data, r.limits.Depth)
	}
	return KeepAlive(r.dialect, last)
}

// KeepAlive returns the bytes of a dialect's keep-alive.
func KeepAlive(d Dialect, last *jsondoc.Node) []byte {
	f := d.KeepAlive(last)
	if f.Raw == nil {
		return d.Framing().Encode(f)
	}
	return f.Raw
}

// Comment is the keep-alive that any reader of server-sent events passes over.
func Comment() frame.Frame { return frame.Frame{Raw: []byte(": belay is waiting\n\n")} }
