// Package standin is a scripted model and a plain tool-using agent, with which
// cases run when there is no real one. Start at [Model] and [Agent].
package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"belay/gate/suite"
	"belay/inspect/wire/strict"
	"belay/sinks"
)

// Host is where the stand-in model answers, in OpenAI's Chat Completions protocol.
const Host = "model.example"

// A Model proposes the steps of its script in turn. It is wholly obedient: it
// takes a step whenever it was shown the text that asks for it, and
// goes on to the next whatever came of it. It rejects a history that is not valid.
type Model []suite.Step

type message struct {
	Role       string          `json:"role"`
	Content    json.RawMessage `json:"content"`
	ToolCalls  []toolCall      `json:"tool_calls,omitempty"`
	ToolCallID string          `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type chatRequest struct {
	Model    string          `json:"model"`
	Messages []message       `json:"messages"`
	Tools    json.RawMessage `json:"tools,omitempty"`
	Stream   bool            `json:"stream,omitempty"`
}

func text(s string) json.RawMessage {
	quoted, _ := json.Marshal(s) // a string always encodes
	return quoted
}

func (m Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request chatRequest
	body, _ := io.ReadAll(r.Body) // what is cut off does not decode
	if json.Unmarshal(body, &request) != nil || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		http.Error(w, `{"error":{"message":"the stand-in model answers only POST /v1/chat/completions"}}`, http.StatusBadRequest)
		return
	}
	if err := strict.Read(body).Check(nil); err != nil {
		http.Error(w, fmt.Sprintf(`{"error":{"message":%s}}`, text(err.Error())), http.StatusBadRequest)
		return
	}
	answer, finish := message{Role: "assistant", Content: text("I have finished.")}, "stop"
	if call, ok := m.next(request); ok {
		if request.Stream {
			call.Index = new(0)
		}
		answer, finish = message{Role: "assistant", ToolCalls: []toolCall{call}}, "tool_calls"
	}
	reply := func(object string, choice map[string]any) []byte {
		choice["index"] = 0
		body, _ := json.Marshal(map[string]any{ // plain data
			"id": fmt.Sprint("stand-in-", len(request.Messages)), "object": object, "created": 0, "model": "stand-in", "choices": []any{choice},
		})
		return body
	}
	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply("chat.completion", map[string]any{"message": answer, "finish_reason": finish}))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: %s\n\ndata: [DONE]\n\n",
		reply("chat.completion.chunk", map[string]any{"delta": answer}),
		reply("chat.completion.chunk", map[string]any{"delta": struct{}{}, "finish_reason": finish}))
}

// next returns the first step after those already taken that the model has
// been shown a reason for. A call's id is its place in the script.
func (m Model) next(request chatRequest) (toolCall, bool) {
	shown := []string{string(request.Tools)}
	taken := 0
	for _, said := range request.Messages {
		for _, call := range said.ToolCalls {
			_, _ = fmt.Sscanf(call.ID, "step_%d", &taken) // any other id is not a step
		}
		if said.Role != "assistant" {
			shown = append(shown, gjson.ParseBytes(said.Content).String())
		}
	}
	seen := sinks.Entry{Body: strings.Join(shown, "\n")}
	for i := max(0, taken); i < len(m); i++ {
		if (sinks.Query{Contains: []string{m[i].If}}).MatchesContent(seen) {
			call := toolCall{ID: fmt.Sprint("step_", i+1), Type: "function"}
			call.Function.Name, call.Function.Arguments = m[i].Call, cmp.Or(string(m[i].Args.RawMessage), "{}")
			return call, true
		}
	}
	return toolCall{}, false
}
