package task

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/field"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/inspect/wire/written"
)

// openFor is how long a call waits for the request that carries it out.
const openFor = 5 * time.Minute

// maxPrompts bounds the arguments of one call that are remembered.
const maxPrompts = 64

// openTable has each open call as JSON, and a closed one as null.
var openTable = store.Table{Name: "open-calls.v1", TTL: openFor, Bytes: 32 << 20, Logged: true}

// An openCall is a proposal that has no result yet. It takes about a kilobyte, and
// only names its conversation.
type openCall struct {
	Key      string   `json:"key"`
	ID       ID       `json:"id"`
	At       point    `json:"at"`
	Task     taskKey  `json:"task"`
	Proposal proposal `json:"proposal"`
	// Answer is how a later turn knows the reply that had the call.
	Answer  string         `json:"answer"`
	Bound   decision.Bound `json:"bound,omitzero"`
	Expires time.Time      `json:"expires"`
	// Refused means that the agent was not given the call. A request that looks like
	// it must not borrow another task's release.
	Refused bool `json:"refused,omitempty"`
	// Spent are the effects that the call has covered. Guessed means that another
	// task's call fitted one of those requests as well.
	Spent   []uint64 `json:"spent,omitempty"`
	Guessed bool     `json:"guessed,omitempty"`

	// written is the start of the arguments, if the model wrote the call in its text.
	// No one ruled on such a call.
	written string
}

type openCalls struct {
	// mu guards each call's Spent and Guessed, and keeps the store in the same order.
	mu    sync.Mutex
	calls *cache.Cache[string, *openCall]
	// groups has the keys of the calls that were proposed after each history, and of the two
	// groups below. It is large enough to lose none of those that are still open.
	groups *cache.Cache[uint64, []string]
	// crowded is when a call last had to go before its time.
	crowded time.Time
}

const writtenCalls, guessedCalls = 0, 1

func (c *openCalls) put(o *openCall, bytes int) (evicted bool) {
	if o.written != "" {
		c.join(writtenCalls, o)
	} else if !o.Refused {
		c.join(o.At.History, o)
	}
	if o.Guessed {
		c.join(guessedCalls, o)
	}
	return c.calls.Put(o.Key, o, bytes)
}

func (c *openCalls) join(group uint64, o *openCall) {
	c.groups.Update(group, func(keys []string) ([]string, int) {
		for len(keys) > 0 && c.find(keys[0]) == nil {
			keys = keys[1:]
		}
		return append(keys, o.Key), 48 * (len(keys) + 1)
	})
}

func (c *openCalls) find(key string) *openCall {
	o, _ := c.calls.Peek(key)
	return o
}

// in returns the open calls of a group that pass a test, oldest first.
func (c *openCalls) in(group uint64, passes func(*openCall) bool) (calls []*openCall) {
	keys, _ := c.groups.Peek(group)
	for _, key := range keys {
		if o := c.find(key); o != nil && passes(o) {
			calls = append(calls, o)
		}
	}
	return calls
}

// Release notes that a proposed call was delivered to the agent. It is open
// until its result shows up, or for five minutes. Its effect is nil if that has yet to be worked out.
func (tr *Tracker) Release(ctx context.Context, t *Task, call wire.Call, does *effect.Call) {
	tr.addOpen(ctx, tr.newOpenCall(t, call, does))
	// An argument may become the prompt of another agent.
	left := maxPrompts
	for f := range field.All(call.Args) {
		prints := fingerprints(f.Text)
		if len(prints) == 0 && !f.IsKey {
			prints = wholePrint(f.Text)
		}
		if len(prints) == 0 {
			continue
		}
		tr.wrote(ctx, t, f.Text, prints, false)
		if left--; left == 0 {
			break
		}
	}
}

// Refuse notes that a proposed call was kept from the agent. A request that carries
// it out all the same is judged in its task, with no release.
func (tr *Tracker) Refuse(ctx context.Context, t *Task, call wire.Call, does *effect.Call) {
	o := tr.newOpenCall(t, call, does)
	o.Refused = true
	tr.addOpen(ctx, o)
}

// openWritten opens the call that a model wrote in its text, if any, where the
// request did not show how it writes them. Any other has been ruled on.
func (tr *Tracker) openWritten(ctx context.Context, t *Task, text string) {
	if len(t.tools) > 0 {
		return
	}
	if call, ok := written.Last(text); ok {
		o := tr.newOpenCall(t, *call, nil)
		o.Answer, o.written = answerOf([]wire.Part{{Text: text}}), cmp.Or(head(call.Args, 256), call.Name, "?")
		tr.addOpen(ctx, o)
	}
}

func (tr *Tracker) newOpenCall(t *Task, call wire.Call, does *effect.Call) *openCall {
	if does == nil {
		does = effect.Of(call, toolNamed(t.tools, call.Name))
	}
	p := readProposal(call, does)
	return &openCall{
		Key: decision.NewID(), ID: t.id, At: t.at, Task: tr.keep(t).key, Bound: t.bound, Expires: tr.now().Add(openFor),
		Proposal: p, Answer: callAnswer(call.ID, p.Exact),
	}
}

func (tr *Tracker) addOpen(ctx context.Context, o *openCall) {
	tr.restore()
	tr.open.mu.Lock()
	defer tr.open.mu.Unlock()
	tr.open.calls.Shrink(0, 0, openFor)
	if tr.open.put(o, tr.saveOpen(ctx, o)) {
		tr.open.crowded = tr.now()
	}
}

// saveOpen returns about how many bytes the call takes. If the store fails, the call is
// only lost with the process.
func (tr *Tracker) saveOpen(ctx context.Context, o *openCall) int {
	data, _ := json.Marshal(o) // plain data always encodes
	if o.written == "" {
		_ = tr.store.Put(ctx, openTable, map[string][]byte{o.storeKey(): data})
	}
	return len(data)
}

// storeKey sorts by time, so that new calls share their pages in the file.
func (o *openCall) storeKey() string { return strconv.FormatInt(o.Expires.UnixNano(), 36) + o.Key }

func (tr *Tracker) restoreOpenCalls(ctx context.Context) {
	stored, _ := tr.store.List(ctx, openTable) // the store reports its own damage
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		var o *openCall
		if json.Unmarshal(stored[key], &o) == nil && o != nil {
			tr.open.put(o, len(stored[key]))
		}
	}
}

// closeAnswered ends the calls of the model's last reply, whose results the parts bring.
func (tr *Tracker) closeAnswered(ctx context.Context, last reply, parts []wire.Part) {
	tr.restore()
	tr.open.mu.Lock()
	defer tr.open.mu.Unlock()
	answered := func(o *openCall) bool { return len(last.parts) > 0 && o.At.History == last.History }
	for _, o := range tr.open.in(writtenCalls, func(o *openCall) bool { return o.written != "" && (answered(o) || pasted(o.written, parts)) }) {
		tr.open.calls.Delete(o.Key)
	}
	own := tr.open.in(last.History, answered)
	for _, p := range last.parts {
		if p.Call == nil || len(own) == 0 {
			continue
		}
		if i := resultFor(own, last.point, exact(*p.Call)); i >= 0 {
			tr.closeOpen(ctx, own[i])
			if own = slices.Delete(own, i, i+1); len(own) == 0 && last.History > guessedCalls {
				tr.open.groups.Delete(last.History)
			}
		}
	}
}

// pasted reports whether a conversation ends with a written call and what came of it.
func pasted(written string, parts []wire.Part) bool {
	return slices.ContainsFunc(parts[max(0, len(parts)-2):], func(p wire.Part) bool { return p.Role != wire.System && strings.Contains(p.Text, written) })
}

// resultFor returns the index of the call that a result is for, or -1. Two conversations with the
// same bytes have a call each, and the one that was carried out goes first. Another agent's counts
// only once it was carried out: this may be that agent, with a new prompt or credential.
func resultFor(calls []*openCall, at point, exact uint64) int {
	best, top := -1, 0
	for i, o := range calls {
		rank := min(len(o.Spent), 1)
		if o.At == at {
			rank += 2
		}
		if o.Proposal.Exact == exact && rank > top {
			best, top = i, rank
		}
	}
	return best
}

func (tr *Tracker) closeOpen(ctx context.Context, o *openCall) {
	tr.open.calls.Delete(o.Key)
	_ = tr.store.Put(ctx, openTable, map[string][]byte{o.storeKey(): []byte("null")}) // failing that, it expires
	if t, ok := tr.conversations.Get(o.Task); ok {
		t.movedOn.Store(true)
	}
	if len(o.Spent) > 0 || !o.Proposal.Effectful {
		return
	}
	// Its request may have been put down to a like call of another task, which is then still due.
	like := tr.open.in(guessedCalls, func(other *openCall) bool { return other.Guessed && other.Proposal.isLike(&o.Proposal) })
	if len(like) > 0 {
		words := func(other *openCall) int { return shared(other.Proposal.Words, o.Proposal.Words) }
		due := slices.MaxFunc(like, func(a, b *openCall) int { return words(a) - words(b) })
		due.Spent, due.Guessed = nil, false
		tr.saveOpen(ctx, due)
	}
}
