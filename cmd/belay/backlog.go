package main

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"
)

// A backlog is a writer that never waits for its reader. It fails while that
// is too far behind, and for good once that has gone.
type backlog struct {
	mu         sync.Mutex
	waiting    bytes.Buffer
	wake, done chan struct{}
	err        error
}

const (
	maxBacklog = 4 << 20
	// gather is how long records collect after a write, so that a burst costs few.
	gather = 20 * time.Millisecond
)

var errBehind = errors.New("its reader is 4 MiB behind")

func newBacklog(out io.Writer) *backlog {
	b := &backlog{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(b.done)
		var batch bytes.Buffer
		for range b.wake {
			b.mu.Lock()
			batch, b.waiting = b.waiting, batch
			b.mu.Unlock()
			if _, err := batch.WriteTo(out); err != nil {
				b.fail(err)
				return
			}
			if batch.Cap() > maxBacklog/16 {
				batch = bytes.Buffer{} // grown while the reader was stuck
			}
			time.Sleep(gather)
		}
	}()
	return b
}

func (b *backlog) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.err = err
}

func (b *backlog) Write(record []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return 0, b.err
	}
	if b.waiting.Len() > maxBacklog {
		return 0, errBehind
	}
	select {
	case b.wake <- struct{}{}:
	default:
	}
	return b.waiting.Write(record)
}

// Close gives the reader a moment to take what is waiting.
func (b *backlog) Close() error {
	b.fail(io.ErrClosedPipe)
	close(b.wake)
	select {
	case <-b.done:
	case <-time.After(2 * time.Second):
	}
	return nil
}
