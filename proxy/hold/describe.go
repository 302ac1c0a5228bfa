package hold

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"belay/inspect/decision"
)

// Targets lists where the call goes, with the origins of each.
func (h Hold) Targets() []decision.Target { return h.Facts.Targets(h.Unbound) }

// Since says how long ago a time was, such as "3 min".
func Since(t time.Time) string { return length(time.Since(t)) }

func length(d time.Duration) string {
	switch d = d.Round(time.Second); {
	case d < time.Minute:
		return fmt.Sprintf("%d s", int(max(0, d.Seconds())))
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", int(d.Round(time.Hour).Hours()))
	}
	return fmt.Sprintf("%d days", int(d.Round(24*time.Hour).Hours()/24))
}

// Money writes an amount for people, such as "1,840.5 EUR".
func Money(a decision.Amount) string {
	return strings.TrimSpace(humanize.Commaf(a.Value) + " " + a.Currency)
}

// Answer says who answered the hold and how, such as "approved by ana".
func (h Hold) Answer() string {
	state, by := h.State, h.Person.String() //nolint:staticcheck // the person's, not the hold's
	if state == Spent || state == decision.Expired {
		state = decision.Approved
	}
	if state == decision.Approved && h.First.Name != "" {
		by = h.First.String() + " and " + by
	}
	if by == "" {
		return string(state)
	}
	return fmt.Sprintf("%s by %s", state, by)
}

// Outcome says what became of the call, or what an approval would do now.
func (h Hold) Outcome() string {
	later := "in the agent's next turn"
	if h.Facts == nil || h.Facts.Request != nil {
		later = "when the agent sends this exact request again"
	}
	if h.Rerun != "" {
		later += " or, if the task is over, when the same job is run again"
	}
	switch {
	case !h.Sent.IsZero() || h.State == Spent:
		return "The call went through."
	case h.State == decision.Hold && h.Approvers > 1 && h.First.Name == "":
		return "Two people must approve this call, and nobody has yet."
	case h.State == decision.Hold && h.Approvers > 1:
		h.Approvers = 0
		return h.First.String() + " has approved, and a second person must. " + h.Outcome()
	case h.State == decision.Hold && h.Waiting():
		return "The agent is waiting. If you approve, the call goes through at once."
	case h.State == decision.Hold:
		return "The agent is no longer waiting, so approving sends nothing now. The call would go through once, " + later + "."
	case h.State == decision.Approved && h.Waiting():
		return "The call is going through."
	case h.State == decision.Approved:
		return "Nothing has been sent. The call goes through once, " + later + ", within " + length(time.Until(h.Expires)) + "."
	case h.State == decision.Granted:
		return "The agent was no longer waiting. While the grant lasts, the call can go through when the task goes on."
	case h.State == decision.Expired:
		return "No call used the approval in time, so nothing was sent."
	}
	return "Nothing was sent."
}

// Covers says in a sentence which calls the grant lets through.
func (g Grant) Covers() string {
	text := "Calls to " + g.Tool
	if g.Scope == RecipientScope {
		text = "Any " + string(g.Class) + " call"
	}
	if len(g.Recipients) > 0 {
		text += ", going to " + strings.Join(g.Recipients, " or ")
	}
	switch {
	case g.AnyAmount:
		text += ", of any amount"
	case g.Ceiling.Value > 0:
		text += ", of at most " + Money(g.Ceiling) + " each"
	}
	switch {
	case g.AnyTarget:
		text += ", whatever they act on"
	case len(g.Targets) > 0:
		text += ", acting only on " + strings.Join(g.Targets, ", ")
	}
	if g.Scope == TaskScope {
		return text + ", in one task"
	}
	return text + ", in any task"
}
