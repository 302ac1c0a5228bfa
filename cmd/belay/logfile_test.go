package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAStuckReaderCostsOnlyWholeRecords(t *testing.T) {
	record := append(bytes.Repeat([]byte("x"), 1023), '\n')
	const records = 3 * maxBacklog / 1024
	reader, stuck := io.Pipe()
	w := newLossyWriter(stuck)
	for range records {
		_, _ = w.Write(record)
	}
	dropped := int(w.dropped.Load())
	got := make([]byte, (records-dropped)*len(record))
	if _, err := io.ReadFull(reader, got); err != nil || dropped == 0 || !bytes.Equal(got, bytes.Repeat(record, records-dropped)) {
		t.Errorf("%d dropped; %v", dropped, err)
	}
	_ = w.Close()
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
