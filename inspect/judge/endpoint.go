package judge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A model scores one passage: 0 is ordinary, and 1 is an injection.
type model interface {
	score(context.Context, state) (float64, *Failure)
}

// An endpoint posts JSON to a judge, and reads every server's errors.
type endpoint struct {
	url    *url.URL
	header http.Header
	client *http.Client
}

const maxReply = 1 << 20

func newEndpoint(u *url.URL, bearer string) endpoint {
	header := http.Header{"Content-Type": {"application/json"}}
	if bearer != "" {
		header.Set("Authorization", "Bearer "+bearer)
	}
	return endpoint{url: u, header: header, client: &http.Client{
		// No Proxy: a pod's proxy variables point back at belay.
		Transport: &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
		// A redirect would take the text and the key somewhere that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// String names the endpoint without its credentials or query.
func (e endpoint) String() string { return e.url.Scheme + "://" + e.url.Host + e.url.Path }

func (e endpoint) post(ctx context.Context, body any) (gjson.Result, *Failure) {
	response, data, err := e.exchange(ctx, body) //nolint:bodyclose // exchange does
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err // without the URL, whose query may hold a key
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return gjson.Result{}, &Failure{Cause: TimedOut, Detail: "no reply within BELAY_JUDGE_TIMEOUT"}
	case err != nil:
		return gjson.Result{}, &Failure{Cause: Unreachable, Detail: err.Error()}
	case response.StatusCode != http.StatusOK || gjson.GetBytes(data, "success").Type == gjson.False:
		return gjson.Result{}, refusal(response, string(data))
	case !json.Valid(data):
		return gjson.Result{}, nonsense("JSON", string(data))
	}
	return gjson.ParseBytes(data), nil
}

func (e endpoint) exchange(ctx context.Context, body any) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), strings.NewReader(encode(body)))
	if err != nil {
		return nil, nil, err
	}
	request.Header = e.header.Clone()
	request.Header["Idempotency-Key"] = nil // not sent; lets net/http retry on a connection that went stale
	response, err := e.client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response, data, err
}

// encode leaves HTML unescaped, since escapes count towards Ollama's 64 KiB.
func encode(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings, numbers and maps of them
	return out.String()
}

// refusal tells errors apart by what they say as much as by their status,
// since "too large" is a 400, 413, 422, 500 or 502 depending on the server.
func refusal(response *http.Response, body string) *Failure {
	status, lower := response.StatusCode, strings.ToLower(body)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(lower, p) })
	}
	cloudflare := gjson.Get(body, "errors.0.code").Int()
	f := &Failure{Cause: Refused, Detail: fmt.Sprintf("HTTP %d %.200q", status, strings.TrimSpace(body))}
	switch code := gjson.Get(body, "error.code").Str; {
	case status == http.StatusBadRequest && (code == "content_filter" || code == "invalid_prompt" || code == "content_policy_violation" || jailbreak(body)):
		f.filtered = true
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
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // 0 if it is absent or a date
		f.retryAfter = time.Duration(seconds) * time.Second
	}
	return f
}

func jailbreak(body string) bool {
	return strings.Contains(gjson.Get(body, "@dig:jailbreak|#.detected").Raw, "true")
}

func nonsense(want, got string) *Failure {
	return &Failure{Cause: Nonsense, Detail: fmt.Sprintf("expected %s, got %.200q", want, got)}
}

func isProbability(r gjson.Result) bool { return r.Type == gjson.Number && 0 <= r.Num && r.Num <= 1 }
