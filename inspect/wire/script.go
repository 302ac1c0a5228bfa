package wire

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// KindWritten is the kind of a call that the model wrote in its text.
const KindWritten = "written"

// Computed starts the value of a written call's argument that only running the code would show.
const Computed = "<computed by code> "

// WrittenCall returns a call that has the same id in a reply and in the history.
func WrittenCall(name, args string) Call {
	call := Call{Name: name, Args: args, Kind: KindWritten}
	call.ID = madeID(call)
	return call
}

// A Script is a way in which a model writes calls in its text, for the agent to find there.
type Script interface {
	// Opening returns how much of the text is sure to stand before any call, and
	// whether a call may start there. If not, that is because more text is needed.
	Opening(text string) (before int, opened bool)
	// Steps returns the blocks of a whole reply that the agent would act on, in order.
	Steps(text string) []Step
}

// A Step is a block of text that the agent carries out as a whole.
type Step struct {
	Span
	Calls []Call
	// Refuse returns what takes the block's place.
	Refuse func(notice string) string
}

// A Scripted is a [Guard] of a model that may write calls in its text.
type Scripted interface {
	// Script returns nil if the request shows no such thing.
	Script() Script
}

// A draft is the text of a lane that may hold calls. Its offsets are in the text as it was written.
type draft struct {
	// before is how much stands before any call, and sent how much the client has had.
	before, sent int
	opened       bool
	steps        []Step
	// shown is the text as the client would get it, in which the steps lie.
	shown string
	// rest takes the place of all that was not sent, once a step is refused.
	rest string
}

// watch looks for the start of a call in the lane's new text.
func (p *prose) watch(lane int) *draft {
	if p.script == nil {
		return nil
	}
	d := p.drafts[lane]
	if d == nil {
		d = &draft{sent: p.resumed}
		p.drafts[lane] = d
	}
	if !d.opened {
		n, opened := p.script.Opening(p.lanes[lane].String()[d.before:])
		d.before, d.opened = d.before+n, opened
	}
	return d
}

func (m marks) noteSent() {
	for _, s := range m.texts {
		if s.draft != nil {
			s.draft.sent = s.end
		}
	}
}

// written returns the calls in a closed text. They are read with its images
// defused, since that is what the agent will parse.
func (p *prose) written() (calls []Call) {
	for _, lane := range slices.Sorted(maps.Keys(p.drafts)) {
		d, in := p.drafts[lane], p.lanes[lane]
		d.shown = in.Slice(0, len(in.String()))
		d.steps = p.script.Steps(d.shown)
		for _, step := range d.steps {
			calls = append(calls, step.Calls...)
		}
	}
	p.wrote = len(calls) > 0
	return calls
}

// errStreamed ends a reply whose refused call had no opening, such as code with no block around it.
var errStreamed = errors.New("it has a call that was refused, and some of that was sent as text before it could be told from prose")

// refuse replaces each step that has a refused call. The refusals are in the order of [prose.written].
func (p *prose) refuse(refusals []string) error {
	for _, lane := range slices.Sorted(maps.Keys(p.drafts)) {
		d, at := p.drafts[lane], 0
		var out strings.Builder
		for _, step := range d.steps {
			notice := cmp.Or(refusals[:len(step.Calls)]...)
			if refusals = refusals[len(step.Calls):]; notice != "" {
				out.WriteString(d.shown[at:step.Start] + step.Refuse(notice))
				at = step.End
			}
		}
		if out.Len() == 0 {
			continue
		}
		rest, ok := strings.CutPrefix(out.String()+d.shown[at:], p.lanes[lane].Slice(0, d.sent))
		if !ok || d.sent == len(p.lanes[lane].String()) {
			return errStreamed
		}
		d.rest, p.replaced = rest, true
	}
	return nil
}

// emptied reports whether an event has only text that a refusal has taken the place of.
func (q *queued) emptied() bool {
	return len(q.texts) > 0 && !q.late && !slices.ContainsFunc(q.texts, func(s stretch) bool {
		return s.draft == nil || s.draft.rest == "" || s.start <= s.draft.sent
	})
}

// final returns a settled string as the client is to have it. All that is left of a
// lane with a refused step goes into its first string that was not sent.
func (p *prose) final(s stretch) (text string, changed bool) {
	if d := p.drafts[0]; s.draft == nil && d != nil && d.rest != "" {
		// Some APIs repeat the text once it is whole.
		if at := strings.LastIndex(p.lanes[0].String(), s.in.String()); at >= 0 {
			s = stretch{p.lanes[0], at, at + s.end, d}
		}
	}
	switch d := s.draft; {
	case d == nil || d.rest == "" || s.end <= d.sent:
		return s.defused()
	case s.start > d.sent:
		return "\n", true // APIs take no empty text back
	default:
		return s.in.Slice(s.start, d.sent) + d.rest, true
	}
}
