package bind

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/inspect/field"
	"belay/inspect/wire"
)

// The bounds on open calls. The oldest go first.
const (
	openFor      = 5 * time.Minute
	maxOpen      = 1024
	maxOpenBytes = 24 << 20
)

// maxPrompts bounds the arguments of one call that are remembered.
const maxPrompts = 64

// An openCall is a proposal that was delivered, and has no result yet.
type openCall struct {
	task    *Task
	call    wire.Call
	tag     any
	opening string
	expires time.Time
	// written is the model's text, if it wrote the call there. No one ruled on
	// such a call.
	written string
	// refused means that the agent was not given the call. A request that looks like
	// it must not borrow another task's release.
	refused bool
	// spent maps a digest of each effect that the call has covered to that request's [Via.ID].
	spent sync.Map
	// proposal reads the call, once a tool request is compared with it.
	proposal func() *proposal
}

type openCalls struct {
	mu    sync.Mutex
	calls []*openCall
}

// Release notes that a proposed call was delivered to the agent. It is open
// until its result shows up, or for five minutes. [Binder.Attempt] returns the
// tag with the request that carries it out.
func (b *Binder) Release(task *Task, call wire.Call, tag any) {
	b.open.add(b.newOpenCall(task, call, tag), b.now())
	// An argument may become the prompt of another agent.
	left := maxPrompts
	for f := range field.All(call.Args) {
		if len(f.Text) >= minPrint {
			b.remember(context.Background(), wire.Assistant, f.Text, task, task)
			if left--; left == 0 {
				break
			}
		}
	}
}

// Refuse notes that a proposed call was kept from the agent. A request that carries
// it out all the same is judged in its task, with no release.
func (b *Binder) Refuse(task *Task, call wire.Call, tag any) {
	o := b.newOpenCall(task, call, tag)
	o.refused = true
	b.open.add(o, b.now())
}

// releaseWritten opens the call that a model wrote in its text, if any.
func (b *Binder) releaseWritten(task *Task, text string) {
	if call, ok := writtenCall(text); ok && task != nil && len(task.tools) == 0 {
		o := b.newOpenCall(task, *call, nil)
		o.written = head(strings.TrimSpace(text), 256)
		b.open.add(o, b.now())
	}
}

func (b *Binder) newOpenCall(task *Task, call wire.Call, tag any) *openCall {
	task = task.kept()
	o := &openCall{task: task, call: *copyCall(call, maxText), tag: tag, opening: task.opening(), expires: b.now().Add(openFor)}
	o.proposal = sync.OnceValue(func() *proposal { return readProposal(o) })
	return o
}

func (c *openCalls) add(o *openCall, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, o)
	first, size := len(c.calls)-1, o.task.size
	for ; first > 0 && len(c.calls)-first < maxOpen; first-- {
		older := c.calls[first-1]
		if older.task != c.calls[first].task {
			size += older.task.size
		}
		if size > maxOpenBytes || now.After(older.expires) {
			break
		}
	}
	c.calls = slices.Delete(c.calls, 0, first)
}

// current returns the calls that are still open, oldest first.
func (c *openCalls) current(now time.Time) []*openCall {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = slices.DeleteFunc(c.calls, func(o *openCall) bool { return now.After(o.expires) })
	return slices.Clone(c.calls)
}

// close ends the calls whose results a task has just brought. Ids need not be
// unique among conversations, so each result closes one call, of a conversation
// that opened with the same words.
func (c *openCalls) close(t *Task) {
	opening, answered := t.opening(), justAnswered(t.passages)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = slices.DeleteFunc(c.calls, func(o *openCall) bool {
		if o.refused || o.written == "" && len(answered) == 0 || !strings.HasPrefix(opening, o.opening) {
			return false
		}
		if o.written != "" {
			return slices.ContainsFunc(t.passages, func(p Passage) bool { return strings.Contains(p.Text, o.call.Args) && p.Role != wire.System }) && t.size > o.task.size
		}
		i := slices.IndexFunc(answered, func(call *wire.Call) bool {
			return call.ID == o.call.ID && call.Name == o.call.Name && letters(call.Args) == letters(o.call.Args)
		})
		if i >= 0 {
			answered = slices.Delete(answered, i, i+1)
			o.task.movedOn.Store(true)
		}
		return i >= 0
	})
}

// justAnswered returns the calls of the model's last turn that have a result.
func justAnswered(passages []Passage) []*wire.Call {
	var calls []*wire.Call
	results := map[string]bool{}
	for _, p := range slices.Backward(passages) {
		switch {
		case p.Role == wire.Result && len(calls) > 0:
			return calls
		case p.Role == wire.Result:
			results[p.CallID] = true
		case p.Call != nil && results[p.Call.ID]:
			calls = append(calls, p.Call)
		}
	}
	return calls
}

// letters sums the letters and digits of a call's arguments. An SDK may send
// them back with other spacing, or with their keys in another order.
func letters(args string) (sum int) {
	for _, c := range []byte(args) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' {
			sum += int(c) * int(c)
		}
	}
	return sum
}
