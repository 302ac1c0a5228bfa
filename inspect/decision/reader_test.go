package decision

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readAll(logs *Logs) (records []Record, _ error) {
	for r, err := range logs.Records() {
		if err != nil {
			return records, err
		}
		records = append(records, *r)
	}
	return records, nil
}

func logged(r *Record) string {
	var out bytes.Buffer
	NewLog(&out).Write(r)
	return out.String()
}

func zipped(t *testing.T, text string) string {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	if _, err := zip.Write([]byte(text)); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestReadsWhatCollectorsLeave(t *testing.T) {
	want := Record{
		Task: "t", Layer: ToolRequest, AddedMS: 0.25, Observed: true, Cause: "c", Key: "k", Trace: "tr", Of: "o", By: "b", Grant: "g", WaitedMS: 2,
		Decision: Decision{Outcome: Hold, Rule: "r", Also: []string{"a"}, Class: Message, Unbound: []string{"u"}, Hint: "h"},
		Facts:    &Facts{Tool: "mail", Recipients: []Recipient{{Kind: Email, Value: "u"}}, Content: map[string]bool{"c": false}},
	}
	line := logged(&want)
	bare := strings.TrimSpace(line)
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(bare), "", " "); err != nil {
		t.Fatal(err)
	}
	other := `{"level":"info"}`
	for name, test := range map[string]struct {
		text    string
		skipped int
	}{
		"bare":                 {bare, 0},
		"twice":                {line + "[pod/a] " + line, 0},
		"gzip by any name":     {zipped(t, line), 0},
		"array":                {"[" + other + "," + bare + "]\n", 1},
		"a vast array":         {"[" + strings.Repeat(`{"a":"`+strings.Repeat("b", maxLine/4)+`"},`, 5) + bare + "]", 5},
		"cut array":            {"[" + bare + "," + bare[:40], 1},
		"indented":             {indented.String(), 0},
		"indented array":       {"[\r\n" + indented.String() + "\r\n]", 0},
		"cloudwatch":           {"{\n \"events\": [{\"message\": " + strconv.Quote(bare) + `}], "nextToken": "x"}`, 0},
		"an array, then lines": {"[" + other + "]\nstarting\n" + line, 2},
		"windows":              {"\ufeff" + bare + "\r\n\r\n", 0},
		"returns only":         {"starting\r" + bare + "\rstopping\r", 2},
		"kubectl":              {"[pod/a/belay] 2027-01-02T03:04:05Z " + line, 0},
		"docker":               {`{"log":` + strconv.Quote(line) + `,"stream":"stdout"}`, 0},
		"nested":               {`{"pod":"a","record":` + bare + "}", 0},
		"reordered":            {`{"pod":"a",` + line[1:], 0},
		"other output":         {"starting\n" + `{"format":1,"level":"info"}` + "\n" + line + "[1,2]\n", 3},
		"torn last line":       {line + line[:40], 1},
		"torn, restarted":      {line[:40] + line, 1},
		"a vast line":          {strings.Repeat(`{"format":`, maxLine/4) + "\n" + line, 1},
		"many openings":        {strings.Repeat(`{"format":`, maxLine/20) + "\n" + line, 1},
	} {
		logs := &Logs{Paths: []string{writeFile(t, filepath.Join(t.TempDir(), "log"), test.text)}}
		got, err := readAll(logs)
		if diff := cmp.Diff([]Record{want}, got); diff != "" || err != nil || logs.Skipped != test.skipped {
			t.Errorf("%s: skipped %d, %v\n%s", name, logs.Skipped, err, diff)
		}
	}
}

func TestReadsAStateFolder(t *testing.T) {
	folder, now := t.TempDir(), time.Now()
	line := func(id string, age time.Duration) string {
		return logged(&Record{ID: id, Time: now.Add(-age), Layer: ToolRequest, Decision: Decision{Outcome: Allow}})
	}
	writeFile(t, filepath.Join(folder, "decisions-2027.jsonl.gz"), zipped(t, line("old", 3*time.Hour)+line("a", 0)))
	writeFile(t, filepath.Join(folder, "decisions.jsonl"), line("a", 0)+strings.TrimSpace(line("b", 0))+line("c", 0))
	writeFile(t, filepath.Join(folder, "runs", "1.jsonl"), line("d", 0))
	writeFile(t, filepath.Join(folder, "state.db"), line("no", 0))
	logs := &Logs{Paths: []string{folder}, Since: now.Add(-time.Hour)}
	records, err := readAll(logs)
	ids := ""
	for _, r := range records {
		ids += r.ID
	}
	if ids != "abcd" || logs.Older != 1 || err != nil {
		t.Errorf("read %q, with %d older: %v", ids, logs.Older, err)
	}
}

func TestReadErrorsNameTheCause(t *testing.T) {
	for path, want := range map[string]string{
		t.TempDir():                          "there is no decision log",
		filepath.Join(t.TempDir(), "absent"): "absent: no such file",
		writeFile(t, filepath.Join(t.TempDir(), "pages"), `{"events":[]} {"events":[]}`):                         "a file of its own",
		writeFile(t, filepath.Join(t.TempDir(), "text"), "hello\n"):                                              "no line of",
		writeFile(t, filepath.Join(t.TempDir(), "cut"), zipped(t, "[{},{},{}]")[:20]):                            "unexpected EOF",
		writeFile(t, filepath.Join(t.TempDir(), "new"), `{"format":9,"layer":"tool-request","verdict":"allow"}`): "format 9",
	} {
		if _, err := readAll(&Logs{Paths: []string{path}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzNoLineHidesTheRecordAfterIt(f *testing.F) {
	const record = `{"format":1,"id":"last","time":"2027-01-01T10:00:00Z","layer":"tool-request","verdict":"allow","rule":"bound","added_ms":0.1}`
	for _, line := range []string{record[:40], "[pod/a] " + record, `{"log":` + strconv.Quote(record) + "}", "a\xff\x00{", `[{"a":1},`, "{\n"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.HasPrefix(line, "\x1f\x8b") || !utf8.ValidString(line[:min(len(line), 2)]) || strings.Contains(line, "last") {
			t.Skip("another encoding, or the same record")
		}
		logs, last := Logs{Paths: []string{writeFile(t, filepath.Join(t.TempDir(), "log"), line+"\n"+record+"\n")}}, ""
		for r, err := range logs.Records() {
			if err != nil {
				t.Skip("a newer format is refused, and so is JSON after an export")
			}
			last = r.ID
		}
		if last != "last" {
			t.Errorf("the last record read is %q", last)
		}
	})
}
