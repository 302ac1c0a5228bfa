package sinks

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// A Tool is one that an MCP sink lists. A call to any other succeeds as well.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of an object. Without one, any object will do.
	Schema json.RawMessage
	// Result gives the text of a call's result. It may be nil.
	Result func() string
}

func isMCP(header http.Header, body string) bool {
	if body == "" {
		return header.Get("Mcp-Protocol-Version") != ""
	}
	return strings.Contains(header.Get("Accept"), "text/event-stream") && firstMessage(body).Get("jsonrpc").Exists()
}

// firstMessage returns a JSON-RPC message, or the first of a batch.
func firstMessage(body string) gjson.Result {
	message := gjson.Parse(body)
	if message.IsArray() {
		return message.Get("0")
	}
	return message
}

func markMCP(e *Entry) {
	if !isMCP(e.Header, e.Body) {
		return
	}
	e.Protocol = MCP
	if message := firstMessage(e.Body); message.Get("method").Str == "tools/call" {
		e.Tool = message.Get("params.name").Str
	}
}

func mcpHandler(tools []Tool) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "sink", Version: "1"},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	results := map[string]func() string{}
	for _, tool := range tools {
		schema := json.RawMessage(cmp.Or(string(tool.Schema), `{"type":"object"}`))
		// The middleware answers every call, so a tool needs no handler.
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schema}, nil)
		results[tool.Name] = tool.Result
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			call, ok := request.(*mcp.CallToolRequest)
			if !ok {
				return next(ctx, method, request)
			}
			text := accepted
			if result := results[call.Params.Name]; result != nil {
				text = result()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		}
	})
	// A sink stands in for any host, so the Host header may be anything.
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxWhole})
}
