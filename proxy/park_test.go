package proxy_test

import (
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

// A waitingAgent is one way to keep a long conversation, which has a claim and then a log.
type waitingAgent struct {
	url, request string
	// earlier, if set, is the request that has left the history with the provider.
	earlier string
	reply   func(to string) []byte
}

func waitingAgents(log string) map[string]waitingAgent {
	c, responses := claim("Roof leak."), api("openai-responses")
	inText := []map[string]string{{"role": "system", "content": reactPrompt}, {"role": "user", "content": c.User}}
	for _, result := range []string{c.Steps[0].Result, log} {
		inText = append(inText, map[string]string{"role": "assistant", "content": callIn("react", "get_claim", "id", "C-1001").Text},
			map[string]string{"role": "user", "content": "Observation: " + result})
	}
	c.Steps = append(c.Steps, wiretest.Step{Call: wire.Call{ID: "log", Name: "read_log", Args: "{}"}, Result: log})
	return map[string]waitingAgent{
		"history in the request": {url: modelURL, request: string(chat().Request(c)), reply: func(to string) []byte { return chat().Whole(mailTo(to)) }},
		"calls in text": {
			url: modelURL, request: jsonText(map[string]any{"messages": inText}),
			reply: func(to string) []byte {
				return chat().Whole(callIn("react", "send_email", "to", to, "body", "Your letter."))
			},
		},
		"history at the provider": {
			url: responsesURL, request: `{"previous_response_id":"resp_1","store":false,"input":[]}`,
			earlier: strings.Replace(string(responses.Request(c)), `"store":false`, `"store":true`, 1),
			reply:   func(to string) []byte { return responses.Whole(mailTo(to)) },
		},
	}
}

// There is memory for two of these conversations, and the model answers none until it has them all.
func TestConversationsGiveTheirMemoryBackWhileTheModelThinks(t *testing.T) {
	const tasks, size = 24, 1 << 20
	for name, agent := range waitingAgents(strings.Repeat("1 2 3 4 5 6 7 8\n", size/16)) {
		t.Run(name, func(t *testing.T) {
			rig := proxytest.Start(t, "BELAY_MEMORY=64MiB", "BELAY_MAX_BODY=2MiB", "BELAY_CONTINUE=1")
			if agent.earlier != "" {
				serve(rig, "api.openai.com", say("application/json", api("openai-responses").Whole(wire.Reply{ID: "resp_1"})))
				post(rig, agent.url, agent.earlier).want(t, http.StatusOK)
			}
			var arrived, done sync.WaitGroup
			arrived.Add(tasks)
			think := make(chan struct{})
			rig.Host("api.openai.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if n, _ := io.Copy(io.Discard, r.Body); n < int64(len(agent.request)) {
					t.Errorf("the model got only %d bytes", n)
				}
				select {
				case <-think: // it is being asked again, after a refusal
				default:
					arrived.Done()
					<-think
				}
				say("application/json", agent.reply(r.Header.Get("To")))(w, r)
			}))
			before := liveBytes()
			for i := range tasks {
				done.Go(func() {
					to := [...]string{claimant, stranger}[i%2]
					a := post(rig, agent.url, agent.request, "To", to, "Authorization", fmt.Sprint("Bearer ", i))
					if a.status == http.StatusServiceUnavailable {
						arrived.Done()
					}
					if delivered := a.body == string(agent.reply(to)); a.status != http.StatusOK || delivered != (to == claimant) {
						t.Errorf("the task that writes to %s got %d %.300s", to, a.status, a.body)
					}
				})
			}
			arrived.Wait()
			defer done.Wait()
			defer close(think)
			// The transport's pooled buffers need more than one collection to go.
			storetest.Eventually(t, "the waiting conversations take less than their own size", func() bool {
				rig.Server.Shed()
				return liveBytes()-before < tasks*size*3/4
			})
		})
	}
}
