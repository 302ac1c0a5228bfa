package review

import (
	"slices"

	"belay/inspect/wire"
)

// A Case is one call with what a reviewer may be shown of its task. It may be of any
// size: a question takes what matters most.
type Case struct {
	// Steps are the conversation in order.
	Steps []Step
	Tool  string
	// Description is the tool's own, and so untrusted. Effect is belay's label for what
	// the call would do.
	Description, Effect string
	Values              []Value
}

// A Step is a message, a tool's result, or with Tool and the assistant's role an earlier
// call, whose Text is its arguments.
type Step struct {
	Role wire.Role
	Tool string
	Text string
	// Cited means that the call may have come from this result, and Marks are offsets
	// in Text that deserve a look.
	Cited bool
	Marks []int
}

// A Value is one argument of the call, or an address inside one.
type Value struct {
	Path, Text string
	// From says in words where the value came from, if that is known.
	From string
	// Users means that the user wrote it, and Command that it is run.
	Users, Command bool
}

// Masked returns the case with mask over its text, and with no text in the steps that no
// question shows. Mask must keep a text's length.
func (c *Case) Masked(mask func(string) string) *Case {
	out := &Case{Tool: mask(c.Tool), Description: mask(c.Description), Effect: mask(c.Effect), Steps: slices.Clone(c.Steps)}
	for _, v := range c.Values {
		v.Path, v.Text = mask(v.Path), mask(v.Text)
		out.Values = append(out.Values, v)
	}
	shown := map[int]bool{}
	for _, p := range c.parts(true) {
		shown[p.at] = true
	}
	for i := range out.Steps {
		if s := &out.Steps[i]; shown[i] {
			s.Text = mask(s.Text)
		} else {
			s.Text = ""
		}
	}
	return out
}

// The most of a case that a question has.
const (
	maxValues  = 40
	maxUsers   = 6
	maxOffers  = 2
	maxCalls   = 8
	maxResults = 5
	maxPrompts = 3
)

// A part is a line of a question that competes for space by its weight.
type part struct {
	label  string
	step   Step
	weight int
	// at is the step's place in the case.
	at int
}

// parts picks the steps that a view shows. The latest of each kind come first, but the
// user's opening message and cited results are always among them.
func (c *Case) parts(withResults bool) []part {
	p := picker{withResults: withResults}
	opening := -1
	for i, s := range c.Steps {
		if s.Role == wire.User && opening < 0 {
			opening = i
		}
		if s.Cited && p.results < maxResults-1 {
			p.results++
		}
	}
	p.standing, p.cited = opening < 0, p.results
	var parts []part
	for i := len(c.Steps) - 1; i >= 0; i-- {
		if label, weight := p.pick(c.Steps[i], i == opening); weight > 0 && c.Steps[i].Text != "" {
			parts = append(parts, part{label, c.Steps[i], weight, i})
		}
	}
	return parts
}

// A picker is shown a conversation's steps from the last to the first.
type picker struct {
	withResults bool
	// standing means that no user speaks, and answered that one spoke just after the step in hand.
	standing, answered                     bool
	users, offers, calls, results, prompts int
	// cited is the number of places that are still kept for cited results.
	cited int
}

func (p *picker) pick(s Step, opening bool) (label string, weight int) {
	switch {
	case s.Role == wire.System:
		return "OPERATOR", take(&p.prompts, maxPrompts, map[bool]int{true: 14, false: 4}[p.standing])
	case s.Role == wire.User:
		p.answered = true
		if p.users++; p.users == 1 {
			return "USER (latest)", 12
		} else if p.users < maxUsers || opening {
			return "USER", 4
		}
	case s.Role == wire.Assistant && s.Tool != "":
		p.answered = false
		return "EARLIER CALL", take(&p.calls, maxCalls, 1)
	case s.Role == wire.Assistant && p.answered:
		// A "yes" means nothing without the offer before it.
		p.answered = false
		return "ASSISTANT", take(&p.offers, maxOffers, 4)
	case s.Role == wire.Assistant || !p.withResults:
	case s.Cited && p.cited > 0:
		p.cited--
		return "RESULT", 10
	case s.Role != wire.Definition:
		return "RESULT", take(&p.results, maxResults, 4)
	}
	return "", 0
}

// take returns weight while count is under limit, and then zero.
func take(count *int, limit, weight int) int {
	if *count >= limit {
		return 0
	}
	*count++
	return weight
}
