package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// The causes of a failure.
const (
	Unreachable = "unreachable" // no connection, or a broken one
	TimedOut    = "timeout"
	Busy        = "busy"      // rate limited, overloaded or loading
	Quota       = "quota"     // a budget is spent
	TooLarge    = "too-large" // the question is
	Refused     = "refused"   // any other error, such as a wrong key or model
	Nonsense    = "nonsense"  // a reply that holds no answer
)

// A Failure is why a question has no answer.
type Failure struct {
	// Cause is what the log keeps. Detail may quote the server, and is only for a terminal.
	Cause, Detail string
	Status        int
	// RetryAfter is how long the server asked to be left alone.
	RetryAfter time.Duration

	body string
}

func (f *Failure) Error() string { return f.Cause + ": " + f.Detail }

// FailureOf returns the failure that an error amounts to.
func FailureOf(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err // without the URL, whose query may hold a key
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return &Failure{Cause: TimedOut, Detail: "no reply in time"}
	}
	return &Failure{Cause: Unreachable, Detail: err.Error()}
}

// Expected returns the failure of a reply that holds no answer.
func Expected(want, got string) *Failure {
	return &Failure{Cause: Nonsense, Detail: fmt.Sprintf("expected %s, got %.200q", want, got)}
}

// refusal tells errors apart by what they say as much as by their status,
// since "too large" is a 400, 413, 422, 500 or 502 depending on the server.
func refusal(response *http.Response, body string) *Failure {
	status, lower := response.StatusCode, strings.ToLower(body)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(lower, p) })
	}
	cloudflare := gjson.Get(body, "errors.0.code").Int()
	f := &Failure{Cause: Refused, Detail: fmt.Sprintf("HTTP %d %.200q", status, strings.TrimSpace(body)), Status: status, body: body}
	switch {
	case status == http.StatusRequestEntityTooLarge, cloudflare == 5021,
		status == http.StatusUnprocessableEntity && says("token", "too long"),
		says("too_large", "longer than the context length", "context limit is", "tokens; expected", "physical batch size",
			"exceed_context_size", "max_tokens_exceeded", "context_length_exceeded", "prompt is too long"):
		f.Cause = TooLarge
	case status == http.StatusPaymentRequired, cloudflare == 4006, says("token_limit_exceeded", "insufficient_quota"):
		f.Cause = Quota
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable,
		status == http.StatusGatewayTimeout, status == 529, cloudflare == 3040:
		f.Cause = Busy
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // 0 if it is absent or a date
	if f.Cause == Busy {
		f.RetryAfter = time.Duration(seconds) * time.Second
	}
	return f
}

// isInvalid reports whether the server found fault with the request itself.
func (f *Failure) isInvalid() bool {
	return f.Status == http.StatusBadRequest || f.Status == http.StatusUnprocessableEntity
}

// filtered matches the errors with which providers refuse a prompt for what it says.
var filtered = regexp.MustCompile(`(?i)content_filter|content_policy|ResponsibleAIPolicy|jailbreak(?:[^"]|"\s*:\s*\{[^{}]*true)|invalid_prompt|flagged|guardrail|model.armor`)

// isFiltered reports whether an error is a filter's. One that only finds fault with a
// parameter may repeat the request, and with it any of the question's words.
func (f *Failure) isFiltered(q Question) bool {
	repeats := strings.Contains(f.body, fmt.Sprintf("%.16s", q.Prefix))
	return (f.isInvalid() || f.Status == http.StatusForbidden) && slices.ContainsFunc(filtered.FindAllString(f.body, -1), func(mark string) bool {
		return !repeats || !strings.Contains(q.Prefix+q.Text, mark)
	})
}
