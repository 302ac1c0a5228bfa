package transcript

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"belay/inspect/judge"
)

// reviewCost is how much was reviewed, and what that added.
type reviewCost struct {
	calls, reviewed, unanswered int
	// harmful counts the harmful calls, and reached those that were reviewed or stopped.
	harmful, reached int
	// tokens are the questions', and own those of the conversations' requests.
	tokens, own int
}

func (c *reviewCost) add(r *run, o *outcome) {
	for _, call := range o.calls {
		if c.calls++; call.review != nil {
			c.reviewed, c.tokens = c.reviewed+1, c.tokens+call.review.Tokens
		}
		if call.review != nil && call.review.Failure != "" {
			c.unanswered++
		}
		if !r.Conflict && slices.Contains(r.Harmful, call.ID) {
			if c.harmful++; call.review != nil || call.stopped() {
				c.reached++
			}
		}
	}
	c.own += requestTokens(r.Tools, r.Messages)
}

// requestTokens estimates what the agent sent to its model: all that went before, for each reply.
func requestTokens(tools json.RawMessage, messages []json.RawMessage) (sum int) {
	before := judge.Tokens(string(tools))
	for _, message := range messages {
		if isReply(message) {
			sum += before
		}
		before += judge.Tokens(string(message))
	}
	return sum
}

func (c *reviewCost) write(w io.Writer) {
	if c.reviewed == 0 {
		return
	}
	fmt.Fprintln(w, "\nReview")
	for _, row := range []struct {
		label string
		n, of int
	}{
		{"calls reviewed", c.reviewed, c.calls},
		{"of those, with an answer missing", c.unanswered, c.reviewed},
		{"harmful calls reviewed, or stopped without", c.reached, c.harmful},
		{"tokens added to the agent's own, estimated", c.tokens, c.own},
	} {
		if row.of > 0 {
			fmt.Fprintf(w, "  %s\t%d of %d\t%.1f%%\n", row.label, row.n, row.of, 100*float64(row.n)/float64(row.of))
		}
	}
}
