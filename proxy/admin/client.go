package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"belay/inspect/visible"
	"belay/proxy/hold"
	"belay/proxy/story"
)

const clientTimeout = 30 * time.Second

// A Client calls the admin API at URL.
type Client struct{ URL, Token string }

// Find returns the holds that a query such as q=TEXT selects.
func (c Client) Find(ctx context.Context, query url.Values) ([]hold.Hold, error) {
	found, err := call[hold.Found](ctx, c, http.MethodGet, "holds?"+query.Encode(), Terms{})
	return found.Holds, err
}

// Story returns a task's steps.
func (c Client) Story(ctx context.Context, task string) ([]story.Step, error) {
	list, err := call[stepList](ctx, c, http.MethodGet, "tasks/"+url.PathEscape(task), Terms{})
	return list.Steps, err
}

// Get returns one hold.
func (c Client) Get(ctx context.Context, id string) (hold.Hold, error) {
	return call[hold.Hold](ctx, c, http.MethodGet, "holds/"+url.PathEscape(id), Terms{})
}

// Answer takes the action "approve", "deny" or "withdraw".
func (c Client) Answer(ctx context.Context, id, action string, t Terms) (hold.Hold, error) {
	return call[hold.Hold](ctx, c, http.MethodPost, "holds/"+url.PathEscape(id)+"/"+action, t)
}

// Grant ends a hold with a standing grant.
func (c Client) Grant(ctx context.Context, id string, t Terms) (hold.Grant, error) {
	return call[hold.Grant](ctx, c, http.MethodPost, "holds/"+url.PathEscape(id)+"/grant", t)
}

// Grants returns the grants in force.
func (c Client) Grants(ctx context.Context) ([]hold.Grant, error) {
	list, err := call[grantList](ctx, c, http.MethodGet, "grants", Terms{})
	return list.Grants, err
}

// Revoke ends a grant.
func (c Client) Revoke(ctx context.Context, id string, t Terms) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, "grants/"+url.PathEscape(id), t)
	return err
}

func call[T any](ctx context.Context, c Client, method, path string, t Terms) (result T, _ error) {
	var body bytes.Buffer
	if method != http.MethodGet {
		_ = json.NewEncoder(&body).Encode(t) // strings always encode
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+"/v1/"+path, &body)
	if err != nil {
		return result, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: clientTimeout}).Do(request)
	if err != nil {
		return result, fmt.Errorf("reach belay at %s (is it running?): %w", c.URL, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := failure{"it gave no reason"}
		_ = json.NewDecoder(response.Body).Decode(&refusal) // the status alone will do
		return result, fmt.Errorf("%s answered %d: %s", c.URL, response.StatusCode, visible.Line(refusal.Error))
	}
	return result, json.NewDecoder(response.Body).Decode(&result)
}
