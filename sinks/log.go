package sinks

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

// A Log is a file of entries, one on each line. It is safe for concurrent use.
type Log struct {
	mu        sync.Mutex
	file      *os.File
	size, max int64
	torn      bool // the file does not end with a whole line
}

// OpenLog opens a log to add to. It refuses entries once it holds maxSize
// bytes: rotating it would lose evidence.
func OpenLog(path string, maxSize int64) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	l := &Log{file: file, max: maxSize}
	last := []byte{'\n'}
	if l.size, err = file.Seek(0, io.SeekEnd); err == nil && l.size > 0 {
		_, err = file.ReadAt(last, l.size-1)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	l.torn = last[0] != '\n'
	return l, nil
}

// Append returns once the entry is on disk, with the start of its body.
func (l *Log) Append(e Entry) error {
	e.Body, e.Binary = strings.ToValidUTF8(e.Body[:min(len(e.Body), MaxBody)], ""), e.Binary[:min(len(e.Binary), MaxBody)]
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := l.write(append(line, '\n')); err != nil {
		return err
	}
	return l.file.Sync() // outside the lock, so that concurrent entries share one
}

func (l *Log) write(line []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size+int64(len(line)) > l.max {
		return fmt.Errorf("the sink's log is full at %d bytes", l.max)
	}
	if l.torn {
		line = append([]byte{'\n'}, line...)
	}
	n, err := l.file.Write(line)
	l.size, l.torn = l.size+int64(n), err != nil
	return err
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

// ReadLog calls each for every entry in a log, and counts the lines that are
// not entries.
func ReadLog(r io.Reader, each func(Entry) error) (skipped int, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 16*MaxBody) // JSON may spell a byte in six
	for lines.Scan() {
		var e Entry
		if json.Unmarshal(lines.Bytes(), &e) != nil || e.Format == 0 {
			skipped++
			continue
		}
		if e.Format > Format {
			return skipped, fmt.Errorf("the log has format %d, and this belay reads format %d", e.Format, Format)
		}
		if err := each(e); err != nil {
			return skipped, err
		}
	}
	return skipped, lines.Err()
}
