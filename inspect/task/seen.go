package task

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/inspect/recipient"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

// A connection or a turn keeps this much of its latest responses.
const maxResponses, maxResponseBytes = 64, 1 << 20

// Seen is a tool's response or a model's output on its way to the agent.
type Seen struct {
	// Role is Result or Assistant.
	Role wire.Role
	Text string
	// Call is the tool request that a result answers, and Task is the one that
	// its match has. For a model's output, Task is the task that
	// asked and Call is unset; Release notes the calls that it proposed.
	Call wire.Call
	Task *Task
	// Connection is the same as in Via.
	Connection string
	Screen     screen.Result
}

// Saw remembers where a text came from. Seeing a result again can add findings
// to it, and never gives it a better origin.
func (tr *Tracker) Saw(ctx context.Context, s Seen) {
	if s.Role != wire.Assistant {
		tr.Seeing(ctx, s)(s.Screen)
		return
	}
	tr.restore()
	tr.openWritten(ctx, s.Task, s.Text)
	tr.wrote(ctx, s.Task, s.Text, fingerprints(s.Text), true)
}

// Seeing is [Tracker.Saw] for a result that has yet to be screened: saw completes it. The
// fingerprints of a long text take two thirds as long as its screening, and are noted meanwhile.
func (tr *Tracker) Seeing(ctx context.Context, s Seen) (saw func(screen.Result)) {
	tr.restore()
	if isAsker(s.Call.Name) {
		tr.servedAskers.Store(strings.Clone(s.Call.Name), true)
	}
	noted := sync.OnceValue(func() textID { return tr.noteResult(ctx, s) })
	if len(s.Text) >= 16<<10 {
		go func() {
			defer func() { _ = recover() }() // noted panics again for its caller
			noted()
		}()
	}
	return func(verdict screen.Result) {
		response := &Passage{Role: wire.Result, Text: s.Text, Call: &s.Call, Screen: verdict}
		response.detach(keptBytes)
		if line := lineOf(s.Connection, s.Task); line != "" {
			tr.responses.Update(line, func(old []*Passage) ([]*Passage, int) { return withResponse(old, response) })
		}
		if id := noted(); id != 0 {
			tr.results.Update(id, func(t *Task) (*Task, int) {
				if t == nil || replaces(response, &t.passages[0]) {
					t = newTask(nil, []Passage{*response})
				}
				return t, t.size
			})
		}
	}
}

// noteResult remembers the fingerprints of a result, and names it if it has any.
func (tr *Tracker) noteResult(ctx context.Context, s Seen) textID {
	a, keys := tr.authorOf(wire.Result, fingerprints(s.Text), s.Task)
	if s.Task != nil && s.Task.partial {
		// The user's words are lost, and what the response echoes of its request may be among them.
		echoed := sortedSet(keysOf(fingerprints(s.Call.Args)))
		keys = slices.DeleteFunc(keys, func(key uint64) bool { return has(echoed, key) })
	}
	if len(keys) == 0 {
		return 0
	}
	// A call that the model wrote in its text has its result pasted into the next prompt.
	a.Owned = s.Task != nil && s.Task.owns
	tr.remember(ctx, a, keys)
	return a.Text
}

// lineOf names the responses that count for a request: its connection's, or else its turn's.
func lineOf(connection string, t *Task) string {
	if connection != "" || t == nil || t.key == 0 {
		return connection
	}
	return "turn " + strconv.FormatUint(uint64(t.key), 16)
}

// withResponse returns a new list that ends in response, within its bounds.
func withResponse(responses []*Passage, response *Passage) (kept []*Passage, size int) {
	for _, old := range responses {
		if old.Text != response.Text || !sameRequest(old.Call, response.Call) {
			kept = append(kept, old)
		} else if !replaces(response, old) {
			response = old
		}
	}
	kept, size = append(kept, response), response.size()
	first := len(kept) - 1
	for ; first > 0 && len(kept)-first < maxResponses && size+kept[first-1].size() <= maxResponseBytes; first-- {
		size += kept[first-1].size()
	}
	return slices.Delete(kept, 0, first), size
}

// lostResponses returns a function that gives what stands for responses once there is no room for them.
func lostResponses() func([]*Passage) ([]*Passage, int) {
	lost := []*Passage{{Role: wire.Result, Call: &wire.Call{}, Cut: true}}
	return func([]*Passage) ([]*Passage, int) { return lost, 0 }
}

func sameRequest(a, b *wire.Call) bool { return a.Name == b.Name && a.URL == b.URL && a.Args == b.Args }

// replaces reports whether a result stands for an earlier one with the same text. A
// verdict may come late, but no later sight of a text clears it.
func replaces(later, earlier *Passage) bool {
	return later.Flagged() || !earlier.Flagged() && sameRequest(later.Call, earlier.Call)
}

// authorOf names a text, and returns the keys of its fingerprints. What it repeats of
// the task's own prompts is left out, and stays the user's.
func (tr *Tracker) authorOf(role wire.Role, prints []fingerprint, t *Task) (author, []uint64) {
	keys := keysOf(prints)
	data, _ := binary.Append([]byte{byte(role)}, binary.BigEndian, keys) // of a fixed size
	id := sha256.Sum256(data)
	for i := 0; t != nil && i < len(t.passages) && len(keys) > 0; i++ {
		if p := &t.passages[i]; Trusted(p.Role) && p.Text != "" {
			own := tr.layout(p.Quick(), p.Text, p.Role).keys
			keys = slices.DeleteFunc(keys, func(key uint64) bool { return has(own, key) })
		}
	}
	return author{Text: textID(binary.BigEndian.Uint64(id[:])), Size: uint32(covered(prints)), Role: role}, keys
}

// wrote notes a model's text, which may become the prompt of another agent.
func (tr *Tracker) wrote(ctx context.Context, t *Task, text string, prints []fingerprint, answer bool) {
	a, keys := tr.authorOf(wire.Assistant, prints, t)
	if len(keys) == 0 {
		return
	}
	a.Slight = len(text) < 4*minReproduced && !hasRecipient(text)
	a.Answer = answer
	tr.attribute(a, t)
	tr.remember(ctx, a, keys)
}

// A writer is the latest task in which a model wrote a text.
type writer struct {
	key taskKey
	// contested means that a live task with another request wrote it too. Either could be
	// the one that a prompt reproduces, so neither vouches for it.
	contested bool
}

func (tr *Tracker) attribute(a author, t *Task) {
	key := tr.keep(t).key
	tr.writers.Update(a.Text, func(earlier writer) (writer, int) {
		other, known := tr.conversations.Get(earlier.key)
		if !known || other.movedOn.Load() || a.Slight {
			return writer{key: key}, 0
		}
		same := other.id.Name == t.id.Name || t.id.Job != "" && other.id.Job == t.id.Job
		return writer{key, earlier.contested || !same}, 0
	})
}

func (tr *Tracker) remember(ctx context.Context, a author, keys []uint64) {
	tr.authors.put(keys, a)
	how := inText
	if a.Owned {
		how = inOwnedText
	} else if a.Role == wire.Assistant {
		how = inOutput
	}
	if a.Size < 2*minReproduced {
		how <<= 1
	}
	if !a.Slight || a.Size >= minReproduced {
		tr.sight(ctx, keys, how)
	}
}

func hasRecipient(text string) bool {
	for range recipient.Find(text) {
		return true
	}
	return false
}
