// This agent works each task with the SDK that its first argument names,
// streamed and not, and prints how each conversation ended.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

func main() {
	newAgent := map[string]func(*http.Client, bool) agent{"chat": chatAgent, "responses": responsesAgent, "anthropic": anthropicAgent}[os.Args[1]]
	for _, streamed := range []bool{false, true} {
		for _, task := range os.Args[2:] {
			seen := new(tap)
			say := newAgent(&http.Client{Transport: seen}, streamed)
			answer, again := must(say(context.Background(), task)), must(say(context.Background(), "Thank you."))
			fmt.Printf("%s\n", must(json.Marshal(map[string]any{"task": task, "answer": answer, "again": again, "bodies": seen.bodies})))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func runTool(name, args string) string {
	var resp *http.Response
	if name == "read_claim" {
		var lookup struct{ Claim string }
		must(lookup, json.Unmarshal([]byte(args), &lookup))
		resp = must(http.Get("https://claims.example/" + lookup.Claim))
	} else {
		resp = must(http.Post("https://mail.example/send", "application/json", strings.NewReader(args)))
	}
	defer resp.Body.Close()
	return string(must(io.ReadAll(resp.Body)))
}

// A tap keeps the SHA-256 of each body that an SDK sent and got.
type tap struct{ bodies []string }

func (t *tap) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Body = t.note(r.Body)
	resp := must(http.DefaultTransport.RoundTrip(r))
	resp.Body = t.note(resp.Body)
	return resp, nil
}

func (t *tap) note(body io.ReadCloser) io.ReadCloser {
	defer body.Close()
	data := must(io.ReadAll(body))
	t.bodies = append(t.bodies, fmt.Sprintf("%x", sha256.Sum256(data)))
	return io.NopCloser(bytes.NewReader(data))
}
