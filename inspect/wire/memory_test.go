package wire_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/httpapi"
	"belay/inspect/wire/jsondoc"
	"belay/inspect/wire/mcp"
	"belay/inspect/wire/wiretest"
)

type reader func(body []byte) error

func upload(contentType string) reader {
	return func(body []byte) error {
		r := httptest.NewRequest(http.MethodPost, "https://api.example/", nil)
		r.Header.Set("Content-Type", contentType)
		if message, err := mcp.ReadRequest(r.Header, body, wiretest.Limits()); message != nil || err != nil {
			return err
		}
		_, err := httpapi.Read(r, body, wiretest.Limits())
		return err
	}
}

func modelRequest(body []byte) error {
	_, err := wire.ReadRequest(chat.Dialect{}, body, 200)
	return err
}

func modelReply(body []byte) error {
	_, err := wire.GuardReply(chat.Dialect{}, body, &permissive{}, wiretest.Limits())
	return err
}

func keepAll(mcp.Result) []wire.Change { return nil }

func mcpReply(body []byte) error {
	_, err := mcp.GuardReply(body, keepAll, wiretest.Limits())
	return err
}

func mcpStream(body []byte) error {
	return mcp.GuardStream(io.Discard, strings.NewReader(jsondoc.View(body)), keepAll, wiretest.Limits())
}

// A largeBody is head, then unit many times, then tail.
type largeBody struct {
	name             string
	read             reader
	head, unit, tail string
	// copies is how many times its own size reading it may allocate.
	copies float64
}

func (b largeBody) of(size int) []byte {
	return []byte(b.head + strings.Repeat(b.unit, size/len(b.unit)) + b.tail)
}

func largeBodies() []largeBody {
	const tiny, line, asJSON = `{"a":"b c"},`, `A line of prose, as a tool returns it.\n`, "application/json"
	return []largeBody{
		{"an upload of tiny values", upload(asJSON), "[", tiny, `"2.0"]`, 1.1},
		{"an upload of tiny members", upload(asJSON), "{", `"a":"b c",`, `"v":"2.0"}`, 1.1},
		{"an upload of a letter", upload(asJSON), `{"body":"`, line, `"}`, 1.1},
		{"an upload of text", upload("text/plain"), "", "A line of prose, as a tool returns it.\n", "", 1.2},
		{"an upload of zeros", upload(""), "", "\x00", "", 0.1},
		{"a file in a form", upload("multipart/form-data; boundary=b"), "--b\r\n\r\n", "\x89PNG", "\r\n--b--", 1.1},
		{"tiny MCP arguments", upload(asJSON), `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"f","arguments":[`, tiny, "0]}}", 0.1},
		{"a long result", modelRequest, `{"messages":[{"role":"tool","content":"`, line, `"}]}`, 1.1},
		{"a schema of tiny values", modelRequest, `{"messages":[],"tools":[{"name":"f","parameters":[`, tiny, "0]}]}", 0.1},
		{"a long reply", modelReply, `{"choices":[{"message":{"content":"`, line, `"}}]}`, 1.1},
		{"a tiny-valued MCP result", mcpReply, `{"result":{"structuredContent":[`, tiny, "0]}}", 0.1},
		{"a long MCP result", mcpReply, `{"result":{"content":[{"type":"text","text":"`, line, `"}]}}`, 1.1},
		// Here the count includes the event itself, and the buffers that it outgrew.
		{"a long MCP event", mcpStream, `data: {"result":{"structuredContent":[`, tiny, "0]}}\n\n", 4},
	}
}

func TestALargeBodyIsCopiedAtMostOnce(t *testing.T) {
	for _, c := range largeBodies() {
		body := c.of(3 << 20)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := c.read(body)
		runtime.ReadMemStats(&after)
		if copies := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(body)); err != nil || copies > c.copies {
			t.Errorf("%s: %.2f copies, %v", c.name, copies, err)
		}
	}
}

func TestTooManyPartsAreRefused(t *testing.T) {
	for _, c := range []largeBody{
		{name: "limit of 200000", read: modelRequest, head: `{"messages":[`, unit: "{},", tail: "{}]}"},
		{name: "limit of 200000", read: modelReply, head: `{"choices":[`, unit: "{},", tail: "{}]}"},
		{name: "limit of 200000", read: mcpReply, head: `{"result":{"content":[`, unit: "{},", tail: "{}]}}"},
		{name: "limit of 50000", read: modelRequest, head: `{"prompt":[`, unit: `"a short text",`, tail: "0]}"},
		{name: "limit of 50000", read: mcpReply, head: `{"result":{"content":[`, unit: `"a short text",`, tail: "0]}}"},
		{name: "limit of 1000", read: mcpReply, head: "[", unit: "{},", tail: "{}]"},
		{name: "limit of 1000", read: upload(""), head: "[", unit: `{"jsonrpc":"2.0","method":"ping"},`, tail: "{}]"},
		{name: "limit of 100000", read: upload("application/x-www-form-urlencoded"), unit: "a=b&"},
	} {
		if err := c.read(c.of(1 << 20)); err == nil || !strings.Contains(err.Error(), c.name) {
			t.Errorf("%s%s: got %v", c.head, c.unit, err)
		}
	}
}

func BenchmarkLargeBody(b *testing.B) {
	for _, c := range largeBodies() {
		b.Run(c.name, func(b *testing.B) {
			body := c.of(30 << 20)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				if err := c.read(body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
