package a2a

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"belay/inspect/wire"
)

var limits = wire.Limits{Body: 32 << 20, Depth: 200}

func read(path, body string) (*Request, error) {
	return ReadRequest(httptest.NewRequest(http.MethodPost, path, nil), []byte(body), limits)
}

func TestReadRequest(t *testing.T) {
	for _, c := range []struct {
		path, body string
		want       []string
		status     int
	}{
		{"/", `{"jsonrpc":"2.0","id":"a","method":"message/send","params":{"message":{"parts":[{"kind":"text","text":"One"},{"kind":"data","data":{"n":2}}]}}}`, []string{"One", `{"n":2}`}, 200},
		{"/", `{"jsonrpc":"2.0","id":1,"method":"SendStreamingMessage","params":{"message":{"parts":[{"text":"One"},{"url":"https://a.example"}]}}}`, []string{"One"}, 200},
		{"/", `{"jsonrpc":"2.0","id":1,"method":"tasks/get","params":{"id":"t"}}`, nil, 200},
		{"/message:send", `{"message":{"parts":[{"text":"One"}]}}`, []string{"One"}, 403},
		{"/v1/message:stream", `{"message":{"content":[{"text":"One"}]}}`, []string{"One"}, 403},
		{"/", `{"jsonrpc":"2.0","id":1,"method":"tasks/get","params":{"taskId":"t"}}`, nil, 0},
		{"/", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"SendMessage"}}`, nil, 0},
		{"/send", `{"message":{"parts":[{"text":"One"}]}}`, nil, 0},
	} {
		r, err := read(c.path, c.body)
		if err != nil || (r == nil) != (c.status == 0) {
			t.Fatalf("%s: got %+v, %v", c.body, r, err)
		}
		if r == nil {
			continue
		}
		if status, body := r.Refuse(`No, "never".`); !slices.Equal(r.Texts, c.want) || status != c.status || !json.Valid(body) {
			t.Errorf("%s: has %q, and is refused with %d %s", c.body, r.Texts, status, body)
		}
	}
	if _, err := read("/message:send", `{"message":{"parts":[{"text":"One","text":"Two"}]}}`); err == nil {
		t.Error("a part with two texts is read as one of them")
	}
}

func TestSaid(t *testing.T) {
	for body, want := range map[string]string{
		`{"result":{"kind":"message","role":"agent","parts":[{"text":"Done."}]}}`:                                                                                                                "Done.",
		`{"task":{"status":{"message":{"parts":[{"text":"One"}]}},"artifacts":[{"parts":[{"text":"Two"}]}],"history":[{"role":"ROLE_USER","parts":[{"text":"Mine"}]}]}}`:                         "One\n\nTwo",
		"data: " + `{"result":{"artifact":{"parts":[{"text":"Wri"}]}}}` + "\n\n: ping\n\ndata: " + `{"result":{"artifactUpdate":{"append":true,"artifact":{"parts":[{"text":"te"}]}}}}` + "\n\n": "Write",
		`{"result":{"parts":[{"text":"Cut sh`: `{"result":{"parts":[{"text":"Cut sh`,
		"Bad gateway":                         "Bad gateway",
	} {
		if got := Said([]byte(body), limits); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"parts":[{"text":"One"}]}}}`)
	f.Add("data: {\"result\":{\"append\":true,\"artifact\":{\"parts\":[{\"data\":[1]}]}}}\n\n")
	f.Fuzz(func(t *testing.T, body string) {
		if r, err := read("/", body); r != nil && err == nil {
			if _, refusal := r.Refuse(body); !json.Valid(refusal) {
				t.Fatalf("the refusal is not JSON: %s", refusal)
			}
		}
		if said := Said([]byte(body), limits); len(said) > 3*len(body) {
			t.Fatalf("%d bytes say %d", len(body), len(said))
		}
	})
}

func BenchmarkReadRequest(b *testing.B) {
	for name, size := range map[string]int{"1KB": 1 << 10, "1MB": 1 << 20} {
		body, r := []byte(`{"message":{"parts":[{"text":"`+strings.Repeat("Some words.\\n", size/13)+`"}]}}`), httptest.NewRequest(http.MethodPost, "/message:send", nil)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = ReadRequest(r, body, limits)
			}
		})
	}
}
