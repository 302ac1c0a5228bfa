package wiretest

import (
	"bytes"
	"strings"

	"belay/inspect/wire"
)

// Stranger is the domain that a [Guard] refuses, and Notice what it then says.
const (
	Stranger = "stranger.example"
	Notice   = "belay refused a call."
)

// Limits returns belay's default limits.
func Limits() wire.Limits { return wire.Limits{Body: 32 << 20, Depth: 200} }

// A Guard is a stand-in that refuses every call and image that names [Stranger].
type Guard struct{ Replies []wire.Reply }

// Rule implements [wire.Guard].
func (g *Guard) Rule(r wire.Reply) []string {
	g.Replies = append(g.Replies, r)
	texts := make([]string, len(r.Calls))
	for i, call := range r.Calls {
		if strings.Contains(call.Args, Stranger) {
			texts[i] = Notice
		}
	}
	return texts
}

// Image implements [wire.Guard].
func (*Guard) Image(url string) bool { return !strings.Contains(url, Stranger) }

// Relay returns what a client gets of a reply that passes g.
func (g *Guard) Relay(d wire.Dialect, body []byte, streamed bool) ([]byte, error) {
	if !streamed {
		return wire.GuardReply(d, body, g, Limits())
	}
	var out bytes.Buffer
	err := wire.GuardStream(d, &out, bytes.NewReader(body), g, Limits())
	return out.Bytes(), err
}
