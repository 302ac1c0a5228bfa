package task

import (
	"cmp"
	"slices"

	"belay/inspect/decision"
	"belay/inspect/wire"
	"belay/inspect/wire/written"
)

// A View is a conversation laid flat, for the steps that follow. It is read-only,
// and its zero value is a task of which nothing is known.
type View struct {
	// Entries are in the order in which they were read. What a passage inherits, as a
	// summary does from the conversation that it sums up, stands just before it. The
	// responses to tool requests that no model has read yet come last.
	Entries []Entry
	Tools   []wire.Tool
	// Bound is what the task's token vouches for.
	Bound decision.Bound
	// Lost means that the task has read text which is not all here.
	Lost bool
}

// An Entry is a passage in its place in a view.
type Entry struct {
	*Passage
	// Index is that of the passage among the task's own, or -1.
	Index int
	// Answers is the call that an untrusted passage is the result of, if that is known.
	Answers *wire.Call
	// Tool is the definition of Answers, or of the passage's own Call. It is empty if there is none, and never nil.
	Tool *wire.Tool
	// Through is set on what is inherited: it is the task's own passage that
	// reproduces the other task. Only the values that it has keep their origins.
	Through *Passage
}

// View returns the task as it stands. It copies no text.
func (t *Task) View() *View { return t.view(nil) }

// view adds responses that no model has read yet.
func (t *Task) view(responses []*Passage) *View {
	v := &View{Entries: make([]Entry, 0, len(t.passages)+len(responses)), Tools: t.tools, Bound: t.bound}
	v.add(t, nil, map[*Task]bool{t: true})
	tools := newDefinitions(t.tools)
	for _, p := range responses {
		v.append(tools, Entry{Passage: p, Index: -1, Answers: p.Call})
	}
	return v
}

// Tool returns the definition of a tool, which is empty if the task has none.
func (v *View) Tool(name string) wire.Tool { return toolNamed(v.Tools, name) }

func toolNamed(tools []wire.Tool, name string) wire.Tool {
	if i := slices.IndexFunc(tools, func(tool wire.Tool) bool { return tool.Name == name }); i >= 0 {
		return tools[i]
	}
	return wire.Tool{}
}

func (v *View) add(t *Task, through *Passage, seen map[*Task]bool) {
	v.Lost = v.Lost || t.partial
	tools := newDefinitions(t.tools)
	calls := make(map[string]*wire.Call, len(t.passages)/2)
	writer := "" // the latest text in which the model may have written a call
	for i := range t.passages {
		p := &t.passages[i]
		e := Entry{Passage: p, Index: i, Through: through}
		if p.from != nil && !seen[p.from] {
			seen[p.from] = true
			v.add(p.from, cmp.Or(through, p), seen)
		}
		switch {
		case p.Role == wire.Assistant && p.Call != nil:
			calls[p.Call.ID] = p.Call
		case p.Role == wire.Assistant, p.Role == wire.User && i+1 < len(t.passages) && t.passages[i+1].Role == wire.Quoted:
			writer = p.Text
		case p.Role == wire.Quoted && p.CallID == "":
			e.Answers, _ = written.Last(writer)
		case p.Role == wire.Result, p.Role == wire.Quoted:
			e.Answers = cmp.Or(p.Call, calls[p.CallID])
		}
		v.append(tools, e)
	}
}

// newDefinitions returns a function that finds the definition of a call's tool, and looks for each name once.
func newDefinitions(tools []wire.Tool) func(*wire.Call) *wire.Tool {
	none, found := new(wire.Tool), map[string]*wire.Tool{}
	return func(call *wire.Call) *wire.Tool {
		if call == nil {
			return none
		}
		tool := found[call.Name]
		if tool == nil {
			tool = new(toolNamed(tools, call.Name))
			found[call.Name] = tool
		}
		return tool
	}
}

func (v *View) append(definition func(*wire.Call) *wire.Tool, e Entry) {
	e.Tool = definition(cmp.Or(e.Answers, e.Call))
	if e.Through != nil {
		e.Index = -1
	}
	v.Entries, v.Lost = append(v.Entries, e), v.Lost || e.Cut || e.Screen.UnreadDocument()
}
