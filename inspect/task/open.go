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
	// crowded is when a call last had to go before its time.
	crowded time.Time
}

// Release notes that a proposed call was delivered to the agent. It is open
// until its result shows up, or for five minutes.
func (tr *Tracker) Release(ctx context.Context, t *Task, call wire.Call) {
	tr.addOpen(ctx, tr.newOpenCall(t, call))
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
func (tr *Tracker) Refuse(ctx context.Context, t *Task, call wire.Call) {
	o := tr.newOpenCall(t, call)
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
		o := tr.newOpenCall(t, *call)
		o.Answer, o.written = answerOf([]wire.Part{{Text: text}}), cmp.Or(head(call.Args, 256), call.Name, "?")
		tr.addOpen(ctx, o)
	}
}

func (tr *Tracker) newOpenCall(t *Task, call wire.Call) *openCall {
	return &openCall{
		Key: decision.NewID(), ID: t.id, At: t.at, Task: tr.keep(t).key, Bound: t.bound, Expires: tr.now().Add(openFor),
		Proposal: readProposal(call, effect.Of(call, toolNamed(t.tools, call.Name))), Answer: answerOf([]wire.Part{{Call: &call}}),
	}
}

func (tr *Tracker) addOpen(ctx context.Context, o *openCall) {
	tr.restore()
	tr.open.mu.Lock()
	defer tr.open.mu.Unlock()
	tr.open.calls.Shrink(0, 0, openFor)
	if tr.open.calls.Put(o.Key, o, tr.saveOpen(ctx, o)) {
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
			tr.open.calls.Put(o.Key, o, len(stored[key]))
		}
	}
}

// closeAnswered ends the calls of the model's last reply, whose results the parts bring.
func (tr *Tracker) closeAnswered(ctx context.Context, last reply, parts []wire.Part) {
	tr.restore()
	tr.open.mu.Lock()
	defer tr.open.mu.Unlock()
	var own []*openCall
	for o := range tr.open.calls.Values() {
		if o.written != "" && pasted(o.written, parts) || len(last.parts) > 0 && o.At.History == last.History && !o.Refused {
			own = append(own, o)
		}
	}
	for _, o := range own {
		if o.written != "" {
			tr.closeOpen(ctx, o)
		}
	}
	for _, p := range last.parts {
		if p.Call == nil || len(own) == 0 {
			continue
		}
		if i := resultFor(own, last.point, exact(*p.Call)); i >= 0 {
			tr.closeOpen(ctx, own[i])
			own = slices.Delete(own, i, i+1)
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
		if o.Proposal.Exact == exact && o.written == "" && rank > top {
			best, top = i, rank
		}
	}
	return best
}

func (tr *Tracker) closeOpen(ctx context.Context, o *openCall) {
	tr.open.calls.Delete(o.Key)
	if o.written != "" {
		return
	}
	_ = tr.store.Put(ctx, openTable, map[string][]byte{o.storeKey(): []byte("null")}) // failing that, it expires
	if t, ok := tr.conversations.Get(o.Task); ok {
		t.movedOn.Store(true)
	}
	if len(o.Spent) > 0 || !o.Proposal.Effectful {
		return
	}
	// Its request may have been put down to a like call of another task, which is then still due.
	var due *openCall
	for other := range tr.open.calls.Values() {
		if other.Guessed && other.Proposal.isLike(&o.Proposal) &&
			(due == nil || shared(other.Proposal.Words, o.Proposal.Words) > shared(due.Proposal.Words, o.Proposal.Words)) {
			due = other
		}
	}
	if due != nil {
		due.Spent, due.Guessed = nil, false
		tr.saveOpen(ctx, due)
	}
}
