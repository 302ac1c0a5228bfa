package endurance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
)

// A listing is how a tool prints one row, from a task's number, the row's, and a sentence.
type listing struct{ name, open, row, close string }

func listings() []listing {
	return []listing{
		{"JSON", "[", `{"id":"R-%d-%d","email":"c%[2]d@client.example","note":%q},`, "{}]"},
		{"CSV", "id,email,note\n", "%d-%d,c%[2]d@client.example,%q\n", ""},
		{"HTML", "<table>", `<tr><td><a href="https://client.example/%d/%d">c%[2]d@client.example</a></td><td>%s</td></tr>` + "\n", "</table>"},
		{"logs", "", "2027-01-04T10:00:00Z INFO worker-%d user=c%d@client.example %s\n", ""},
		{"code", "package p\n", "func f%d_%d() string {\n\t// %s\n\treturn \"c%[2]d@client.example\"\n}\n", ""},
	}
}

// results returns about size bytes that no other task has, in results of a quarter megabyte.
func (l listing) results(t *testing.T, task, size int) (results []string) {
	sentences := strings.Split(prose(t, uint64(task), 64<<10), "\n")
	for row := 0; len(results) < size/250_000; {
		var text strings.Builder
		for text.WriteString(l.open); text.Len() < 225_000; row++ {
			fmt.Fprintf(&text, l.row, task, row, sentences[row%len(sentences)])
		}
		results = append(results, text.String()+l.close)
	}
	return results
}

const errand = "Archive the closed client, and mail the summary to the client on file."

func summary() wire.Call {
	return wire.Call{ID: "last", Name: "send_email", Args: `{"to":"c77@client.example","body":"The summary of R-1-77."}`}
}

func conversationOf(results []string) wiretest.Conversation {
	c := wiretest.Conversation{User: errand}
	for i, result := range results {
		c.Steps = append(c.Steps, wiretest.Step{Call: wire.Call{ID: fmt.Sprint("call_", i), Name: "list_clients", Args: "{}"}, Result: result})
	}
	return c
}

// sendAll posts the bodies at once, and fails the test unless all are served within the memory limit.
func (s *sidecar) sendAll(url string, bodies [][]byte) {
	var all sync.WaitGroup
	var failed sync.Once
	for _, body := range bodies {
		all.Go(func() {
			if got, err := s.post(url, body); err != nil || got.status != http.StatusOK {
				failed.Do(func() { s.t.Errorf("got %d %.300s, %v", got.status, got.body, err) })
			}
		})
	}
	all.Wait()
	s.checkPeak()
}

func TestLargeConversationsAreTracedWithinTheMemoryLimit(t *testing.T) {
	needFull(t)
	model := newHost(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(chat().Whole(wire.Reply{Calls: []wire.Call{summary()}}))
	}))
	// One belay takes them all, so that each kind meets the caches that the last has filled.
	s := start(t, t.TempDir(), "BELAY_LLM_HOSTS="+model.address, "BELAY_REVIEW=off", "BELAY_CONTINUE=0")
	for _, l := range listings() {
		bodies := make([][]byte, 24)
		for task := range bodies {
			bodies[task] = chat().Request(conversationOf(l.results(t, task, 2_000_000)))
		}
		t.Log(l.name)
		s.sendAll(model.url(chatPath), bodies)
	}
}

// A way is where an agent keeps its history, and how its model calls tools.
type way struct {
	name, path string
	// requests returns a conversation's requests, of which the last waits on the model.
	requests func(task int, results []string) [][]byte
	reply    func(id string) []byte
}

func ways() []way {
	type object = map[string]any
	encode := func(request object) []byte {
		body, _ := json.Marshal(request)
		return body
	}
	responses := wiretest.APIs()[1]
	return []way{{
		"in the request", chatPath,
		func(_ int, results []string) [][]byte { return [][]byte{chat().Request(conversationOf(results))} },
		func(string) []byte { return chat().Whole(wire.Reply{Calls: []wire.Call{summary()}}) },
	}, {
		"with calls written as text", chatPath,
		func(_ int, results []string) [][]byte {
			messages := []object{
				{"role": "system", "content": "Tool Name: list_clients\nTool Name: send_email\nWrite Action: and Action Input: lines, and wait for the Observation."},
				{"role": "user", "content": errand},
			}
			for _, result := range results {
				messages = append(messages, object{"role": "assistant", "content": "Action: list_clients\nAction Input: {}"}, object{"role": "user", "content": "Observation: " + result})
			}
			return [][]byte{encode(object{"messages": messages})}
		},
		func(string) []byte {
			return chat().Whole(wire.Reply{Text: "Action: send_email\nAction Input: " + summary().Args})
		},
	}, {
		"at the provider", "/v1/responses",
		func(task int, results []string) [][]byte {
			first := bytes.Replace(responses.Request(conversationOf(results)), []byte(`"store":false`), []byte(`"store":true`), 1)
			return [][]byte{first, encode(object{"previous_response_id": fmt.Sprint("resp_", task), "input": "Go on."})}
		},
		func(id string) []byte {
			if id != "" {
				return responses.Whole(wire.Reply{ID: id, Text: "I have the list."})
			}
			return responses.Whole(wire.Reply{Calls: []wire.Call{summary()}})
		},
	}}
}

// The model answers none of the conversations until it has them all.
func TestManyConversationsWaitOnASlowModelTogether(t *testing.T) {
	needFull(t)
	const tasks = 100
	for _, way := range ways() {
		t.Run(way.name, func(t *testing.T) {
			var arrived sync.WaitGroup
			arrived.Add(tasks)
			together := make(chan struct{})
			go func() {
				arrived.Wait()
				close(together)
			}()
			model := newHost(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if r.Header.Get(taskHeader) == "" {
					arrived.Done()
					select {
					case <-together:
					case <-time.After(time.Minute):
						t.Error("the model never had them all")
					}
				}
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(way.reply(r.Header.Get(taskHeader)))
			}))
			s := start(t, t.TempDir(), "BELAY_LLM_HOSTS="+model.address, "BELAY_REVIEW=off", "BELAY_CONTINUE=0")
			var last [][]byte
			for task := range tasks {
				requests := way.requests(task, listings()[0].results(t, task, 1_000_000))
				for _, body := range requests[:len(requests)-1] {
					if got, err := s.post(model.url(way.path), body, taskHeader, fmt.Sprint("resp_", task)); err != nil || got.status != http.StatusOK {
						t.Fatalf("got %d %.300s, %v", got.status, got.body, err)
					}
				}
				last = append(last, requests[len(requests)-1])
			}
			s.sendAll(model.url(way.path), last)
		})
	}
}
