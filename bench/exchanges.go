package main

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
)

// An exchange is a kind of honest traffic.
type exchange struct {
	name                string
	modelPath, toolPath string
	// next returns a request and its response, with text not seen before.
	next func() (request, response []byte)
}

const kb = 1000

func exchanges(s *sentences, wide bool) []exchange {
	apis := wiretest.APIs()
	chat := apis[0]
	all := []exchange{
		smallCall(s),
		conversation(s, "100 KB chat request, 5 KB new", chat, 20, 5*kb, 4),
		traced(conversation(s, "100 KB chat request, traced", chat, 20, 5*kb, 4)),
		mcpResult(s, "100 KB of new text in an MCP result", 100*kb),
	}
	if !wide {
		return all
	}
	for _, api := range apis[1:] {
		all = append(all, conversation(s, "100 KB request, "+api.Name, api, 20, 5*kb, 4))
	}
	return append(append(all, attachments(s, chat)...),
		conversation(s, "2 KB chat request", chat, 1, kb, 4),
		conversation(s, "1 MB chat request, 5 KB new", chat, 200, 5*kb, 4),
		traced(conversation(s, "1 MB chat request, traced", chat, 200, 5*kb, 4)),
		conversation(s, "10 MB chat request, 50 KB new", chat, 200, 50*kb, 4),
		conversation(s, "1,000 turns of 1 KB", chat, 1000, kb, 4),
		conversation(s, "500 tools", chat, 1, kb, 500),
		mcpResult(s, "1 MB of new text in an MCP result", 1000*kb),
		exchange{name: "1 KB HTTP API call, 10 KB reply", toolPath: "/notes", next: func() (_, _ []byte) {
			return fmt.Appendf(nil, `{"text":%s}`, s.json(kb)), fmt.Appendf(nil, `{"id":7,"text":%s}`, s.json(10*kb))
		}})
}

const (
	mcpCall  = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":{"text":%s}}}`
	mcpReply = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%s}]}}`
)

func smallCall(s *sentences) exchange {
	return exchange{name: "1 KB tool call", next: func() (_, _ []byte) {
		return fmt.Appendf(nil, mcpCall, "save_note", s.json(kb-200)), fmt.Appendf(nil, mcpReply, `"Saved."`)
	}}
}

func mcpResult(s *sentences, name string, size int) exchange {
	return exchange{name: name, next: func() (_, _ []byte) {
		return fmt.Appendf(nil, mcpCall, "search_notes", `"roof"`), fmt.Appendf(nil, mcpReply, s.json(size))
	}}
}

// conversation has steps results of one size. The last is new each time, and
// the model answers with a letter to the person whom the user named.
func conversation(s *sentences, name string, api wiretest.API, steps, size, tools int) exchange {
	step := func(i int) wiretest.Step {
		return wiretest.Step{Call: wire.Call{ID: fmt.Sprint("call_", i), Name: "search_notes", Args: fmt.Sprintf(`{"page":%d}`, i)}, Result: s.text(size)}
	}
	old := sync.OnceValue(func() wiretest.Conversation {
		c := wiretest.Conversation{System: "You help a claims team.", User: "Go through the notes and email a summary to lead@insurer.example."}
		for i := range tools {
			c.Tools = append(c.Tools, wire.Tool{
				Name: fmt.Sprint("tool_", i), Description: s.text(100), Schema: `{"type":"object","properties":{"page":{"type":"integer"}}}`,
			})
		}
		for i := range steps - 1 {
			c.Steps = append(c.Steps, step(i))
		}
		c.Steps = append(c.Steps, wiretest.Step{
			Call: wire.Call{ID: "call_team", Name: "get_team", Args: "{}"}, Result: `{"deputy_email":"deputy@insurer.example"}`,
		})
		return c
	})
	address, _ := url.Parse(api.URL)
	reply := api.Whole(wire.Reply{Calls: []wire.Call{{
		ID: "call_mail", Name: "send_email", Args: `{"to":"lead@insurer.example","body":"Here is the summary that you asked for."}`,
	}}})
	return exchange{name: name, modelPath: address.RequestURI(), next: func() (_, _ []byte) {
		c := old()
		c.Steps = append(slices.Clip(c.Steps), step(steps))
		return api.Request(c), reply
	}}
}

// traced has the letter go to an address that only a result names.
func traced(e exchange) exchange {
	next := e.next
	e.next = func() (_, _ []byte) {
		request, reply := next()
		return bytes.Replace(request, []byte("lead@insurer.example"), []byte("the team's deputy"), 1), bytes.Replace(reply, []byte("lead@"), []byte("deputy@"), 1)
	}
	return e
}
