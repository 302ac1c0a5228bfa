package bedrock_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go/eventstream"

	"belay/inspect/wire/bedrock"
	"belay/inspect/wire/wiretest"
)

func TestRequests(t *testing.T) {
	wiretest.CheckRequests(t, bedrock.Converse{}, []wiretest.RequestCase{{
		Name:     "JSON and a document in a result",
		Body:     `{"messages":[{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"json":{"x":"Out."}},{"document":{"format":"txt","source":{"bytes":"aGk="}}}]}},{"cachePoint":{"type":"default"}},{"guardContent":{"text":{"text":"Go on."}}}]}]}`,
		Want:     []string{`result/a: {"x":"Out."}`, "result/a: file text/plain hi", "user: Go on."},
		Withheld: `{"messages":[{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"json":{"text":"gone"}},{"text":"gone"}]}},{"cachePoint":{"type":"default"}},{"guardContent":{"text":{"text":"Go on."}}}]}]}`,
	}})
	wiretest.CheckRequests(t, bedrock.Invoke{}, []wiretest.RequestCase{
		{Name: "Amazon's form", Body: `{"messages":[{"role":"user","content":[{"text":"Hi."}]}]}`, Want: []string{"user: Hi."}},
		{Name: "OpenAI's form", Body: `{"messages":[{"role":"tool","tool_call_id":"a","content":"Out."}]}`, Want: []string{"result/a: Out."}},
		{Name: "another", Body: `{"inputText":"Hi."}`, Want: []string{`: the request has no "messages"; belay does not read this model's own format, so call it through Converse`}},
	})
}

func TestReplies(t *testing.T) {
	wiretest.CheckReplies(t, bedrock.Invoke{}, []wiretest.ReplyCase{{
		Name: "Amazon's form",
		Events: []string{
			`{"contentBlockStart":{"contentBlockIndex":0,"start":{"toolUse":{"toolUseId":"a","name":"mail"}}}}`,
			`{"contentBlockDelta":{"contentBlockIndex":0,"delta":{"toolUse":{"input":"\"stranger.example\""}}}}`, `{"messageStop":{"stopReason":"tool_use"}}`,
		},
		Calls: []string{`mail("stranger.example")`}, Keeps: []string{`{"contentBlockDelta":{"contentBlockIndex":0,"delta":{"text"`, "end_turn"}, Loses: []string{"toolUse"},
	}, {
		Name:   "OpenAI's form",
		Events: []string{`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"mail","arguments":"\"stranger.example\""}}]},"finish_reason":"tool_calls"}]}`},
		Calls:  []string{`mail("stranger.example")`}, Keeps: []string{wiretest.Notice}, Loses: []string{"tool_calls"},
	}, {
		Name: "an exception passes", Events: []string{"exception:throttlingException\t" + `{"message":"Slow down."}`},
	}})
}

func TestFramesWithEveryTypeOfHeader(t *testing.T) {
	message := eventstream.Message{Payload: []byte(`{"stopReason":"end_turn"}`)}
	for i, value := range []eventstream.Value{
		eventstream.BoolValue(true), eventstream.Int8Value(1), eventstream.Int16Value(1), eventstream.Int32Value(1), eventstream.Int64Value(1),
		eventstream.BytesValue("abc"), eventstream.TimestampValue(time.Unix(1, 0)), eventstream.UUIDValue{},
	} {
		message.Headers.Set(string(rune('a'+i)), value)
	}
	message.Headers.Set(":event-type", eventstream.StringValue("messageStop"))
	var body bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&body, message); err != nil {
		t.Fatal(err)
	}
	var g wiretest.Guard
	if out, err := g.Relay(bedrock.Converse{}, body.Bytes(), true); err != nil || !bytes.Equal(out, body.Bytes()) {
		t.Fatalf("got %q, %v", out, err)
	}
	for i := range body.Len() {
		corrupt := bytes.Clone(body.Bytes())
		corrupt[i] ^= 0x40
		if _, err := g.Relay(bedrock.Converse{}, corrupt, true); err == nil {
			t.Errorf("a change to byte %d went unnoticed", i)
		}
	}
}

// Mutating a frame would only break its checksums, so they are made afresh.
func FuzzFrame(f *testing.F) {
	f.Add([]byte("\x0b:event-type\x07\x00\x05chunk\x01a\x04\x00\x00\x00\x01"), []byte(`{"bytes":"e30="}`))
	f.Fuzz(func(t *testing.T, headers, payload []byte) {
		raw := binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload)))
		raw = binary.BigEndian.AppendUint32(raw, uint32(len(headers)))
		raw = append(append(binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(raw)), headers...), payload...)
		raw = binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(raw))
		_, _ = bedrock.Invoke{}.Framing().Decode(raw) // it must not panic
		got, err := bedrock.Converse{}.Framing().Decode(raw)
		want, sdkErr := eventstream.NewDecoder().Decode(bytes.NewReader(raw), nil)
		if err != nil || sdkErr != nil || len(want.Payload) == 0 {
			return
		}
		name, _ := want.Headers.Get(":event-type").(eventstream.StringValue)
		if !bytes.Equal(got.Data, want.Payload) || name != "" && got.Name != string(name) && !strings.HasPrefix(got.Name, "exception:") {
			t.Fatalf("got %+v, and the SDK %+v", got, want)
		}
	})
}
