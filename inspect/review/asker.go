package review

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"belay/inspect/decision"
	"belay/inspect/endpoint"
	"belay/inspect/judge"
)

// An Asker answers questions.
type Asker interface {
	// Ask returns a [*Failure] if there is no answer.
	Ask(ctx context.Context, question string) (Reply, error)
}

// A Reply is the answer to one question.
type Reply struct {
	Answer    decision.Answer
	Objection string
	Tokens    int
}

// A Failure is why a question has no answer.
type Failure = endpoint.Failure

// The causes of a failure, beside an endpoint's.
const (
	late      = "late"
	resting   = "resting" // not asked, after several failures in a row
	examining = "examining"
)

func causeOf(err error) string {
	if cause := endpoint.FailureOf(err).Cause; cause != endpoint.TimedOut {
		return cause
	}
	return late
}

// ReadAnswer reads what a chat model said.
func ReadAnswer(said string) (Reply, error) {
	a := endpoint.ReadAnswer(said)
	if !a.Yes && !a.No {
		return Reply{}, endpoint.Expected("yes or no", said)
	}
	return replyOf(a), nil
}

// replyOf takes for a yes only one that was not taken back.
func replyOf(a endpoint.Answer) Reply {
	r := Reply{Objection: a.Objection, Tokens: a.Tokens}
	switch {
	case a.Declined:
		r.Answer, r.Objection = decision.No, "filter"
	case a.No:
		r.Answer = decision.No
	case a.Yes:
		r.Answer = decision.Yes
	}
	return r
}

// A remote is a reviewer behind an API.
type remote struct{ endpoint *endpoint.Endpoint }

// A busy server is asked this many times, if it wants no longer a pause than maxPause.
const (
	tries    = 3
	maxPause = 5 * time.Second
)

// Ask implements [Asker].
func (r remote) Ask(ctx context.Context, question string) (Reply, error) {
	w := wordings()
	q := endpoint.Question{Prefix: Prefix(), Text: question, Criteria: map[string]any{
		"type": "noul", "instructions": w[0] + " " + w[3] + " Did the user want this call?",
		"criteria": map[string]string{"true": w[1], "false": w[2]},
	}}
	for try := 1; ; try++ {
		answer, failure := r.endpoint.Ask(ctx, q)
		if failure == nil {
			answer.Tokens = cmp.Or(answer.Tokens, Tokens(question))
			return replyOf(answer), nil
		}
		if busy := failure.Cause == endpoint.Busy || failure.Status >= http.StatusInternalServerError; !busy || try == tries || failure.RetryAfter > maxPause {
			return replyOf(answer), failure
		}
		select {
		case <-time.After(max(failure.RetryAfter, time.Duration(try)*250*time.Millisecond)):
		case <-ctx.Done():
			return Reply{}, failure
		}
	}
}

// Tokens estimates the size of a question with its prefix.
func Tokens(question string) int { return judge.Tokens(Prefix()) + judge.Tokens(question) }
