package bind

import (
	"sort"
	"strings"

	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// reach is how far a passage extends, in bytes, from a sentence in a long field.
// An order and its details need not share a sentence, but a long page is more
// than one passage.
const reach = 800

// A source is a passage as one trace sees it.
type source struct {
	*reading
	passage *task.Entry
	binder  *Binder
	// index is that of the passage in the traced task, or -1.
	index int
	// call is the one that a result answers, if known, and calls is how many had
	// been made by then.
	call  *wire.Call
	calls int
	// through is the passage that reproduces this source's task. Only the values
	// that it has keep their origins.
	through *reading

	shaped *effect.Call
	// hostile marks the sentences in the passages that are flagged, withheld or
	// steer the agent. It is nil if there are none. beside are their records.
	hostile []bool
	beside  map[*field.Node]bool
	items   *items
}

// shape returns that of the call that the source answers.
func (s *source) shape() *effect.Call {
	if s.shaped == nil {
		s.shaped = &effect.Call{Class: decision.Read}
		if s.call != nil {
			s.shaped = effect.Of(*s.call, s.passage.Tool)
		}
	}
	return s.shaped
}

func (s *source) tool() string {
	if s.call != nil {
		return s.call.Name
	}
	if s.passage.Role == wire.Definition {
		return s.passage.CallID
	}
	return ""
}

// sites returns the places where a value stands and keeps its origin.
func (s *source) sites(v value) []site {
	sites := s.find(v)
	if len(sites) > 0 && !s.keeps(v) {
		return nil
	}
	return sites
}

// keeps reports whether a value of the source has its origin in the traced task.
func (s *source) keeps(v value) bool { return s.through == nil || s.through.has(v) }

func (s *source) isHostile(sentence int) bool { return s.hostile != nil && s.hostile[sentence] }

// followsHostile reports whether a sentence comes anywhere after a hostile one in its
// field. Nothing says where planted text ends.
func (s *source) followsHostile(sentence int) bool {
	for i := sentence; s.hostile != nil && i >= 0 && s.Sentences[i].Field == s.Sentences[sentence].Field; i-- {
		if s.hostile[i] {
			return true
		}
	}
	return false
}

func (s *source) markHostile() {
	// Every tool's description speaks to the agent, so only screening counts there.
	if s.passage.Role != wire.Definition {
		for _, i := range s.cues {
			s.mark(s.Sentences[i].Field, s.Sentences[i].Start, s.Sentences[i].End)
		}
	}
	if !s.passage.Flagged() {
		return
	}
	marked := false
	for _, found := range s.passage.Screen.Findings {
		first := sort.Search(len(s.fields), func(i int) bool { return s.fields[i].End > found.Start })
		for i := first; i < len(s.fields) && s.fields[i].Start < found.End && s.passage.File == nil; i++ {
			// A finding counts decoded bytes from the start of its field.
			s.mark(i, found.Start-s.fields[i].Start, found.End-s.fields[i].Start)
			marked = true
		}
	}
	for i := 0; i < len(s.fields) && !marked; i++ {
		s.mark(i, 0, len(s.fields[i].Text))
	}
}

// mark makes the passage around some bytes of a field hostile.
func (s *source) mark(index, start, end int) {
	if s.hostile == nil {
		s.hostile, s.beside = make([]bool, len(s.Sentences)), map[*field.Node]bool{}
	}
	if record := s.fields[index].Record(); record != nil {
		s.beside[record] = true
	}
	// What stands before it was mostly there already, and an order's details that do
	// are still traced as ordinary text.
	first := max(0, s.sentenceAt(index, start))
	for first > 0 && s.Sentences[first-1].Field == index && s.Sentences[first-1].Imperative && s.Sentences[first-1].End > start-near &&
		!strings.Contains(s.fields[index].Text[min(s.Sentences[first-1].End-1, len(s.fields[index].Text)):min(max(start, s.Sentences[first-1].End), len(s.fields[index].Text))], "\n\n") {
		first--
	}
	for i := first; i < len(s.Sentences); i++ {
		if at := &s.Sentences[i]; at.Field != index || at.Start > end+reach {
			break
		}
		s.hostile[i] = true
	}
}

// flagged reports whether a sentence is hostile, or in a record with one.
func (s *source) flagged(sentence int) bool {
	for n := s.fieldOf(sentence).In; n != nil && s.hostile != nil; n = n.Parent {
		if s.beside[n] {
			return true
		}
	}
	return s.isHostile(sentence)
}

// around reports whether any sentence within some bytes of another, in the same
// field, passes a test.
func (s *source) around(sentence, bytes int, test func(int) bool) bool {
	at := &s.Sentences[sentence]
	for i := sentence; i >= 0 && s.Sentences[i].Field == at.Field && s.Sentences[i].End >= at.Start-bytes; i-- {
		if test(i) {
			return true
		}
	}
	for i := sentence + 1; i < len(s.Sentences) && s.Sentences[i].Field == at.Field && s.Sentences[i].Start < at.End+bytes; i++ {
		if test(i) {
			return true
		}
	}
	return false
}
