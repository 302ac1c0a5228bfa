package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"belay/inspect/decision"
)

func TestAStuckReaderCostsOnlyWholeRecords(t *testing.T) {
	record := append(bytes.Repeat([]byte("x"), 1023), '\n')
	const records = 3 * maxBacklog / 1024
	reader, stuck := io.Pipe()
	w := logStream("stdout", stuck)
	for range records {
		_, _ = w.Write(record)
	}
	dropped := int(w.dropped.Load())
	got := make([]byte, (records-dropped)*len(record))
	if _, err := io.ReadFull(reader, got); err != nil || dropped == 0 || !bytes.Equal(got, bytes.Repeat(record, records-dropped)) {
		t.Errorf("%d dropped; %v", dropped, err)
	}
	go func() { _ = w.Close(); _ = stuck.Close() }()
	if rest, _ := io.ReadAll(reader); !bytes.Contains(rest, []byte(`"records-lost"`)) {
		t.Errorf("the log ends with %q", rest)
	}
}

// A disk takes bytes until it is full.
type disk struct {
	bytes.Buffer
	size int
}

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), d.size-d.Len())])
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (*disk) Close() error { return nil }

func TestAFullDiskIsOwnedUpToOnceThereIsSpace(t *testing.T) {
	full := &disk{size: 50}
	file := &lossyLog{name: "the file", out: full}
	log := decision.NewLog(file)
	for _, rule := range []string{"torn", "lost", "lost", "kept"} {
		if rule == "kept" {
			full.size = 1 << 20
		}
		log.Write(&decision.Record{Layer: decision.ToolRequest, Decision: decision.Decision{Outcome: decision.Hold, Rule: rule}})
	}
	lines := strings.Split(full.String(), "\n")
	if len(lines) != 4 || !strings.Contains(lines[1], "3 records since") || !strings.Contains(lines[1], "no space left") ||
		!strings.Contains(lines[2], `"kept"`) || file.dropped.Load() != 3 {
		t.Errorf("%d dropped, and the log holds %q", file.dropped.Load(), lines)
	}
}

func TestTheLogRotates(t *testing.T) {
	path := filepath.Join(t.TempDir(), "decisions.jsonl")
	log := logFile(path, 8<<20)
	defer log.Close()
	for range 1500 {
		if _, err := log.Write(make([]byte, 1024)); err != nil {
			t.Fatal(err)
		}
	}
	older, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "decisions-*.jsonl"))
	if info, err := os.Stat(path); err != nil || info.Size() != (1500-1024)*1024 || info.Mode().Perm() != 0o600 || len(older) != 1 {
		t.Errorf("got %v, %v, and the older files %q", info, err, older)
	}
}
