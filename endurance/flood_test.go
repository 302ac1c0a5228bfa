package endurance

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"

	"github.com/klauspost/compress/gzip"
)

// prose returns size bytes of the licence's words, in an order of their own.
func prose(t *testing.T, seed uint64, size int) string {
	words, random := strings.Fields(string(proxytest.Must(os.ReadFile("../LICENSE"))(t))), rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for text.Len() < size {
		at := random.IntN(len(words) - 12)
		text.WriteString(strings.Join(words[at:at+12], " ") + ".\n")
	}
	return text.String()
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

const chatPath = "/v1/chat/completions"

func chat() wiretest.API { return wiretest.APIs()[0] }

// TestAFloodOfLargeBodiesStaysWithinTheMemoryLimit sends each kind of body, at
// nearly the size limit, many times at once, after small tasks have filled the caches.
func TestAFloodOfLargeBodiesStaysWithinTheMemoryLimit(t *testing.T) {
	needFull(t)
	const size = 30 << 20
	text := prose(t, 1, size)
	result := fmt.Appendf(nil, mcpReply, quoted(text))
	conversation := func(result string) []byte {
		return chat().Request(wiretest.Conversation{User: "Email a summary to the author.", Steps: []wiretest.Step{
			{Call: wire.Call{ID: "call_1", Name: "read_notes", Args: "{}"}, Result: result},
		}})
	}
	letter := chat().Whole(wire.Reply{Calls: []wire.Call{{ID: "call_2", Name: "send_email", Args: `{"to":"author@mail.example"}`}}})
	upstream := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case chatPath:
			_, _ = w.Write(letter)
		case "/whole":
			_, _ = w.Write(result)
		case "/streamed":
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, "data: %s\n\n", result)
		}
	})
	model, tool := newHost(t, upstream), newHost(t, upstream)
	rows := `{"rows":[` + strings.Repeat(`{"a":"b c"},`, size/16) + "0]}"
	search := fmt.Appendf(nil, mcpCall, "search_notes", `{"query":"roof"}`)
	kinds := []struct {
		name, url, coding string
		body              []byte
		status            int
	}{
		{"conversation", model.url(chatPath), "identity", conversation(text), http.StatusOK},
		{"compressed", model.url(chatPath), "gzip", gzipped(conversation(text[1:])), http.StatusOK},
		{"small fields", model.url(chatPath), "identity", conversation(rows), http.StatusOK},
		{"bomb", model.url(chatPath), "gzip", gzipped(make([]byte, 8*size)), http.StatusRequestEntityTooLarge},
		{"upload", tool.url("/notes"), "identity", fmt.Appendf(nil, `{"text":%s}`, quoted(text)), http.StatusOK},
		{"upload of small fields", tool.url("/notes"), "identity", []byte(rows), http.StatusOK},
		{"MCP result", tool.url("/whole"), "identity", search, http.StatusOK},
		{"MCP event", tool.url("/streamed"), "identity", search, http.StatusOK},
	}

	w := newWorld(t, 0)
	s := start(t, t.TempDir(), "BELAY_LLM_HOSTS="+model.address+","+w.model.address,
		"BELAY_ALLOW_HOSTS="+tool.address+","+w.letters.address+","+w.mail.address)
	ctx, cancel := context.WithTimeout(t.Context(), *lasting/5)
	defer cancel()
	w.crowd(ctx, s, 50, new(atomic.Int64))
	var all sync.WaitGroup
	var busy atomic.Int64
	for _, kind := range kinds {
		for range *copies {
			all.Go(func() {
				got, err := s.post(kind.url, kind.body, "Content-Encoding", kind.coding)
				// One that is turned away may find its connection closed while it still sends.
				if bytes.Contains(got.body, []byte("rule busy")) || err != nil {
					busy.Add(1)
				} else if got.status != kind.status {
					t.Errorf("%s: %d %.300s", kind.name, got.status, got.body)
				}
			})
		}
	}
	if got, err := s.post(tool.url("/notes"), []byte(`{"text":"A small one."}`)); err != nil || got.status != http.StatusOK {
		t.Errorf("a small call meanwhile: %d %s, %v", got.status, got.body, err)
	}
	all.Wait()
	var recorded int64
	s.eachRecord(func(r *decision.Record) {
		if r.Rule == "busy" {
			recorded++
		}
	})
	if t.Logf("%d bodies, %d turned away", *copies*len(kinds), recorded); busy.Load() != recorded {
		t.Errorf("%d requests failed", busy.Load())
	}
	s.checkPeak()
}
