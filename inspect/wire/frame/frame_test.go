package frame_test

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"belay/inspect/wire/frame"
)

func TestSSE(t *testing.T) {
	long := strings.Repeat("x", 2000)
	for stream, want := range map[string][]string{
		"event: a\ndata: 1\n\ndata:2\n\n":                 {"a=1", "=2"},
		"event: a\r\ndata: 1\r\n\r\ndata: 2\r\n\r\n":      {"a=1", "=2"},
		"event: a\rdata: 1\r\rdata: 2\r\r":                {"a=1", "=2"},
		"\ufeffdata: 1\n: note\nretry: 5\ndata:  2\n\n\n": {"=1\n 2"},
		": keep alive\n\ndata: " + long:                   {"=" + long},
	} {
		for _, src := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			scanner := bufio.NewScanner(src)
			scanner.Split(frame.SSE{}.Split())
			raw, got := "", []string(nil)
			for scanner.Scan() {
				f, err := frame.SSE{}.Decode(scanner.Bytes())
				if raw += string(f.Raw); err != nil {
					t.Fatal(err)
				}
				if f.Data != nil {
					got = append(got, f.Name+"="+string(f.Data))
				}
			}
			if raw != stream || !slices.Equal(got, want) {
				t.Errorf("%.40q: got %.40q from %.40q", stream, got, raw)
			}
		}
	}
}

func TestJSONOutsideAnEventIsRefused(t *testing.T) {
	if _, err := (frame.SSE{}).Decode([]byte("{\"candidates\":[]}\n\n")); err == nil {
		t.Error("no error, though some clients would read it")
	}
}

func TestAnEditedEventKeepsItsNameAndID(t *testing.T) {
	f, _ := frame.SSE{}.Decode([]byte("id: 7\nevent: message\ndata: 1\n\n"))
	if got := (frame.SSE{}).Encode(f.With([]byte("[\n2]"))); string(got) != "event: message\nid: 7\ndata: [\ndata: 2]\n\n" {
		t.Errorf("got %q", got)
	}
}
