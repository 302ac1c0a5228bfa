package mcp_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"belay/inspect/wire"
	"belay/inspect/wire/mcp"
	"belay/inspect/wire/wiretest"
)

func message(rest string) string { return `{"jsonrpc":"2.0",` + rest + `}` }

func call(id, params string) string {
	return message(`"id":` + id + `,"method":"tools/call","params":` + params)
}

func TestReadRequest(t *testing.T) {
	send := call("1", `{"name":"send","arguments":{"to":"é","n":42.0}}`)
	const sendCall = `1 send {"to":"é","n":42.0};`
	for _, c := range []struct {
		name, body string
		header     http.Header
		want       string
	}{
		{"a call", send, nil, sendCall},
		{"with a byte order mark", "\ufeff" + send, nil, sendCall},
		{"with escapes", `{"jsonrpc":"2\u002e0","id":"a","method":"tools\/call","params":{"name":"f"}}`, nil, `"a" f {};`},
		{"a batch", "[" + message(`"id":0,"method":"ping"`) + "," + send + "," + message(`"id":2,"method":"x/y"`) + "]", nil, sendCall + "2 x/y {};"},
		{"every reading", call("1", `{"name":"read","Name":"send","arguments":1,"arguments":2}`), nil, "1 read 1;1 read 2;1 send 1;1 send 2;"},
		{"two methods", message(`"id":1,"method":"ping","Method":"tools/call"`), nil, `the key "method"`},
		{"a resource", message(`"id":1,"method":"resources/read","params":{"_meta":{},"uri":"u"}`), nil, `1 resources/read {"uri":"u"};`},
		{"a cancellation", message(`"method":"notifications/cancelled","params":{"requestId":"a"}`), nil, `cancelled ["a"]`},
		{"a task", message(`"id":1,"method":"tasks/result","params":{"taskId":"t"}`), nil, "tasks map[1:t]"},
		{"an answer to the server", message(`"id":1,"result":{}`), nil, "cancelled []"},
		{"other JSON-RPC", message(`"id":1,"method":"eth_call"`), nil, "not MCP"},
		{"other JSON", `{"method":"tools/call"}`, nil, "not MCP"},
		{"cut off", send[:30], http.Header{"Mcp-Session-Id": {"s"}}, "invalid JSON"},
		{"mirrored", send, http.Header{"Mcp-Method": {"tools/call"}, "Mcp-Name": {"send"}, "Mcp-Param-To": {"=?base64?w6k=?="}, "Mcp-Param-N": {"42"}}, sendCall},
		{"another name in the header", send, http.Header{"Mcp-Name": {"send", "pay"}}, "the header Mcp-Name"},
		{"another argument in the header", send, http.Header{"Mcp-Param-To": {"x"}}, "the header Mcp-Param-To"},
	} {
		req, err := mcp.ReadRequest(c.header, []byte(c.body), wiretest.Limits())
		got := "not MCP"
		if err != nil {
			got = err.Error()
		} else if req != nil {
			got = ""
			for _, call := range req.Calls {
				got += call.ID + " " + call.Name + " " + call.Args + ";"
			}
			got += fmt.Sprint("cancelled ", req.Cancelled, " tasks ", req.Tasks)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestRefuse(t *testing.T) {
	read := func(body string) *mcp.Request {
		req, err := mcp.ReadRequest(nil, []byte(body), wiretest.Limits())
		if err != nil {
			t.Fatal(err)
		}
		return req
	}
	const refusal = `{"jsonrpc":"2.0","id":"a","result":{"resultType":"complete","content":[{"type":"text","text":"No."}],"isError":true}}`
	one := call(`"a"`, `{"name":"read","Name":"send"}`)
	if got := read(one).Refuse([]string{"", "No."}); string(got) != refusal {
		t.Errorf("got %s", got)
	}
	if got := read(one).RefuseOnStream([]string{"No.", ""}); string(got) != "event: message\ndata: "+refusal+"\n\n" {
		t.Errorf("got %s", got)
	}
	got := string(read("[" + one + "," + message(`"method":"notifications/initialized"`) + "," + message(`"id":2,"method":"ping"`) + "]").Refuse([]string{"No.", ""}))
	if !strings.HasPrefix(got, "["+refusal+`,{"jsonrpc":"2.0","id":2,"error":`) || strings.Count(got, "jsonrpc") != 2 {
		t.Errorf("got %s", got)
	}
	if got := read(message(`"method":"tools/call","params":{"name":"f"}`)).Refuse([]string{"No."}); got != nil {
		t.Errorf("a notification is answered with %s", got)
	}
}

func TestServerMessages(t *testing.T) {
	for _, c := range []struct {
		body     string
		want     []string
		withheld string
	}{{
		`"id":1,"result":{"content":[{"type":"text","text":"A"},{"type":"resource","resource":{"uri":"u","text":"B"}},{"type":"image","mimeType":"image/png","data":"aGk="}],"structuredContent":{"a":1,"a":2},"isError":false}`,
		[]string{"result/1: A", "quoted/1: B", "result/1: file image/png hi", `result/1: {"a":1,"a":2}`},
		`"id":1,"result":{"content":[{"type":"text","text":"gone"},{"type":"resource","resource":{"uri":"u","text":"gone"}},{"type":"text","text":"gone"}],"structuredContent":{"text":"gone"},"isError":false}`,
	}, {
		`"id":1,"result":{"contents":[{"uri":"a%20b","blob":"aGk="}]}`, []string{"quoted/1: file  hi"},
		`"id":1,"result":{"contents":[{"uri":"a%20b","text":"gone"}]}`,
	}, {
		`"id":1,"result":{"tools":[{"name":"f","title":"F","description":"Does f.","inputSchema":{"type":"object"}}],"nextCursor":"n"}`,
		[]string{"definition/f: Does f.", `definition/f: {"type":"object"}`, "definition/f: F"},
		`"id":1,"result":{"tools":[{"name":"f","title":"gone","description":"gone","inputSchema":{"type":"object","description":"gone"}}],"nextCursor":"n"}`,
	},
		{`"id":1,"result":{"messages":[{"role":"user","content":{"type":"text","text":"A"}}]}`, []string{"quoted/1: A"}, ""},
		{`"id":1,"result":{"protocolVersion":"2025-06-18","instructions":"A"}`, []string{"quoted/1: A"}, ""},
		{`"id":1,"result":{"taskId":"t","status":"completed","result":{"content":[{"type":"text","text":"A"}]}}`, []string{"result/1: A"}, ""},
		{`"id":1,"result":{"resultType":"input_required","requestState":"s","inputRequests":{"a":"A"}}`, []string{`quoted/1: {"a":"A"}`}, ""},
		{`"id":1,"result":{"content":[],"Content":[{"type":"text","text":"A"}]}`, []string{`quoted/1: [{"type":"text","text":"A"}]`}, ""},
		{`"id":1,"error":{"code":1,"message":"A"}`, []string{"quoted/1: A"}, ""},
		{`"id":1,"method":"elicitation/create","params":{"message":"A"}`, []string{"quoted: A"}, ""},
	} {
		var got []string
		out, err := mcp.GuardReply([]byte(message(c.body)), func(r mcp.Result) []wire.Change {
			got = wiretest.Describe(r.Parts)
			return wiretest.Withhold(r.Parts)
		}, wiretest.Limits())
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.body, err, diff)
		}
		if c.withheld != "" && string(out) != message(c.withheld) {
			t.Errorf("withheld: got %s", out)
		}
	}
}

func TestGuardStream(t *testing.T) {
	event := func(text string) string {
		return "event: message\nid: 2\ndata: [" + message(`"id":1,"result":{"task":{"taskId":"t"},"content":[{"type":"text","text":"`+text+`"}]}`) + "]\n\n"
	}
	const head = "event: endpoint\r\ndata: /post?s=1\r\n\r\nid: 1\ndata:\n\n: alive\n\nevent: ping\ndata: pong\n\n"
	var out bytes.Buffer
	var seen []string
	err := mcp.GuardStream(&out, strings.NewReader(head+event("bad")+event("good")+event("cut")[:60]), func(r mcp.Result) []wire.Change {
		if seen = append(seen, r.Endpoint+r.Task); len(r.Parts) == 2 && r.Parts[1].Text == "bad" {
			return wiretest.Withhold(r.Parts[1:])
		}
		return nil
	}, wiretest.Limits())
	if err == nil || out.String() != head+event("gone")+event("good") || fmt.Sprint(seen) != "[/post?s=1 t t]" {
		t.Errorf("got %v, %q, %q", err, seen, &out)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(call("1", `{"name":"read","Name":"send","arguments":{"n":42.0}}`), "42")
	f.Add("["+message(`"id":"a","method":"resources/read","params":{"uri":"u","_meta":{}}`)+","+message(`"id":2,"method":"tasks/get"`)+"]", "")
	f.Fuzz(func(t *testing.T, body, mirrored string) {
		header := http.Header{"Mcp-Param-N": strings.Fields(mirrored)}
		req, err := mcp.ReadRequest(header, []byte(body), wiretest.Limits())
		if req == nil || err != nil {
			return
		}
		if answer := req.Refuse(make([]string, len(req.Calls))); answer != nil && !json.Valid(answer) {
			t.Fatalf("%s is refused with %s", body, answer)
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add(message(`"id":1,"result":{"content":[{"type":"text","text":"A"},{"type":"resource","resource":{"blob":"aGk="}},{"type":"x"}],"structuredContent":[1]}`))
	f.Add("[" + message(`"result":{"contents":[{"uri":"%s","blob":"aGk="}],"tools":[{"description":"A","inputSchema":{"a":1}}],"result":{"a":"A"}}`) + "]")
	f.Fuzz(func(t *testing.T, body string) {
		withhold := func(r mcp.Result) []wire.Change { return wiretest.Withhold(r.Parts) }
		if out, err := mcp.GuardReply([]byte(body), withhold, wiretest.Limits()); err == nil && string(out) != body && !json.Valid(out) {
			t.Fatalf("%s became %s", body, out)
		}
		var out bytes.Buffer
		stream := "data: " + body + "\n\n"
		if mcp.GuardStream(&out, strings.NewReader(stream), func(mcp.Result) []wire.Change { return nil }, wiretest.Limits()) == nil && out.String() != stream {
			t.Fatalf("untouched, %q became %q", stream, &out)
		}
	})
}
