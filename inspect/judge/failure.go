package judge

import (
	"time"

	"belay/inspect/endpoint"
)

// A Cause is the signal under which a missing answer is logged.
type Cause string

// The reasons why a passage has no score.
const (
	Late        Cause = "judge-late"        // still waiting or in progress
	QueueFull   Cause = "judge-queue-full"  // dropped to keep the queue bounded
	Unreachable Cause = "judge-unreachable" // no connection, or a broken one
	TimedOut    Cause = "judge-timeout"     // no reply within the timeout
	Busy        Cause = "judge-busy"        // overloaded or loading, and retries did not help
	Quota       Cause = "judge-quota"       // a budget is spent
	Refused     Cause = "judge-refused"     // any other error, such as a wrong key or model
	Nonsense    Cause = "judge-nonsense"    // a reply that holds no answer
	TooLarge    Cause = "judge-too-large"   // refused or cut short, however small the piece
)

// A Failure is a judge's failure to answer.
type Failure struct {
	Cause Cause
	// Detail may quote the server, which may quote the text. It is for an
	// operator's terminal, and must stay out of the decision log.
	Detail string
	// Truncated means that the server did answer, but had not read the whole text.
	Truncated bool
	// retryAfter is how long the server asked to be left alone.
	retryAfter time.Duration
}

// failed returns an endpoint's failure, if there is one, as a judge's.
func failed(f *endpoint.Failure) *Failure {
	if f == nil {
		return nil
	}
	failure := &Failure{Cause: Cause("judge-" + f.Cause), Detail: f.Detail, retryAfter: f.RetryAfter}
	if failure.Cause == TimedOut {
		failure.Detail = "no reply within BELAY_JUDGE_TIMEOUT"
	}
	return failure
}

func stopping() *Failure { return &Failure{Cause: Late, Detail: "belay is stopping"} }

func (f *Failure) Error() string { return string(f.Cause) + ": " + f.Detail }
