// Package endpoint asks a model's server a question, and reads every server's replies and
// errors. The judges and the reviewer share it. Start at [New], then [Endpoint.Ask] for a
// yes or a no, or [Endpoint.Post] for an API of another shape.
package endpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// A Sender posts a body, which is also the request's own.
type Sender func(r *http.Request, body []byte) (*http.Response, error)

// An Endpoint is a model behind an API, with a credential for it.
type Endpoint struct {
	URL    *url.URL
	Header http.Header
	Send   Sender
	Form   *Form
	// Routing has the members of the body that choose the model, each with its comma.
	Routing string
	// Option is the first of the form's options that the model has been seen to take.
	Option *atomic.Int32
}

const maxReply = 1 << 20

// ParseURL reads a setting, and returns nil for no value. Its error leaves the value out,
// since that may hold a password.
func ParseURL(setting, value, example string) (*url.URL, error) {
	if value == "" {
		return nil, nil
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") || len(u.Path) < 2 {
		return nil, fmt.Errorf("%s must be a full URL with its path, such as %s", setting, example)
	}
	return u, nil
}

// New returns an endpoint that the operator has named.
func New(u *url.URL, dialect, model, key string) *Endpoint {
	client := newClient()
	e := &Endpoint{
		URL: u, Form: FormOf(dialect), Option: new(atomic.Int32),
		// The empty header is not sent. It lets net/http retry on a connection that went stale.
		Header: http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": nil},
		Send:   func(r *http.Request, _ []byte) (*http.Response, error) { return client.Do(r) },
	}
	if !e.Form.ModelInPath {
		e.Routing = `"model":` + Encode(model) + ","
	}
	for name, value := range e.Form.Headers {
		e.Header.Set(name, value)
	}
	if key != "" && e.Form.KeyHeader != "" {
		e.Header.Set(e.Form.KeyHeader, key)
	} else if key != "" {
		e.Header.Set("Authorization", "Bearer "+key)
	}
	return e
}

func newClient() *http.Client {
	return &http.Client{
		// No Proxy: a pod's proxy variables point back at belay.
		Transport: &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
		// A redirect would take the text and the key somewhere that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// String names the endpoint without its credentials or query.
func (e *Endpoint) String() string { return e.URL.Scheme + "://" + e.URL.Host + e.URL.Path }

// Post sends a body of JSON, and returns the reply.
func (e *Endpoint) Post(ctx context.Context, body string) (gjson.Result, *Failure) {
	response, data, err := e.exchange(ctx, []byte(body)) //nolint:bodyclose // exchange does
	switch {
	case err != nil:
		return gjson.Result{}, FailureOf(err)
	case response.StatusCode != http.StatusOK || gjson.GetBytes(data, "success").Type == gjson.False:
		return gjson.Result{}, refusal(response, string(data))
	case !json.Valid(data):
		return gjson.Result{}, Expected("JSON", string(data))
	}
	return gjson.ParseBytes(data), nil
}

func (e *Endpoint) exchange(ctx context.Context, body []byte) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header = e.Header.Clone()
	response, err := e.Send(request, body)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response, data, err
}

// Encode returns JSON. It leaves HTML unescaped, since escapes count towards Ollama's 64 KiB.
func Encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings, numbers and maps of them
	return strings.TrimSpace(out.String())
}
