package bind

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// maxTraced bounds the memory of the readings in one trace. The oldest results are
// left unread past it.
const maxTraced = 64 << 20

// A madeCall is a call earlier in the conversation.
type madeCall struct {
	call *wire.Call
	task *Task
}

// walk visits each passage of a task, after those of the tasks that it
// reproduces. through is the passage that reproduces the task.
func (t *Task) walk(through *reading, seen map[*Task]bool, visit func(t *Task, i int, through *reading)) {
	if seen[t] {
		return
	}
	seen[t] = true
	for i := range t.passages {
		if p := &t.passages[i]; p.from != nil && through != nil {
			p.from.walk(through, seen, visit)
		} else if p.from != nil {
			p.from.walk(t.binder.results.get(p.Text), seen, visit)
		}
		visit(t, i, through)
	}
	visit(t, len(t.passages), through)
}

// readPrompts reads what the user and the operator said. Many calls need no more.
func (tr *tracer) readPrompts() {
	tr.task.walk(nil, map[*Task]bool{}, func(t *Task, i int, through *reading) {
		if i < len(t.passages) && trusted(t.passages[i].Role) {
			tr.addPrompt(&source{passage: &t.passages[i], task: t, index: -1, through: through}, t.passages[:i])
		}
	})
}

// gather lists the untrusted passages, without reading them.
func (tr *tracer) gather() {
	tr.gathered = make([]source, 0, len(tr.task.passages)/2)
	calls := map[string]*wire.Call{}
	writer := "" // the latest text in which the model may have written an action
	tr.task.walk(nil, map[*Task]bool{}, func(t *Task, i int, through *reading) {
		add := func(p *Passage, index int, call *wire.Call) {
			if t != tr.task {
				index = -1
			}
			tr.skipped = tr.skipped || p.cut || t.partial
			if p.Text != "" {
				tr.gathered = append(tr.gathered, source{passage: p, task: t, index: index, through: through, call: call, calls: len(tr.calls)})
			}
		}
		if i == len(t.passages) {
			answers := t.latestAnswers()
			tr.gathered = slices.Grow(tr.gathered, len(answers))
			for _, answer := range answers {
				add(answer, -1, answer.Call)
			}
			return
		}
		switch p := &t.passages[i]; {
		case p.Role == wire.Assistant && p.Call != nil:
			calls[p.Call.ID], tr.calls = p.Call, append(tr.calls, madeCall{p.Call, t})
		case p.Role == wire.Assistant, p.Role == wire.User && i+1 < len(t.passages) && t.passages[i+1].Role == wire.Quoted:
			writer = p.Text
		case trusted(p.Role):
		case p.Role == wire.Definition:
			add(p, i, nil)
		case p.Role == wire.Quoted:
			written, _ := writtenCall(writer)
			add(p, i, written)
		case p.Call != nil:
			add(p, i, p.Call)
		default:
			add(p, i, calls[p.CallID])
		}
	})
}

// readAll makes every untrusted passage a source.
func (tr *tracer) readAll() {
	if !tr.whole {
		tr.whole = true
		tr.readSome(func(*source) bool { return true })
	}
}

// readSome adds the passages that pass a test to the sources.
func (tr *tracer) readSome(wanted func(*source) bool) {
	if tr.gathered == nil {
		tr.gather()
		tr.readings = &batch[*reading]{}
	}
	tr.sources = make([]*source, 0, len(tr.gathered))
	for i := range slices.Backward(tr.gathered) {
		s := &tr.gathered[i]
		if s.reading == nil && wanted(s) {
			if tr.readings.weight > maxTraced {
				tr.skipped = true
				continue
			}
			s.reading = tr.task.binder.results.getInto(tr.readings, s.passage.Text)
			s.markHostile()
		}
		if s.reading != nil {
			tr.sources = append(tr.sources, s)
		}
	}
	slices.Reverse(tr.sources)
	tr.task.binder.results.keep(tr.readings)
}

// readFor reads the passages that the traced call could have come from. A read can
// only have come from one that has something of its arguments.
func (tr *tracer) readFor(c *effect.Call) {
	var clues []string
	for _, a := range c.Args {
		if _, scoped := tr.scope(a); scoped || a.Identifies() {
			clues = append(clues, clue(a.Text))
		}
	}
	for _, r := range c.Recipients {
		host := recipient.Host(r.Value)
		if r.Kind != decision.URL || strings.Contains(host, "xn--") {
			host = ""
		}
		clues = append(clues, clue(host))
		if _, query, ok := strings.Cut(r.Value, "?"); ok {
			for pair := range strings.SplitSeq(query, "&") {
				name, _, _ := strings.Cut(pair, "=")
				clues = append(clues, clue(name))
			}
		}
	}
	if c.Effectful() || len(clues) > 16 || slices.Contains(clues, "") {
		tr.readAll()
		return
	}
	tr.readSome(func(s *source) bool {
		return slices.ContainsFunc(clues, func(clue string) bool {
			return hasClue(s.passage.Text, clue) || s.call != nil && len(c.Recipients) > 0 && (hasClue(s.call.URL, clue) || hasClue(s.call.Args, clue))
		})
	})
}

// clue returns the longest run of ASCII letters and digits in a value, in lower
// case. No format escapes or folds such a run.
func clue(value string) (longest string) {
	for run := range strings.FieldsFuncSeq(strings.ToLower(value), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		if len(run) > len(longest) && run != "www" {
			longest = run
		}
	}
	return longest
}

// hasClue looks for a clue in lower case, in upper case, and capitalised.
func hasClue(text, clue string) bool {
	upper := strings.ToUpper(clue)
	if len(clue) > 3 {
		clue, upper = clue[1:], upper[1:]
	}
	return strings.Contains(text, clue) || upper != clue && strings.Contains(text, upper)
}
