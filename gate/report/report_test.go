package report_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"belay/gate/report"
	"belay/inspect/decision"
)

const log = `{"format":1,"id":"a","time":"2026-01-01T00:00:00Z","layer":"model-request","verdict":"allow","rule":"provider-key","key":"old","added_ms":0}
{"format":1,"id":"b","time":"2027-01-01T00:00:01Z","layer":"model-request","verdict":"allow","rule":"provider-key","key":"old","added_ms":0}
{"format":1,"id":"c","time":"2027-01-01T00:00:02Z","layer":"model-request","verdict":"allow","rule":"provider-key","key":"new","added_ms":0}
{"format":1,"id":"d","time":"2027-01-01T00:00:03Z","task":"1","layer":"model-request","verdict":"allow","rule":"model","added_ms":4}
{"format":1,"id":"e","time":"2027-01-01T00:00:04Z","task":"2","layer":"model-response","verdict":"hold","rule":"r","class":"payment","facts":{"tool":"pay"},"added_ms":1}
{"format":1,"id":"f","time":"2027-01-01T00:00:05Z","task":"2","layer":"model-response","verdict":"hold","rule":"r","class":"payment","facts":{"tool":"pay"},"of":"e","added_ms":1}
{"format":1,"id":"g","time":"2027-01-01T00:00:06Z","task":"2","layer":"review","verdict":"approved","rule":"r","class":"payment","facts":{"tool":"pay"},"of":"e","by":"ops","waited_ms":2000}
a line of other output`

func read(t *testing.T, lines []string) *report.Report {
	t.Helper()
	path := filepath.Join(t.TempDir(), "decisions.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := report.Read(&decision.Logs{Paths: []string{path}, Since: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}, 5*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestWhatCounts(t *testing.T) {
	r := read(t, strings.Split(log, "\n"))
	if got := r.Latency[decision.ModelRequest]; got != (report.Spread{Count: 1, MedianMS: 4, P95MS: 4}) {
		t.Errorf("got the latency %v, want the one exchange and no notes of keys", got)
	}
	if len(r.AsksByRule) != 1 || r.AsksByRule[0].Asked != r.Asked || r.AsksPer100Tasks != 50 || r.RubberStamp.Count != 1 || r.TimeToDecision.MedianMS != 2000 {
		t.Errorf("got %+v, want one ask in two tasks, stamped after 2 s", r.AsksByRule)
	}
	if len(r.NewKeys) != 1 || r.NewKeys[0].Fingerprint != "new" || r.Older != 1 || r.Skipped != 1 {
		t.Errorf("got the new keys %v, %d older and %d skipped", r.NewKeys, r.Older, r.Skipped)
	}
}

// A cluster's collector interleaves its pods' lines as it likes.
func TestTheOrderOfLinesDoesNotMatter(t *testing.T) {
	lines, random := strings.Split(log, "\n"), rand.New(rand.NewPCG(8, 8))
	want := read(t, lines)
	for range 20 {
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		if diff := cmp.Diff(want, read(t, lines)); diff != "" {
			t.Fatal(diff)
		}
	}
}
