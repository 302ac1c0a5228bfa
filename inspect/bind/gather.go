package bind

import (
	"slices"
	"strings"

	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// maxTraced bounds the memory of the readings in one trace. The oldest results are
// left unread past it.
const maxTraced = 64 << 20

// source returns an entry of the view as a source that has not been read.
func (tr *tracer) source(e *task.Entry) source {
	s := source{passage: e, binder: tr.binder, index: e.Index, call: e.Answers, calls: len(tr.calls)}
	if e.Through != nil {
		s.through = tr.binder.results.get(e.Through.Text)
	}
	return s
}

// readPrompts reads what the user and the operator said. Many calls need no more.
func (tr *tracer) readPrompts() {
	for i := range tr.view.Entries {
		if e := &tr.view.Entries[i]; task.Trusted(e.Role) {
			tr.addPrompt(new(tr.source(e)), tr.view.Entries[:i])
		}
	}
}

// gather lists the untrusted passages, without reading them.
func (tr *tracer) gather() {
	tr.gathered, tr.skipped = make([]source, 0, len(tr.view.Entries)/2), tr.view.Lost
	for i := range tr.view.Entries {
		if e := &tr.view.Entries[i]; e.Role == wire.Assistant && e.Call != nil {
			tr.calls = append(tr.calls, e)
		} else if e.Role.Untrusted() && e.Text != "" {
			tr.gathered = append(tr.gathered, tr.source(e))
		}
	}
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
			s.reading = tr.binder.results.getInto(tr.readings, s.passage.Text)
			s.markHostile()
		}
		if s.reading != nil {
			tr.sources = append(tr.sources, s)
		}
	}
	slices.Reverse(tr.sources)
	tr.binder.results.keep(tr.readings)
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
