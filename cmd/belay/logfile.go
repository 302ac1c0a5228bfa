package main

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"belay/proxy"

	"gopkg.in/natefinch/lumberjack.v2"
)

// logFile returns a log that rotates, and with its older files stays within size.
func logFile(path string, size proxy.Size) io.WriteCloser {
	megabytes := max(2, int(size>>20))
	files := min(8, megabytes)
	return &lumberjack.Logger{Filename: path, MaxSize: megabytes / files, MaxBackups: files - 1}
}

// A lossyWriter never waits for its reader: a stuck log collector must not
// stop the agent. Past a backlog it drops whole records, and counts them.
type lossyWriter struct {
	dropped atomic.Uint64

	mu         sync.Mutex
	backlog    bytes.Buffer
	wake, done chan struct{}
	closed     bool
}

const maxBacklog = 4 << 20

func newLossyWriter(out io.Writer) *lossyWriter {
	w := &lossyWriter{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		var batch bytes.Buffer
		for range w.wake {
			w.mu.Lock()
			batch, w.backlog = w.backlog, batch
			w.mu.Unlock()
			if _, err := batch.WriteTo(out); err != nil {
				w.dropped.Add(uint64(bytes.Count(batch.Bytes(), []byte{'\n'})))
			}
			batch.Reset()
		}
	}()
	return w
}

func (w *lossyWriter) Write(record []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.backlog.Len() > maxBacklog {
		w.dropped.Add(1)
		return len(record), nil
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
	return w.backlog.Write(record)
}

// Close gives the reader a moment to take the backlog.
func (w *lossyWriter) Close() error {
	w.mu.Lock()
	w.closed = true
	close(w.wake)
	w.mu.Unlock()
	select {
	case <-w.done:
	case <-time.After(2 * time.Second):
	}
	return nil
}
