package wire_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
)

const paragraph = "The surveyor found water damage in the kitchen, and a \"hairline\" crack in the pipe below the sink.\nRepairs were quoted at 1,240 euros, with work to start in May. "

// longConversation is 100 KB: ten tools, and forty calls with their results.
func longConversation() wiretest.Conversation {
	c := conversation()
	for i := range 10 {
		c.Tools = append(c.Tools, wire.Tool{Name: fmt.Sprint("tool_", i), Description: paragraph, Schema: `{"type":"object","properties":{"id":{"type":"string","description":"Which claim."}}}`})
	}
	for i := range 40 {
		c.Steps = append(c.Steps, wiretest.Step{Call: honest(fmt.Sprint("call_", i)), Result: strings.Repeat(paragraph, 14)})
	}
	return c
}

func BenchmarkRequest(b *testing.B) {
	for _, api := range wiretest.APIs() {
		body := api.Request(longConversation())
		b.Run(api.Name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if _, err := wire.ReadRequest(api.Dialect, body, 200); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkTextEvent(b *testing.B) {
	for _, api := range wiretest.APIs() {
		events := api.Events(wire.Reply{Text: strings.Repeat(paragraph, 30)})
		stream := bytes.Join(events, nil)
		b.Run(api.Name, func(b *testing.B) {
			for sent := 0; sent < b.N; sent += len(events) {
				if err := wire.GuardStream(api.Dialect, io.Discard, bytes.NewReader(stream), &wiretest.Guard{}, wiretest.Limits()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The reply is a paragraph and a call.
func BenchmarkReply(b *testing.B) {
	reply := wire.Reply{Text: paragraph, Calls: []wire.Call{honest("a")}}
	for _, api := range wiretest.APIs() {
		whole, stream := api.Whole(reply), api.Body(reply, true)
		b.Run(api.Name+"/whole", func(b *testing.B) {
			for b.Loop() {
				if _, err := wire.GuardReply(api.Dialect, whole, &wiretest.Guard{}, wiretest.Limits()); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(api.Name+"/streamed", func(b *testing.B) {
			for b.Loop() {
				if err := wire.GuardStream(api.Dialect, io.Discard, bytes.NewReader(stream), &wiretest.Guard{}, wiretest.Limits()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
