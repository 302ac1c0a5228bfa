package task

import (
	"sync"
	"sync/atomic"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/wire"
)

// maxInherited bounds the texts that a task draws on through summaries,
// sub-agents and pasted results, in bytes.
const maxInherited = 16 << 20

// A Task is one conversation. It is safe for concurrent use.
type Task struct {
	id ID
	// after is the digest of its history.
	after    digest.Sum
	tools    []wire.Tool
	passages []Passage
	bound    decision.Bound
	size     int

	// short is the copy that is kept of a task that is too large. It is partial.
	short   *Task
	shorten sync.Once
	partial bool

	// movedOn means that a call proposed in this turn has had its result.
	movedOn atomic.Bool

	mu sync.Mutex
	// answers are the responses to tool requests made since the passages were
	// sent. Each holds its request in Call.
	answers []*Passage
}

// Task returns the task that the passages make up. It keeps the slice, so a view has
// each Screen as it is by then.
func (id *Identity) Task(tools []wire.Tool, passages []Passage) *Task {
	t := newTask(tools, passages)
	t.id, t.after, t.bound = id.ID, id.Whole, id.bound
	return t
}

func newTask(tools []wire.Tool, passages []Passage) *Task {
	t := &Task{tools: tools, passages: passages}
	for i := range passages {
		t.size += passages[i].size()
	}
	for i := range passages {
		if t.size > maxInherited && passages[i].from != nil {
			t.size -= passages[i].from.size
			passages[i].from = nil
		}
	}
	return t
}

// joinTasks returns a task that stands for two.
func joinTasks(a, b *Task) *Task {
	if a == b {
		return a
	}
	return newTask(nil, []Passage{{Role: wire.Assistant, from: a}, {Role: wire.Assistant, from: b}})
}

func (t *Task) addAnswer(answer *Passage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answers = withAnswer(t.answers, answer)
}

func (t *Task) latestAnswers() []*Passage {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.answers
}

// opening returns the first thing that the user, or whoever stands in, said.
func (t *Task) opening() string {
	for i := range t.passages {
		if p := &t.passages[i]; p.Role != wire.System && p.Role != wire.Definition {
			return p.Text[:min(len(p.Text), 256)]
		}
	}
	return ""
}
