// Package wiretest has a stand-in for each end of each model API: it writes
// what a client and a provider would send, and reads replies as a strict client
// would. Start at [APIs].
package wiretest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/frame"
	"belay/inspect/wire/jsondoc"
)

// A Conversation is a request in no particular dialect.
type Conversation struct {
	System, User string
	Tools        []wire.Tool
	Steps        []Step
	Stream       bool
}

// A Step is a call that the model made, and what came of it.
type Step struct {
	Call   wire.Call
	Result string
}

// A Received is what a client made of a reply.
type Received struct {
	wire.Reply
	// WantsCalls is the stop reason: true if it tells the client to run calls.
	WantsCalls bool
	// Tokens is the usage, in and out.
	Tokens int
	// Signatures are those of its thinking. Items are what it adds to a history, where that is several.
	Signatures, Items []string
}

// Tokens is what every reply of a stand-in says that it used.
const Tokens = 2

// An API is a stand-in for one dialect.
type API struct {
	Name    string
	Dialect wire.Dialect
	// URL and StreamURL are where a provider serves it.
	URL, StreamURL string
	// ObjectArgs means that arguments are never text, so they cannot be cut off.
	ObjectArgs bool
	// Signature, if set, makes a reply open with thinking or reasoning, where the API has them.
	Signature string

	keepsAlive bool

	request func(Conversation) string
	whole   func(turn) string
	events  func(turn) []frame.Frame
	// receive takes in a whole reply, whose name is empty, or an event.
	receive func(c *client, name string, data gjson.Result)
	// resend returns the items that a reply and its answer add to a history.
	resend func(r Received, answer string) string
}

// A turn is a reply, and the signature of its thinking if it has any.
type turn struct {
	wire.Reply
	signature string
}

// APIs returns a stand-in for every dialect.
func APIs() []API {
	return []API{chatAPI(), responsesAPI(), anthropicAPI(), geminiAPI(), ollamaAPI(), converseAPI(), invokeAPI()}
}

// Request returns the body that a client would send.
func (a API) Request(c Conversation) []byte { return []byte(a.request(c)) }

// Whole returns the body of a reply that is not streamed.
func (a API) Whole(r wire.Reply) []byte { return []byte(a.whole(turn{r, a.Signature})) }

// Events returns a streamed reply, with text and arguments a few bytes at a time.
func (a API) Events(r wire.Reply) (events [][]byte) {
	frames := a.events(turn{r, a.Signature})
	for i, f := range frames {
		if a.keepsAlive && i == 1 {
			events = append(events, wire.KeepAlive(a.Dialect, jsondoc.Parse(frames[0].Data)))
		}
		events = append(events, a.Dialect.Framing().Encode(f))
	}
	return events
}

// Body returns a reply, streamed or not.
func (a API) Body(r wire.Reply, streamed bool) []byte {
	if streamed {
		return bytes.Join(a.Events(r), nil)
	}
	return a.Whole(r)
}

// Receive reads a reply. On an error it also returns what came before.
func (a API) Receive(body []byte, streamed bool) (Received, error) {
	c := &client{}
	if !streamed {
		c.take(a, frame.Frame{Data: body})
		return c.Received, c.err
	}
	frames, err := split(a.Dialect.Framing(), body)
	for _, f := range frames {
		c.take(a, f)
	}
	c.require(c.done, "the stream has no end")
	return c.Received, errors.Join(c.err, err)
}

func split(framing frame.Framing, body []byte) (frames []frame.Frame, err error) {
	for f, err := range wire.NewPipe(framing, io.Discard, bytes.NewReader(body), Limits()).Frames() {
		if err != nil {
			return frames, err
		}
		frames = append(frames, f)
	}
	return frames, nil
}

type client struct {
	Received
	blocks int
	counts [2]int64
	done   bool
	err    error
}

func (c *client) take(a API, f frame.Frame) {
	if len(f.Data) == 0 || string(f.Data) == "[DONE]" {
		return
	}
	data := gjson.ParseBytes(f.Data)
	c.require(json.Valid(f.Data), "invalid JSON: %s", f.Data)
	c.require(!data.Get("error").IsObject() && data.Get("error").Str == "" && !strings.Contains(f.Name, "exception"), "error event: %s", f.Data)
	c.require(!c.done || data.Get("usage").Exists() || data.Get("type").Str == "message_stop", "an event after the end: %s", f.Data)
	a.receive(c, f.Name, data)
	for _, path := range []string{"usage.total_tokens", "response.usage.total_tokens", "usage.totalTokens", "usageMetadata.totalTokenCount"} {
		c.Tokens = max(c.Tokens, int(data.Get(path).Int()))
	}
}

func (c *client) sign(signature gjson.Result) {
	if signature.Str != "" {
		c.Signatures = append(c.Signatures, signature.Str)
	}
}

func (c *client) require(ok bool, format string, args ...any) {
	if !ok && c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// block checks the number of an event's block, as clients that index a list do.
func (c *client) block(number gjson.Result, opens bool) {
	if opens {
		c.blocks++
	}
	c.require(int(number.Int()) == c.blocks-1, "block %d where %d is due", number.Int(), c.blocks-1)
}

func (c *client) say(text string) {
	c.require(text == "" || len(c.Calls) == 0, "text follows a call: %q", text)
	c.Text += text
}

func (c *client) call(id, name gjson.Result, args string) {
	c.Calls = append(c.Calls, wire.Call{ID: id.Str, Name: name.Str, Args: args})
}

func (c *client) addArgs(fragment gjson.Result) {
	if c.require(!fragment.Exists() || len(c.Calls) > 0, "arguments without a call"); len(c.Calls) > 0 {
		c.Calls[len(c.Calls)-1].Args += fragment.Str
	}
}

// fragments cuts text into pieces the size of a token.
func fragments(text string) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), 5) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

// list joins the JSON of each item, for use in [jsondoc.Format].
func list[T any](items []T, write func(int, T) string) []byte {
	var all []string
	for i, item := range items {
		all = append(all, write(i, item))
	}
	return []byte(strings.Join(all, ","))
}

// join joins those of its arguments that are not empty.
func join(items ...[]byte) []byte {
	return bytes.Join(slices.DeleteFunc(items, func(item []byte) bool { return len(item) == 0 }), []byte(","))
}

// ifText formats text, if there is any.
func ifText(format, text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(jsondoc.Format(format, text))
}

func stopReason(r turn, withCalls, without string) string {
	if len(r.Calls) > 0 {
		return withCalls
	}
	return without
}

type events []frame.Frame

func (e *events) add(name, format string, args ...any) {
	*e = append(*e, frame.Frame{Name: name, Data: []byte(jsondoc.Format(format, args...))})
}
