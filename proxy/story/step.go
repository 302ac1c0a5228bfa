// Package story turns decision records into what people read: each task's steps,
// and counts by day. Start at [Of] and [Recorder].
//
// It sees only records, so it holds no prose.
package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
)

// A Step is one thing that happened in a task. Its text quotes names of tools
// and recipients, which are untrusted.
type Step struct {
	Time    time.Time        `json:"time"`
	ID      string           `json:"id,omitempty"`
	Outcome decision.Outcome `json:"verdict,omitempty"`
	Title   string           `json:"title"`
	Details []string         `json:"details,omitempty"`
	// Hold is the id of the hold that the step opens, joins, answers or uses.
	Hold string `json:"hold,omitempty"`
}

// maxValues is how many recipients and ids a step names.
const maxValues = 10

// Of returns the steps of a task's records.
func Of(records []*decision.Record) (steps []Step) {
	for _, r := range records {
		if step, ok := stepOf(r); ok {
			steps = append(steps, step)
		}
	}
	return inOrder(steps)
}

func inOrder(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Time.Compare(b.Time) })
	return steps
}

// stepOf describes a record. It returns false for one that only says that the model was asked.
func stepOf(r *decision.Record) (Step, bool) {
	s := Step{Time: r.Time, ID: r.ID, Outcome: r.Outcome, Hold: r.Of}
	switch {
	case r.IsCall():
		s.describeCall(r)
	case r.Layer == decision.Review:
		s.Title = "The hold on " + cmp.Or(r.Facts.Name(), "a call") + ": " + r.TimedAnswer()
	case r.Outcome == decision.Allow:
		return s, false
	case r.Facts == nil:
		s.Title = fmt.Sprintf("A %s: %s (%s)", strings.ReplaceAll(string(r.Layer), "-", " "), r.Outcome, r.Rule)
	default:
		s.Title = "Text from " + cmp.Or(r.Facts.Name(), "the conversation") + " was " + string(r.Outcome)
		if len(r.Facts.Signals) > 0 {
			s.Details = []string{"Signals: " + strings.Join(r.Facts.Signals, ", ")}
		}
	}
	if r.Cause != "" {
		s.Details = append(s.Details, r.Cause)
	}
	if r.Observed && r.Outcome != decision.Allow {
		s.Details = append(s.Details, "belay only observed, and changed nothing.")
	}
	return s, true
}

func (s *Step) describeCall(r *decision.Record) {
	f, verb := r.Facts, "Proposed "
	switch {
	case r.Outcome == decision.Allow && (r.Class == decision.Read || r.Class == decision.Fetch):
		verb = "Read with "
	case r.Layer == decision.ToolRequest && r.Outcome == decision.Allow:
		verb = "Sent "
	case r.Layer == decision.ToolRequest:
		verb = "Tried "
	}
	s.Title = verb + f.Name() + map[decision.Outcome]string{decision.Hold: ": held", decision.Block: ": blocked"}[r.Outcome]
	if r.Outcome == decision.Hold {
		s.Hold = cmp.Or(r.Of, r.ID)
	}
	for _, target := range f.Targets(r.Unbound) {
		s.Details = append(s.Details, "To "+target.Value+", "+target.From())
	}
	for _, id := range f.Identifiers {
		s.Details = append(s.Details, "Selects by "+id.Path+", "+id.From())
	}
	if more := len(s.Details) - maxValues; more > 0 {
		s.Details = append(s.Details[:maxValues], fmt.Sprint("and ", more, " more values"))
	}
	if f.Review != nil {
		s.Details = append(s.Details, f.Review.String())
	}
	for _, rule := range r.Rules() {
		if r.Outcome != decision.Allow || f.Release != "" {
			s.Details = append(s.Details, cmp.Or(decision.Reason(rule), "The policy's rule "+rule+" applies."))
		}
	}
	if r.By != "" {
		s.Details = append(s.Details, "Allowed by "+decision.Person{Name: r.By, Identity: r.Identity}.String()+".")
	}
}
