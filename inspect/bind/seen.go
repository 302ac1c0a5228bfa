package bind

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"belay/inspect/screen"
	"belay/inspect/store"
	"belay/inspect/wire"
)

const (
	// A prompt reproduces a text when it has half of it, or this many bytes. A
	// user may well write one sentence that some page has too.
	minReproduced = 200
	// A connection or an open call keeps this much of its latest results.
	maxAnswers, maxAnswerBytes = 64, 1 << 20

	authorFormat = 1
)

func passageTable() store.Table {
	return store.Table{Name: "passages", TTL: 7 * 24 * time.Hour, Max: 100_000}
}

// Seen is a tool's response or a model's output on its way to the agent.
type Seen struct {
	// Role is Result or Assistant.
	Role wire.Role
	Text string
	// Call is the tool request that a result answers, and Task is the one that
	// Attempt returned for it. For a model's output, Task is the task that
	// asked and Call is unset; Release notes the calls that it proposed.
	Call wire.Call
	Task *Task
	// Connection is the same as in Via.
	Connection string
	Screen     screen.Result
}

// Saw remembers where a text came from. Seeing a result again replaces its
// verdict.
func (b *Binder) Saw(ctx context.Context, s Seen) {
	if s.Role == wire.Assistant {
		b.releaseWritten(s.Task, s.Text)
		b.remember(ctx, s.Role, s.Text, s.Task, s.Task)
		return
	}
	answer := Passage{Role: wire.Result, Text: s.Text, Call: &s.Call, Screen: s.Screen}
	if s.Connection != "" {
		b.connections.Compute(s.Connection, func(answers []Passage, _ bool) ([]Passage, otter.ComputeOp) {
			return withAnswer(answers, answer), otter.WriteOp
		})
	} else if s.Task != nil {
		s.Task.addAnswer(answer)
	}
	b.remember(ctx, s.Role, s.Text, b.newTask(nil, []Passage{answer}), s.Task)
}

// withAnswer returns a new list that ends in answer, within its bounds.
func withAnswer(answers []Passage, answer Passage) []Passage {
	answers = slices.DeleteFunc(slices.Clone(answers), func(p Passage) bool { return p.Text == answer.Text })
	answers = append(answers, answer)
	for len(answers) > maxAnswers || len(answers) > 1 && sizeOf(answers) > maxAnswerBytes {
		answers = answers[1:]
	}
	return slices.Clone(answers)
}

// A textID names a text that passed by.
type textID [16]byte

// An author is what the store holds for each fingerprint. The text's origins
// stay in memory: once they are lost, it is only quoted text.
type author struct {
	Format uint8
	Role   wire.Role
	Size   uint32
	Text   textID
}

// remember notes that text came from a task. What it repeats of the words of
// the user who was speaking stays that user's.
func (b *Binder) remember(ctx context.Context, role wire.Role, text string, from, speaking *Task) {
	prints := fingerprints(text)
	if len(prints) == 0 {
		return
	}
	a := author{Format: authorFormat, Role: role, Size: uint32(covered(prints))}
	id := sha256.New()
	for _, p := range prints {
		id.Write([]byte(p.key))
	}
	a.Text = textID(id.Sum(nil))
	value, _ := binary.Append(nil, binary.BigEndian, a) // of a fixed size
	entries := make(map[string][]byte, len(prints))
	for _, p := range prints {
		entries[p.key] = value
	}
	if speaking != nil {
		for i := range speaking.passages {
			if p := &speaking.passages[i]; trusted(p.Role) {
				for _, own := range b.layouts.get(p.Text).prints {
					delete(entries, own.key)
				}
			}
		}
	}
	if from != nil {
		b.authors.Set(a.Text, from)
	}
	// The table is a cache, and a failing store is reported where it is opened.
	_ = b.store.Put(ctx, passageTable(), entries)
}

// reproduced returns, for each layout, the stretches that reproduce a text.
func (b *Binder) reproduced(ctx context.Context, layouts []*layout) [][]stretch {
	var keys []string
	for _, l := range layouts {
		for i := 0; l != nil && i < len(l.prints); i++ {
			keys = append(keys, l.prints[i].key)
		}
	}
	stretches := make([][]stretch, len(layouts))
	if len(keys) == 0 {
		return stretches
	}
	values, err := b.store.Get(ctx, passageTable(), keys...)
	if err != nil {
		return stretches
	}
	for i, l := range layouts {
		if l != nil {
			stretches[i], values = b.matches(l.prints, values), values[len(l.prints):]
		}
	}
	return stretches
}

func (b *Binder) matches(prints []fingerprint, values [][]byte) []stretch {
	var order []string
	matched := map[string][]fingerprint{}
	for i, p := range prints {
		if values[i] != nil {
			if matched[string(values[i])] == nil {
				order = append(order, string(values[i]))
			}
			matched[string(values[i])] = append(matched[string(values[i])], p)
		}
	}
	var stretches []stretch
	all := covered(prints)
	for _, value := range order {
		var a author
		prints := matched[value]
		_, err := binary.Decode([]byte(value), binary.BigEndian, &a)
		if err != nil || a.Format != authorFormat || covered(prints) < min(minReproduced, int(a.Size)/2) {
			continue
		}
		s := stretch{Span: prints[0].Span, role: wire.Quoted}
		for _, p := range prints {
			s.Start, s.End = min(s.Start, p.Start), max(s.End, p.End)
		}
		if s.from, _ = b.authors.GetIfPresent(a.Text); s.from != nil && a.Role == wire.Assistant {
			// A line from a call that is over is no sub-agent's task, unless it is most of
			// the prompt. Another user may have the same words to send.
			if s.from.movedOn.Load() && covered(prints) < min(minReproduced, all/2) {
				continue
			}
			s.role = wire.Assistant
		}
		stretches = append(stretches, s)
	}
	return stretches
}

// covered returns about how many bytes the fingerprints cover.
func covered(prints []fingerprint) int {
	size, end := 0, 0
	for _, p := range prints {
		size += max(0, p.End-max(p.Start, end))
		end = max(end, p.End)
	}
	return size
}
