package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect/decision"
	"belay/proxy"

	"golang.org/x/time/rate"
	"gopkg.in/natefinch/lumberjack.v2"
)

// logFile returns a log that rotates, and with its older files stays within size.
func logFile(path string, size proxy.Size) *lossyLog {
	megabytes := max(2, int(size>>20))
	files := min(8, megabytes)
	return &lossyLog{name: path, out: &lumberjack.Logger{Filename: path, MaxSize: megabytes / files, MaxBackups: files - 1}}
}

// logStream returns a log that never waits for its reader.
func logStream(name string, out io.Writer) *lossyLog {
	return &lossyLog{name: name, out: newBacklog(out)}
}

// A lossyLog keeps a full disk or a stuck reader from stopping the guard. It
// counts the records that it loses, and says so: on stderr when a loss begins,
// and in the log itself once that takes records again.
type lossyLog struct {
	name    string
	out     io.WriteCloser
	dropped atomic.Uint64

	mu sync.Mutex
	// gap counts the records lost since the last one written, from that time and for that cause.
	gap   int
	since time.Time
	cause error
	told  rate.Sometimes
}

func (l *lossyLog) Write(record []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.closeGap()
	if err == nil {
		_, err = l.out.Write(record)
	}
	if err != nil {
		l.dropped.Add(1)
		if l.gap++; l.gap == 1 {
			l.since, l.cause, l.told.Interval = time.Now(), err, time.Minute
			// Whatever is stuck may be reading stderr too.
			l.told.Do(func() {
				go fmt.Fprintf(os.Stderr, "belay: still enforcing, but records are not reaching %s: %v\n", l.name, err)
			})
		}
	}
	return len(record), nil
}

func (l *lossyLog) closeGap() error {
	if l.gap == 0 {
		return nil
	}
	// The first record lost may have left part of a line.
	line := bytes.NewBufferString("\n")
	decision.NewLog(line).Write(&decision.Record{
		Layer: decision.Itself, Decision: decision.Decision{Outcome: decision.Allow, Rule: "records-lost"},
		Cause: fmt.Sprintf("%d records since %s did not reach %s: %v", l.gap, l.since.UTC().Format(time.RFC3339), l.name, l.cause),
	})
	_, err := l.out.Write(line.Bytes())
	if err == nil {
		l.gap = 0
	}
	return err
}

func (l *lossyLog) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.closeGap(), l.out.Close())
}
