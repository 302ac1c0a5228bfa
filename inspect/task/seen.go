package task

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"belay/inspect/recipient"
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

	// storedEnds is how many fingerprints of each end of a text go to the store.
	storedEnds = 4

	authorFormat = 2
)

func passageTable() store.Table {
	return store.Table{Name: "passages", TTL: 7 * 24 * time.Hour, Max: 16_000}
}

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
	if s.Role == wire.Assistant {
		tr.releaseWritten(s.Task, s.Text)
		tr.remember(ctx, s.Role, s.Text, s.Task, s.Task)
		return
	}
	answer := new((&Passage{Role: wire.Result, Text: s.Text, Call: &s.Call, Screen: s.Screen}).copy(maxText))
	if s.Connection != "" {
		tr.connections.update(s.Connection, func(old *Task) *Task {
			answers := withAnswer(old.latestAnswers(), answer)
			return &Task{answers: answers, size: sizeOfAll(answers)}
		})
	} else if s.Task != nil {
		s.Task.addAnswer(answer)
	}
	tr.remember(ctx, s.Role, s.Text, newTask(nil, []Passage{*answer}), s.Task)
}

// withAnswer returns a new list that ends in answer, within its bounds.
func withAnswer(answers []*Passage, answer *Passage) []*Passage {
	kept := make([]*Passage, 0, len(answers)+1)
	for _, old := range answers {
		if old.Text != answer.Text || !sameRequest(old.Call, answer.Call) {
			kept = append(kept, old)
		} else if !replaces(answer, old) {
			answer = old
		}
	}
	kept = append(kept, answer)
	first := len(kept) - 1
	for size := answer.size(); first > 0 && len(kept)-first < maxAnswers; first-- {
		if size += kept[first-1].size(); size > maxAnswerBytes {
			break
		}
	}
	return slices.Delete(kept, 0, first)
}

func sameRequest(a, b *wire.Call) bool { return a.Name == b.Name && a.URL == b.URL && a.Args == b.Args }

// replaces reports whether a result stands for an earlier one with the same text. A
// verdict may come late, but no later sight of a text clears it.
func replaces(later, earlier *Passage) bool {
	return later.Flagged() || !earlier.Flagged() && sameRequest(later.Call, earlier.Call)
}

// remember notes that text came from a task. What it repeats of the words of
// the user who was speaking stays that user's.
func (tr *Tracker) remember(ctx context.Context, role wire.Role, text string, from, speaking *Task) {
	prints := fingerprints(text)
	if len(prints) == 0 {
		return
	}
	id := sha256.New()
	id.Write([]byte{byte(role)})
	for i := range prints {
		id.Write(prints[i].key[:])
	}
	a := author{Format: authorFormat, Role: role, Size: uint32(covered(prints)), Text: textID(binary.BigEndian.Uint64(id.Sum(nil)))}
	a.Slight = role == wire.Assistant && len(text) < 4*minReproduced && !hasRecipient(text)
	for i := 0; speaking != nil && i < len(speaking.passages); i++ {
		if p := &speaking.passages[i]; Trusted(p.Role) && len(p.Text) >= minPrint {
			own := tr.layout(p.Text).keys()
			prints = slices.DeleteFunc(prints, func(p fingerprint) bool { return own[p.key] })
		}
	}
	if from != nil {
		tr.authors.update(a.Text, func(earlier *Task) *Task { return tr.attribute(a, earlier, from.kept()) })
	}
	tr.prints.put(prints, a)

	// The store knows a text by its ends, which is enough to tell after a restart, or
	// in another pod, that a prompt has all of it.
	value, _ := binary.Append(nil, binary.BigEndian, a) // of a fixed size
	entries := map[string][]byte{}
	for _, p := range slices.Concat(prints[:min(len(prints), storedEnds)], prints[max(0, len(prints)-storedEnds):]) {
		entries[string(p.key[:])] = value
	}
	// The table is a cache, and a failing store is reported where it is opened.
	_ = tr.store.Put(ctx, passageTable(), entries)
}

func hasRecipient(text string) bool {
	for range recipient.Find(text) {
		return true
	}
	return false
}

// attribute returns the task whose origins a text has, now that a second one has
// produced it too.
func (tr *Tracker) attribute(a author, earlier, later *Task) *Task {
	switch {
	case earlier == nil:
		return later
	case a.Role == wire.Result && replaces(&later.passages[0], &earlier.passages[0]):
		return later
	case a.Role == wire.Result:
		return earlier
	case a.Slight, len(earlier.passages) > 0 && (earlier.movedOn.Load() || earlier.opening() == later.opening()):
		return later
	}
	// Either could be the one that a prompt reproduces, so neither vouches for its
	// recipients.
	return newTask(nil, nil)
}

// reproduced returns, for each layout, the stretches that reproduce a text.
func (tr *Tracker) reproduced(ctx context.Context, layouts []*layout) [][]stretch {
	var authors []author
	var keys []string
	var unknown []int
	for _, l := range layouts {
		for i := 0; l != nil && i < len(l.prints); i++ {
			a := tr.prints.get(l.prints[i].key)
			if a.Format == 0 {
				keys, unknown = append(keys, l.stored[i*len(printKey{}):][:len(printKey{})]), append(unknown, len(authors))
			}
			authors = append(authors, a)
		}
	}
	if len(keys) > 0 {
		values, _ := tr.store.Get(ctx, passageTable(), keys...) // as in remember
		for i, value := range values {
			if len(value) > 0 {
				_, _ = binary.Decode(value, binary.BigEndian, &authors[unknown[i]]) // another format matches nothing
			}
		}
	}
	stretches := make([][]stretch, len(layouts))
	for i, l := range layouts {
		if l != nil {
			stretches[i], authors = tr.matches(l.prints, authors), authors[len(l.prints):]
		}
	}
	return stretches
}

func (tr *Tracker) matches(prints []fingerprint, authors []author) []stretch {
	var order []author
	matched := map[author][]fingerprint{}
	for i, p := range prints {
		if a := authors[i]; a.Format == authorFormat {
			if matched[a] == nil {
				order = append(order, a)
			}
			matched[a] = append(matched[a], p)
		}
	}
	var stretches []stretch
	all := covered(prints)
	for _, a := range order {
		prints := matched[a]
		if covered(prints) < min(minReproduced, int(a.Size)/2) {
			continue
		}
		s := stretch{Span: prints[0].Span, role: wire.Quoted}
		for _, p := range prints {
			s.Start, s.End = min(s.Start, p.Start), max(s.End, p.End)
		}
		if s.from = tr.authors.get(a.Text); s.from == nil && a.Slight && covered(prints) < minReproduced {
			continue
		}
		if s.from != nil && a.Role == wire.Assistant && len(s.from.passages) > 0 {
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
