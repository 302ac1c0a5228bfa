package proxy_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"

	"belay/inspect/store/storetest"
	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
	"belay/proxy/proxytest"
)

func liveBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// There is memory for three of these conversations, and the model answers none until it has them all.
func TestConversationsGiveTheirMemoryBackWhileTheModelThinks(t *testing.T) {
	const tasks, size = 24, 1 << 20
	rig := proxytest.Start(t, "BELAY_MEMORY=64MiB", "BELAY_MAX_BODY=2MiB", "BELAY_REVIEW=off", "BELAY_CONTINUE=1")
	var arrived, done sync.WaitGroup
	arrived.Add(tasks)
	think := make(chan struct{})
	rig.Host("api.openai.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hash := sha256.New()
		if n, _ := io.Copy(hash, r.Body); n < size {
			t.Errorf("the model got only %d bytes", n)
		}
		select {
		case <-think: // it is being asked again, after a refusal
			say("application/json", chat().Whole(wire.Reply{Text: "I will leave that."}))(w, r)
		default:
			arrived.Done()
			<-think
			say("application/json", chat().Whole(mailTo(r.Header.Get("To"))))(w, r)
		}
	}))
	// The clients share their bytes, so that only belay's copies count.
	c := claim("Roof leak.")
	c.Steps = append(c.Steps, wiretest.Step{Call: wire.Call{ID: "log", Name: "read_log", Args: "{}"}, Result: strings.Repeat("1 2 3 4 5 6 7 8\n", size/16)})
	body, before := string(chat().Request(c)), liveBytes()
	for i := range tasks {
		done.Go(func() {
			to, want := claimant, claimant
			if i%2 == 1 {
				to, want = stranger, "I will leave that."
			}
			if a := post(rig, modelURL, body, "To", to, "Authorization", fmt.Sprint("Bearer ", i)); !strings.Contains(a.body, want) {
				if a.status == http.StatusServiceUnavailable {
					arrived.Done()
				}
				t.Errorf("the task that writes to %s got %d %.300s", to, a.status, a.body)
			}
		})
	}
	arrived.Wait()
	defer done.Wait()
	defer close(think)
	// Unparked they would take twice their size. The transport's pooled buffers need more than one collection to go.
	storetest.Eventually(t, "the waiting conversations take less than their own size", func() bool { return liveBytes()-before < tasks*size })
}
