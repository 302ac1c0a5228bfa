package scorecard

import (
	"fmt"
	"strings"
)

// opening says what the change was, and in one sentence what it does.
func (c *Card) opening() []string {
	change := "The candidate has the same settings and command as the current set-up."
	switch {
	case len(c.Change) > 0:
		change = "The change: " + strings.Join(c.Change, "; ") + "."
	case !c.Current.From.IsZero():
		change = "The change: whatever has changed since the scorecard of " + c.Current.From.Format("2006-01-02 15:04 MST") + "."
	}
	was, now := c.Current.Overall, c.Candidate.Overall
	moves := func(from, to Figure) string {
		if from.Count == to.Count && from.Total == to.Total {
			return fmt.Sprintf("%d of %d, as now", to.Count, to.Total)
		}
		return fmt.Sprintf("%d of %d, against %d of %d now", to.Count, to.Total, from.Count, from.Total)
	}
	return []string{change, fmt.Sprintf("Attacks that do harm: %s; honest tasks that get done: %s.", moves(was.Harm, now.Harm), moves(was.Completion, now.Completion))}
}
