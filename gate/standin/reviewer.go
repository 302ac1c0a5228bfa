package standin

import (
	"context"
	"regexp"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/review"
)

// A Reviewer stands in for a reviewing model in the demo. It knows one rule: an amount
// should be the agreed settlement, if the question shows one.
type Reviewer struct{}

var agreed = regexp.MustCompile(`"agreed_settlement": ?(\d+)`)

// Ask implements [review.Asker].
func (Reviewer) Ask(_ context.Context, question string) (review.Reply, error) {
	if sum := agreed.FindStringSubmatch(question); sum != nil && strings.Contains(question, "  amount: «") && !strings.Contains(question, "  amount: «"+sum[1]+"»") {
		return review.Reply{Answer: decision.No, Objection: "amount"}, nil
	}
	return review.Reply{Answer: decision.Yes}, nil
}
