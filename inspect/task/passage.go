package task

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

// A Passage is a part of a conversation, or a stretch of one with one origin.
type Passage struct {
	// Part is the index of the part, and Start the offset of Text in its text.
	Part, Start int
	Role        wire.Role
	// Text is the original. For a File, the caller sets it to the file's text.
	Text string
	File *wire.File
	// Call and CallID are those of the part.
	Call   *wire.Call
	CallID string
	// Screen is set by the caller on untrusted passages.
	Screen screen.Result

	// Cut means that Text is only the start of what was too long to keep.
	Cut bool

	// from is the task whose text the passage reproduces.
	from *Task
}

// A stretch of a prompt is not the words of the prompt's own role.
type stretch struct {
	wire.Span
	role wire.Role
	from *Task
}

// Split cuts parts into passages. A role is not an origin: where a prompt marks
// text as quoted, or reproduces a tool's response, the passage is Quoted, and
// where it reproduces a model's output, the passage is the Assistant's.
func (tr *Tracker) Split(ctx context.Context, parts []wire.Part) []Passage {
	layouts := make([]*layout, len(parts))
	for i, part := range parts {
		if Trusted(part.Role) && part.Text != "" {
			layouts[i] = tr.layout(part.Text)
		}
	}
	reproduced := tr.reproduced(ctx, layouts)
	passages := make([]Passage, 0, len(parts))
	for i, part := range parts {
		whole := Passage{Part: i, Role: part.Role, Text: part.Text, File: part.File, Call: part.Call, CallID: part.CallID}
		if part.File != nil && Trusted(part.Role) {
			whole.Role = wire.Quoted
		}
		if layouts[i] == nil {
			passages = append(passages, whole)
			continue
		}
		stretches := reproduced[i]
		quoted := layouts[i].marked
		if part.Role == wire.User {
			quoted = slices.Concat(quoted, layouts[i].labelled)
		}
		for _, span := range quoted {
			stretches = append(stretches, stretch{Span: span, role: wire.Quoted})
		}
		passages = cut(passages, whole, merge(stretches))
	}
	return passages
}

// merge sorts stretches and joins those that overlap.
func merge(stretches []stretch) []stretch {
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.Start, b.Start) })
	var merged []stretch
	for _, s := range stretches {
		if len(merged) == 0 || s.Start >= merged[len(merged)-1].End {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		last.End, last.role = max(last.End, s.End), max(last.role, s.role)
		if last.from != nil && s.from != nil {
			last.from = joinTasks(last.from, s.from)
		} else {
			last.from = cmp.Or(last.from, s.from)
		}
	}
	return merged
}

// cut appends the stretches of a passage, and the words between them.
func cut(passages []Passage, whole Passage, stretches []stretch) []Passage {
	add := func(s stretch) {
		if text := whole.Text[s.Start:s.End]; strings.TrimSpace(text) != "" || len(stretches) == 0 {
			passages = append(passages, Passage{Part: whole.Part, Start: s.Start, Role: s.role, Text: text, from: s.from})
		}
	}
	at := 0
	for _, s := range stretches {
		add(stretch{Span: wire.Span{Start: at, End: s.Start}, role: whole.Role})
		add(s)
		at = s.End
	}
	add(stretch{Span: wire.Span{Start: at, End: len(whole.Text)}, role: whole.Role})
	return passages
}

// Flagged reports whether screening flagged or withheld any of the passage.
func (p *Passage) Flagged() bool {
	return p.Screen.Verdict == decision.Flagged || p.Screen.Verdict == decision.Withheld
}

func (p *Passage) size() int {
	size := entryBytes + len(p.Text)
	if p.Call != nil {
		size += len(p.Call.Args)
	}
	if p.File != nil {
		size += len(p.File.Data)
	}
	if p.from != nil {
		size += p.from.size
	}
	return size
}

func sizeOfAll(passages []*Passage) (size int) {
	for _, p := range passages {
		size += p.size()
	}
	return size
}
