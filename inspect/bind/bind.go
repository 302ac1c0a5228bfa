// Package bind finds where a call's recipients and its action came from. Start
// at [Binder.Split], make a [Task] of the passages, and [Task.Trace] each call
// that the model proposes. [Binder.Release] and [Binder.Attempt] carry a task
// over to the tool requests that follow.
//
// The facts are free of policy: package policy says which origins bind.
package bind

import (
	"time"

	"belay/inspect/store"
	"belay/inspect/wire"
)

// What a binder keeps in memory, in bytes. Each is a cache, whose loss costs time
// or makes a value unbound.
const (
	resultBytes     = 12 << 20
	promptBytes     = 4 << 20
	layoutBytes     = 3 << 20
	authorBytes     = 12 << 20
	connectionBytes = 4 << 20
)

// A Binder is safe for concurrent use.
type Binder struct {
	store store.Store
	cues  bool
	now   func() time.Time

	results, prompts *memo[*reading]
	layouts          *memo[*layout]
	prints           printTable
	// authors maps a text that passed by to the task that it came from.
	authors recentTasks[textID]
	// connections maps an MCP connection to a task that has only its latest answers.
	connections recentTasks[string]
	open        openCalls
}

// New returns a binder that keeps the fingerprints of passages in s. Text in a
// prompt is quoted when it is inside one of the marks, or a built-in one.
func New(s store.Store, marks ...Mark) *Binder { return newBinder(s, marks, true) }

// NewWithoutCues returns a binder that sees no orders in any passage. It is for
// measuring what origins stop on their own.
func NewWithoutCues(s store.Store, marks ...Mark) *Binder { return newBinder(s, marks, false) }

func newBinder(s store.Store, marks []Mark, cues bool) *Binder {
	return &Binder{
		store: s, cues: cues, now: time.Now,
		results:     newMemo(resultBytes, func(text string) *reading { return readResult(text, cues) }),
		prompts:     newMemo(promptBytes, readPrompt),
		layouts:     newMemo(layoutBytes, func(text string) *layout { return layOut(text, marks) }),
		authors:     recentTasks[textID]{maxBytes: authorBytes},
		connections: recentTasks[string]{maxBytes: connectionBytes},
	}
}

func trusted(role wire.Role) bool { return role == wire.System || role == wire.User }
