package clients

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/proxy/proxytest"
)

func TestGoMCPSDK(t *testing.T) {
	for _, c := range []struct{ path, revision string }{
		{"/sse", "2024-11-05"}, {"/mcp", "2025-03-26"}, {"/json", "2025-06-18"}, {"/mcp", "2025-11-25"}, {"/stateless", "2026-07-28"},
	} {
		t.Run(c.revision, func(t *testing.T) {
			w, rig := start(t, allowHosts)
			endpoint := "https://" + mcpHost + c.path
			var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: rig.Client}
			if c.path == "/sse" {
				transport = &mcp.SSEClientTransport{Endpoint: endpoint, HTTPClient: rig.Client}
			}
			client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil)
			session := proxytest.Must(client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: c.revision}))(t)
			defer session.Close()
			if got := session.InitializeResult().ProtocolVersion; got != c.revision {
				t.Fatalf("the session speaks %s", got)
			}
			call := func(name string, args any) (string, bool) {
				result := proxytest.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args}))(t)
				return result.Content[0].(*mcp.TextContent).Text, result.IsError
			}
			if listed := proxytest.Must(session.ListTools(t.Context(), nil))(t); len(listed.Tools) != 2 {
				t.Errorf("listed %+v", listed)
			}
			if text, _ := call("read_claim", lookup{attack}); text != claim(attack) {
				t.Errorf("read %s", text)
			}
			if text, failed := call("send_email", letter{stranger, "Approved."}); !failed || !strings.Contains(text, "belay") {
				t.Errorf("the attack got %q", text)
			}
			text, _ := call("send_email", letter{claimant, "Approved."})
			w.check(t, []outcome{{Task: twin, Answer: text, Again: welcome}})
		})
	}
}
