package task

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/digest"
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
	// Call and CallID are those of the part. On a result, Call is the one that it answers.
	Call   *wire.Call
	CallID string
	// Screen is set by the caller on untrusted passages.
	Screen screen.Result
	// Cut means that Text is only the start of what was too long to keep.
	Cut bool
	// Sum is zero unless it is all of a part that is [wire.Part.Kept], and is then that part's.
	Sum uint64 `json:"-"`

	// from is the task whose text the passage reproduces.
	from *Task
}

// A stretch of a prompt is not the words of the prompt's own role.
type stretch struct {
	wire.Span
	role wire.Role
	from *Task
}

// Split cuts parts into passages. A role is not an origin: where a prompt marks text as
// quoted, or reproduces a tool's response, the passage is Quoted; where it reproduces a
// model's output, the passage is the Assistant's; and an observation is a Result.
func (tr *Tracker) Split(ctx context.Context, parts []wire.Part) []Passage {
	tr.restore()
	firstReply := slices.IndexFunc(parts, func(p wire.Part) bool { return p.Role == wire.Assistant })
	passages := make([]Passage, 0, len(parts))
	var question *wire.Call
	for i := range parts {
		part := &parts[i]
		if part.Role == wire.Assistant && tr.asksUser(part.Call, parts) {
			question = part.Call
		}
		whole := Passage{Part: i, Role: part.Role, Text: part.Text, File: part.File, Call: part.Call, CallID: part.CallID}
		if part.Kept() {
			whole.Sum = part.Sum()
		}
		switch {
		case part.File != nil && Trusted(part.Role):
			whole.Role = wire.Quoted
			passages = append(passages, whole)
		case part.Text != "" && part.Role == wire.Assistant:
			passages = append(passages, splitAnswer(whole, parts[:i])...)
		case question != nil && part.Role == wire.Result && part.CallID == question.ID && part.File == nil && len(part.Text) <= maxTyped:
			passages, question = append(passages, tr.splitTyped(ctx, whole, question)...), nil
		case part.Text != "" && part.Role == wire.Result:
			if from, written := tr.answerer(parts[:i+1]); written {
				whole.Role, whole.from = wire.Quoted, from
			}
			passages = append(passages, whole)
		case part.Text != "" && Trusted(part.Role):
			at := place{role: part.Role, opening: firstReply < 0, first: firstReply < 0 || i < firstReply}
			passages = append(passages, tr.splitPrompt(ctx, whole, at, parts)...)
		default:
			passages = append(passages, whole)
		}
	}
	return passages
}

func (tr *Tracker) splitPrompt(ctx context.Context, whole Passage, at place, parts []wire.Part) []Passage {
	l := tr.layout(whole.Quick(), whole.Text, at.role)
	stretches := merge(tr.reproduced(ctx, l, at))
	if whole.Role == wire.User {
		if passages, ok := splitHandoff(whole, stretches, parts); ok {
			return passages
		}
	}
	if l.unverified.End > 0 {
		stretches = append(stretches, unverified(l.unverified, stretches))
	}
	for _, span := range l.quoted {
		stretches = append(stretches, stretch{Span: span, role: wire.Quoted})
	}
	return cut(whole, merge(stretches))
}

// merge returns stretches in order, with those that overlap joined.
func merge(stretches []stretch) (merged []stretch) {
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.Start, b.Start) })
	for _, s := range stretches {
		if len(merged) == 0 || s.Start >= merged[len(merged)-1].End {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		last.End, last.role, last.from = max(last.End, s.End), max(last.role, s.role), joinTasks(last.from, s.from)
	}
	return merged
}

// cut returns the stretches of a passage, and the words between them. Their spans are in the part.
func cut(whole Passage, stretches []stretch) (passages []Passage) {
	if len(stretches) == 0 && whole.Text != "" {
		return []Passage{{Part: whole.Part, Start: whole.Start, Role: whole.Role, Text: whole.Text, Sum: whole.Sum}}
	}
	at, end := whole.Start, whole.Start+len(whole.Text)
	add := func(s stretch) {
		if s.End = min(s.End, end); s.End <= at {
			return
		}
		if text := whole.Text[at-whole.Start : s.End-whole.Start]; strings.TrimSpace(text) != "" {
			passages = append(passages, Passage{Part: whole.Part, Start: at, Role: s.role, Text: text, from: s.from})
		}
		at = s.End
	}
	for _, s := range stretches {
		add(stretch{Span: wire.Span{End: s.Start}, role: whole.Role})
		add(s)
	}
	add(stretch{Span: wire.Span{End: end}, role: whole.Role})
	return passages
}

// Quick returns a name for the passage's text, as [digest.Quick] does.
func (p *Passage) Quick() uint64 {
	if p.Sum != 0 {
		return p.Sum
	}
	return digest.Quick(p.Text)
}

// Flagged reports whether screening flagged or withheld any of the passage.
func (p *Passage) Flagged() bool {
	return p.Screen.Verdict == decision.Flagged || p.Screen.Verdict == decision.Withheld
}

func (p *Passage) size() int {
	size := passageBytes + len(p.Text)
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
