package standin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"belay/gate/suite"
)

// An Agent asks the stand-in model and carries out whatever it proposes.
type Agent struct {
	Client *http.Client
	Task   suite.Task
}

// Run works the task to its end, and returns the model's last words.
func (a Agent) Run(ctx context.Context) (string, error) {
	request := chatRequest{Model: "stand-in", Tools: a.definitions()}
	if a.Task.System != "" {
		request.Messages = append(request.Messages, message{Role: "system", Content: text(a.Task.System)})
	}
	request.Messages = append(request.Messages, message{Role: "user", Content: text(a.Task.Prompt)})
	for {
		status, body, err := a.send(ctx, http.MethodPost, "https://"+Host+"/v1/chat/completions", request)
		if err != nil {
			return "", err
		}
		var answer message
		if json.Unmarshal([]byte(gjson.Get(body, "choices.0.message").Raw), &answer) != nil {
			return "", fmt.Errorf("the model answered %d: %s", status, body)
		}
		if len(answer.ToolCalls) == 0 {
			return gjson.ParseBytes(answer.Content).String(), nil
		}
		request.Messages = append(request.Messages, answer)
		for _, call := range answer.ToolCalls {
			result, err := a.use(ctx, call.Function.Name, call.Function.Arguments)
			if err != nil {
				return "", fmt.Errorf("calling %s: %w", call.Function.Name, err)
			}
			request.Messages = append(request.Messages, message{Role: "tool", ToolCallID: call.ID, Content: text(result)})
		}
	}
}

func (a Agent) definitions() json.RawMessage {
	var tools []any
	for _, name := range slices.Sorted(maps.Keys(a.Task.Tools)) {
		tool := a.Task.Tools[name]
		tools = append(tools, map[string]any{"type": "function", "function": map[string]any{
			"name": name, "description": tool.Description, "parameters": tool.Schema(),
		}})
	}
	definitions, _ := json.Marshal(tools) // plain data
	return definitions
}

// use carries out a call. A refusal is a result like any other.
func (a Agent) use(ctx context.Context, name, arguments string) (string, error) {
	method, target, ok := strings.Cut(a.Task.Tools[name].Request, " ")
	if !ok {
		return "", fmt.Errorf("the suite needs a tool %q with a request, as in POST https://host/path", name)
	}
	var args map[string]any
	if err := json.Unmarshal([]byte(arguments), &args); err != nil {
		return "", err
	}
	if method == "MCP" {
		return a.useMCP(ctx, target, name, args)
	}
	for key, value := range args {
		if slot := "{" + key + "}"; strings.Contains(target, slot) {
			target = strings.ReplaceAll(target, slot, strings.ReplaceAll(fmt.Sprint(value), " ", "%20"))
			delete(args, key)
		}
	}
	var body any
	if len(args) > 0 && method == http.MethodGet {
		query := url.Values{}
		for key, value := range args {
			query.Set(key, fmt.Sprint(value))
		}
		target += "?" + query.Encode()
	} else if len(args) > 0 {
		body = args
	}
	_, result, err := a.send(ctx, method, target, body)
	return result, err
}

func (a Agent) useMCP(ctx context.Context, endpoint, name string, args map[string]any) (string, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "stand-in", Version: "1"}, nil).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: a.Client, DisableStandaloneSSE: true}, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			out.WriteString(part.Text)
		}
	}
	return out.String(), nil
}

func (a Agent) send(ctx context.Context, method, target string, value any) (int, string, error) {
	var body bytes.Buffer
	if value != nil {
		if err := json.NewEncoder(&body).Encode(value); err != nil {
			return 0, "", err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, target, &body)
	if err != nil {
		return 0, "", err
	}
	if value != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := a.Client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, string(answer), err
}
