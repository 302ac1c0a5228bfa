package wire_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
	"belay/inspect/wire/wiretest"
)

// What the stand-ins never write.
var (
	rareRequests = []string{
		`{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:;base64,aGk="}},{"type":"x"},{"type":"document","source":{"type":"text","data":"a"}}]}]}`,
		`{"contents":[{"parts":[{"function_response":{"response":[1],"parts":[{"inlineData":{"data":"aGk="}}]}}]}]}`,
		`{"input":[{"type":"mcp_call","output":{}},{"type":"x"}],"messages":[{"images":["aGk=","aGk="],"content":[{"document":{"source":{"bytes":"aGk="}}}]}]}`,
	}
	rareStream = `data: {"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","partialArgs":[{"jsonPath":"$.to[0].a","stringValue":"stranger.example"}]}}]},"finishReason":"STOP"}]}` + "\r\n\r\n"
)

func apiAt(n uint8) wiretest.API { return wiretest.APIs()[int(n)%len(wiretest.APIs())] }

func FuzzRequest(f *testing.F) {
	for i, api := range wiretest.APIs() {
		for _, body := range append(slices.Clone(rareRequests), string(api.Request(conversation()))) {
			f.Add(uint8(i), []byte(body))
		}
	}
	f.Fuzz(func(t *testing.T, n uint8, body []byte) { checkRequest(t, apiAt(n).Dialect, body) })
}

// checkRequest fails unless whatever is read can be withheld, and leaves valid JSON.
func checkRequest(t *testing.T, d wire.Dialect, body []byte) {
	req, err := wire.ReadRequest(d, body, 200)
	if err != nil {
		return
	}
	if out := wire.Rewrite(body, wiretest.Withhold(req.Parts)); wire.Check(out, 300) != nil {
		t.Fatalf("%s became %s", body, out)
	}
}

// permissive refuses nothing. It notes what may be removed all the same: a
// malformed call, or markup too long to read.
type permissive struct{ overruled bool }

func (p *permissive) Rule(r wire.Reply) []string {
	p.overruled = slices.ContainsFunc(r.Calls, func(c wire.Call) bool { return c.Malformed }) || len(r.Text) > 256 && strings.ContainsAny(r.Text, "<]")
	return make([]string, len(r.Calls))
}

func (*permissive) Image(string) bool { return true }

func mixedReply() wire.Reply {
	return wire.Reply{ID: "r", Text: "![a](//stranger.example)", Calls: []wire.Call{{ID: "a", Name: "f", Args: `{"to":"stranger.example"}`}, {ID: "b", Name: "g", Args: "{}"}}}
}

func FuzzReply(f *testing.F) {
	for i, api := range wiretest.APIs() {
		f.Add(uint8(i), api.Whole(mixedReply()))
	}
	f.Fuzz(func(t *testing.T, n uint8, body []byte) { checkReply(t, apiAt(n).Dialect, body) })
}

// checkReply fails if a reply changes when nothing is refused, or keeps a call that is.
func checkReply(t *testing.T, d wire.Dialect, body []byte) {
	lax := &permissive{}
	if out, err := wire.GuardReply(d, body, lax, wiretest.Limits()); err != nil || wire.Check(body, 200) != nil {
		return
	} else if !lax.overruled && !bytes.Equal(out, body) {
		t.Fatalf("untouched, %s became %s", body, out)
	}
	var first, second wiretest.Guard
	out, err := first.Relay(d, body, false)
	if err != nil {
		return
	}
	if err := wire.Check(out, 300); err != nil {
		t.Fatalf("%s became %s: %v", body, out, err)
	}
	_, _ = second.Relay(d, out, false) // only what it is shown matters
	for _, reply := range second.Replies {
		if slices.ContainsFunc(reply.Calls, func(c wire.Call) bool { return strings.Contains(c.Args, wiretest.Stranger) }) {
			t.Fatalf("%s became %s, which still has the call", body, out)
		}
	}
}

// chopped reads pieces of random sizes.
type chopped struct {
	io.Reader
	random *rand.Rand
}

func (c chopped) Read(p []byte) (int, error) {
	return c.Reader.Read(p[:min(len(p), 1+c.random.IntN(1<<c.random.IntN(12)))])
}

// checkStream fails if a stream changes when nothing is refused, or if the way
// that it is cut into reads changes a verdict.
func checkStream(t *testing.T, d wire.Dialect, stream []byte, seed uint64) {
	run := func(g wire.Guard) ([]byte, error) {
		var out bytes.Buffer
		err := wire.GuardStream(d, &out, chopped{bytes.NewReader(stream), rand.New(rand.NewPCG(seed, 0))}, g, wiretest.Limits())
		return out.Bytes(), err
	}
	lax := &permissive{}
	if out, err := run(lax); err == nil && !lax.overruled && !bytes.Equal(out, stream) {
		t.Fatalf("untouched, %q became %q", stream, out)
	}
	var whole, cut wiretest.Guard
	_, wholeErr := whole.Relay(d, stream, true)
	if _, err := run(&cut); (err == nil) != (wholeErr == nil) || !reflect.DeepEqual(whole.Replies, cut.Replies) {
		t.Fatalf("%q: whole, %+v and %v; cut, %+v and %v", stream, whole.Replies, wholeErr, cut.Replies, err)
	}
}

func FuzzStream(f *testing.F) {
	for i, api := range wiretest.APIs() {
		f.Add(uint8(i), api.Body(mixedReply(), true), uint64(i))
		f.Add(uint8(i), []byte(rareStream), uint64(i))
	}
	f.Fuzz(func(t *testing.T, n uint8, stream []byte, seed uint64) {
		checkStream(t, apiAt(n).Dialect, stream, seed)
	})
}

func randomReply(r *rand.Rand) (reply wire.Reply) {
	words := []string{"Done", " ", "\n\n", "é☂", `"`, `\`, "![", "a", "](", "https://home.example/a", "https://stranger.example/?d=1", ")", "<img src=", ">", "`"}
	for range r.IntN(30) {
		reply.Text += words[r.IntN(len(words))]
	}
	for i := range r.IntN(4) {
		id := strings.Repeat("x", 1+r.IntN(5)) + string(rune('a'+i))
		reply.Calls = append(reply.Calls, []wire.Call{honest(id), stolen(id)}[r.IntN(2)])
	}
	return reply
}

func TestHowAReplyIsCutChangesNoVerdict(t *testing.T) {
	eachAPI(t, func(t *testing.T, api wiretest.API) {
		r := rand.New(rand.NewPCG(7, 8))
		for range 40 {
			reply := randomReply(r)
			whole, _, _ := relay(t, api, reply, false)
			streamed, _, _ := relay(t, api, reply, true)
			if strings.TrimSpace(whole.Text) != strings.TrimSpace(streamed.Text) || !sameCalls(whole.Calls, streamed.Calls) || whole.WantsCalls != streamed.WantsCalls {
				t.Fatalf("%+v: whole, the client got %+v; streamed, %+v", reply, whole, streamed)
			}
			stream := api.Body(reply, true)
			if api.Dialect.Framing().MediaType() == "text/event-stream" {
				stream = bytes.ReplaceAll(stream, []byte("\n"), []byte([]string{"\n", "\r\n", "\r"}[r.IntN(3)]))
			}
			checkStream(t, api.Dialect, stream, r.Uint64())
		}
	})
}

// misshapen puts one of a document's values in the wrong place, or takes it away.
func misshapen(r *rand.Rand, body []byte) []byte {
	if wire.Check(body, 200) != nil {
		return body
	}
	nodes := []*jsondoc.Node{jsondoc.Parse(body)}
	for i := 0; i < len(nodes); i++ {
		for _, child := range nodes[i].Scan() {
			nodes = append(nodes, new(*child))
		}
	}
	at, other := nodes[r.IntN(len(nodes))], nodes[r.IntN(len(nodes))]
	var patch jsondoc.Patch
	if forms := []string{other.Raw(), "[" + at.Raw() + "," + at.Raw() + "]", "null", "{}", "[]", `""`, "-1"}; r.IntN(8) > 0 {
		patch.Set(at, forms[r.IntN(len(forms))])
	} else {
		patch.Remove(at)
	}
	return patch.Apply(body)
}

func TestMisshapenBodies(t *testing.T) {
	eachAPI(t, func(t *testing.T, api wiretest.API) {
		r, framing := rand.New(rand.NewPCG(9, 10)), api.Dialect.Framing()
		requests := append(slices.Clone(rareRequests), string(api.Request(conversation())))
		for range 600 {
			checkRequest(t, api.Dialect, misshapen(r, misshapen(r, []byte(requests[r.IntN(len(requests))]))))
			checkReply(t, api.Dialect, misshapen(r, misshapen(r, api.Whole(mixedReply()))))
			if r.IntN(10) > 0 {
				continue
			}
			events := api.Events(mixedReply())
			at := r.IntN(len(events))
			f, _ := framing.Decode(events[at])
			events[at] = framing.Encode(f.With(misshapen(r, f.Data)))
			checkStream(t, api.Dialect, bytes.Join(events, nil), r.Uint64())
		}
	})
}
