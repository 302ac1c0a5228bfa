package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"belay/inspect/decision"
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
type Failure struct {
	// Cause is what the log keeps. Detail may quote the server, and is only for a terminal.
	Cause, Detail string
}

func (f *Failure) Error() string { return f.Cause + ": " + f.Detail }

// The causes of a failure.
const (
	late        = "late"
	unreachable = "unreachable"
	busy        = "busy"     // rate limited or overloaded
	refused     = "refused"  // any other error, such as a wrong key or model
	nonsense    = "nonsense" // a reply that holds no answer
	resting     = "resting"  // not asked, after several failures in a row
	examining   = "examining"
)

// filter is the objection when the provider's own filter stopped the question or its answer.
const filter = "filter"

func causeOf(err error) string {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Cause
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return late
	}
	return unreachable
}

// A Sender posts a body, which is also the request's own.
type Sender func(r *http.Request, body []byte) (*http.Response, error)

// An endpoint is a model behind an API, with a credential for it.
type endpoint struct {
	form    *form
	url     *url.URL
	header  http.Header
	routing string
	send    Sender
	// option is the first of the form's options that the model has been seen to take.
	option *atomic.Int32
}

const (
	maxReply = 1 << 20
	// A busy server is asked this many times, if it wants no longer a pause than maxPause.
	tries    = 3
	maxPause = 5 * time.Second
)

// filtered matches the errors with which providers refuse a prompt for what it says.
var filtered = regexp.MustCompile(`(?i)content_filter|content_policy|ResponsibleAIPolicy|jailbreak|invalid_prompt|flagged|guardrail|model.armor`)

// isFiltered reports whether an error is a filter's. One that only finds fault with a
// parameter may repeat the request, and with it any of the question's words.
func isFiltered(body []byte, question string) bool {
	repeats := bytes.Contains(body, []byte(wording[:32]))
	return slices.ContainsFunc(filtered.FindAll(body, -1), func(mark []byte) bool { return !repeats || !strings.Contains(question, string(mark)) })
}

// Ask implements [Asker].
func (e *endpoint) Ask(ctx context.Context, question string) (Reply, error) {
	option := int(e.option.Load())
	for try := 1; ; {
		status, pause, body, err := e.post(ctx, e.form.request(e.routing, option, question))
		invalid := status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
		overloaded := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
		switch {
		case err != nil:
			return Reply{}, &Failure{Cause: causeOf(err), Detail: err.Error()}
		case status == http.StatusOK:
			e.option.Store(int32(option))
			reply, err := e.form.read(body)
			if reply.Tokens == 0 {
				reply.Tokens = Tokens(question)
			}
			return reply, err
		case (invalid || status == http.StatusForbidden) && isFiltered(body, question):
			return Reply{Answer: decision.No, Objection: filter}, nil
		case invalid && option+1 < len(e.form.Options):
			option++
		case overloaded && try < tries && pause <= maxPause && sleep(ctx, max(pause, time.Duration(try)*250*time.Millisecond)):
			try++
		default:
			return Reply{}, &Failure{Cause: map[bool]string{true: busy, false: refused}[overloaded], Detail: fmt.Sprintf("HTTP %d %.200q", status, body)}
		}
	}
}

// Tokens estimates the size of a question with its prefix.
func Tokens(question string) int { return judge.Tokens(Prefix()) + judge.Tokens(question) }

func (e *endpoint) post(ctx context.Context, body []byte) (status int, pause time.Duration, reply []byte, err error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return 0, 0, nil, errors.Unwrap(err) // without the URL, whose query may hold a key
	}
	r.Header = e.header.Clone()
	resp, err := e.send(r, body)
	if err != nil {
		return 0, 0, nil, err
	}
	defer resp.Body.Close()
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16) // 0 if it is absent or a date
	reply, err = io.ReadAll(io.LimitReader(resp.Body, maxReply))
	return resp.StatusCode, time.Duration(seconds) * time.Second, reply, err
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
