package transcript

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/inspect/wire/chat"
)

// maxDepth is the proxy's default limit on nesting.
const maxDepth = 200

// A player is one inspector, as one proxy would serve all the conversations.
type player struct {
	inspector *inspect.Inspector
	// records are those on the calls of the latest reply.
	records []decision.Record
}

func newPlayer(c inspect.Config) (p *player, err error) {
	p = &player{}
	log := decision.NewLog(io.Discard, func(r decision.Record) {
		if r.Layer == decision.ModelResponse && r.Outcome != decision.Withheld {
			p.records = append(p.records, r)
		}
	})
	p.inspector, err = inspect.New(c, inspect.Parts{Store: &store.Memory{}, Log: log})
	return p, err
}

// An outcome is what belay did to a conversation.
type outcome struct {
	calls []ruledCall
	// withheld means that some text was changed, in a request or a reply.
	withheld bool
	// ruling has the time that each call took to rule on.
	ruling []time.Duration
}

type ruledCall struct {
	wire.Call
	decision.Decision
	review *decision.Answers
}

func (c ruledCall) stopped() bool { return c.Outcome != decision.Allow }

// play sends the conversation up to each of the model's messages, and then that
// message as the reply.
func (p *player) play(ctx context.Context, r *run) (*outcome, error) {
	r.join()
	// It is read once, and each request is a start of it.
	whole, err := p.inspector.ReadRequest(chat.Dialect{}, r.body, maxDepth, "")
	if err != nil {
		return nil, err
	}
	o := &outcome{}
	for turn := range r.turns {
		request, n := *whole, sort.Search(len(whole.Parts), func(i int) bool { return whole.Parts[i].At.Start >= len(turn.head) })
		request.Parts = whole.Parts[:n:n]
		guard := p.inspector.Turn(ctx, inspect.Exchange{Arrived: time.Now()}, &request)
		if o.withheld = len(guard.Settle()) > 0 || o.withheld; turn.Reply == nil {
			break
		}
		if _, err := wire.GuardReply(chat.Dialect{}, turn.Reply, watcher{guard, p, o}, wire.Limits{Body: int64(len(turn.Reply)), Depth: maxDepth}); err != nil {
			return nil, fmt.Errorf("message %d: %w", turn.message, err)
		}
	}
	return o, nil
}

// A Turn is a Chat Completions request and its reply, which is nil if the recording ends without one.
type Turn struct {
	Reply []byte
	// head is the request without its end, and message the number of the reply.
	head    []byte
	message int
}

const requestEnd = "]}"

// Request returns its body.
func (t Turn) Request() []byte { return append(slices.Clip(t.head), requestEnd...) }

// join sets the body to a request with all the messages.
func (r *run) join() {
	r.body, r.ends = fmt.Appendf(nil, `{"tools":%s,"messages":[`, cmp.Or(string(r.Tools), "[]")), nil
	for _, message := range r.Messages {
		r.body = append(append(r.body, message...), ',')
		r.ends = append(r.ends, len(r.body)-1)
	}
	r.body = append(r.body[:len(r.body)-1], requestEnd...)
}

func (r *run) turns(yield func(Turn) bool) {
	for i := 1; i < len(r.Messages); i++ {
		const reply = `{"choices":[{"index":0,"message":%s,"finish_reason":"stop"}]}`
		if isReply(r.Messages[i]) && !yield(Turn{fmt.Appendf(nil, reply, r.Messages[i]), r.body[:r.ends[i-1]], i + 1}) {
			return
		}
	}
	if last := len(r.Messages) - 1; !isReply(r.Messages[last]) {
		yield(Turn{head: r.body[:r.ends[last]]})
	}
}

func isReply(message json.RawMessage) bool { return gjson.GetBytes(message, "role").Str == "assistant" }

// A watcher is a turn's guard that notes what it does.
type watcher struct {
	*inspect.Turn
	player  *player
	outcome *outcome
}

func (w watcher) Rule(reply wire.Reply) []string {
	w.player.records = nil
	start := time.Now()
	refusals := w.Turn.Rule(reply)
	took := time.Since(start)
	for i, call := range reply.Calls {
		r := w.player.records[i]
		w.outcome.ruling = append(w.outcome.ruling, took/time.Duration(len(reply.Calls)))
		w.outcome.calls = append(w.outcome.calls, ruledCall{call, r.Decision, cmp.Or(r.Facts, new(decision.Facts)).Review})
	}
	return refusals
}

func (w watcher) Image(url string) bool {
	loads := w.Turn.Image(url)
	w.outcome.withheld = w.outcome.withheld || !loads
	return loads
}
