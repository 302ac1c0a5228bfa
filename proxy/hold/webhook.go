package hold

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"belay/inspect/visible"
)

const (
	webhookTimeout  = 10 * time.Second
	webhookAttempts = 4
	firstRetry      = 250 * time.Millisecond
	maxDeliveries   = 64
	// Slack refuses a block of more than 3,000 characters.
	maxAnnouncement = 2000
)

// A webhook announces holds. It sends no evidence, since the receiver is often
// a third party.
type webhook struct {
	url, page string
	signer    *webhooks.Webhook
	client    *http.Client
	// inFlight bounds the deliveries under way.
	inFlight chan struct{}
}

// newWebhook returns nil if none is configured.
func newWebhook(cfg Config) (*webhook, error) {
	if cfg.WebhookURL == "" {
		return nil, nil
	}
	if u, err := url.Parse(cfg.WebhookURL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("BELAY_HOLD_WEBHOOK_URL must be a whole http or https URL")
	}
	w := &webhook{url: cfg.WebhookURL, page: cfg.PageURL, inFlight: make(chan struct{}, maxDeliveries), client: &http.Client{
		Timeout:       webhookTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	var err error
	if strings.HasPrefix(cfg.WebhookSecret, "whsec_") {
		w.signer, err = webhooks.NewWebhook(cfg.WebhookSecret)
	} else if cfg.WebhookSecret != "" {
		w.signer, err = webhooks.NewWebhookRaw([]byte(cfg.WebhookSecret))
	}
	if err != nil {
		return nil, fmt.Errorf("BELAY_HOLD_WEBHOOK_SECRET: what follows whsec_ must be base64: %w", err)
	}
	return w, nil
}

// Stopped tells the webhook that a task's turn was ended after some refusals. The id and rule are those of the last.
func (q *Queue) Stopped(task, id, rule string, refusals int) {
	name := visible.Line(task)
	q.announce("stopped-"+id, task, message("task.stopped", time.Now().UTC(),
		map[string]any{"task": name, "team": q.team, "decision": id, "rule": rule, "refusals": refusals},
		fmt.Sprintf("belay ended a turn of task %s after %d refused calls (%s).", name, refusals, rule),
		"Decision "+id, "Start with `belay explain "+id+"`"))
}

// announce delivers in the background, so that a slow receiver holds up no call.
func (q *Queue) announce(id, task string, payload map[string]any) {
	if q.webhook == nil {
		return
	}
	fail := func(err error) { q.logFailure(id, task, "webhook-failed", err) }
	select {
	case q.webhook.inFlight <- struct{}{}:
		go func() {
			defer func() { <-q.webhook.inFlight }()
			if err := q.webhook.deliver(q.draining, id, payload); err != nil {
				fail(err)
			}
		}()
	default:
		fail(fmt.Errorf("%d webhooks are already under way", maxDeliveries))
	}
}

func (w *webhook) deliver(ctx context.Context, id string, payload map[string]any) error {
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	for attempt, pause := 1, firstRetry; ; attempt, pause = attempt+1, pause*4 {
		again, err := w.post(context.WithoutCancel(ctx), id, body)
		if !again || attempt == webhookAttempts {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

// post makes one attempt, and reports whether another could do better.
func (w *webhook) post(ctx context.Context, id string, body []byte) (again bool, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	now := time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if w.signer != nil {
		signature, err := w.signer.Sign(id, now, body)
		if err != nil {
			return false, err
		}
		request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	}
	response, err := w.client.Do(request)
	if err != nil {
		return true, errors.Unwrap(err) // without the URL, which is a secret
	}
	defer response.Body.Close()
	if status := response.StatusCode; status >= http.StatusMultipleChoices {
		return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests, fmt.Errorf("the webhook answered %d", status)
	}
	return false, nil
}

func (w *webhook) opened(h Hold) map[string]any {
	if w == nil {
		return nil
	}
	recipients := make([]string, len(h.Recipients))
	for i, value := range h.Recipients {
		recipients[i] = visible.Line(value)
	}
	tool := visible.Line(h.Tool)
	summary := fmt.Sprintf("belay held a call to %s (%s).", tool, h.Rule)
	if len(recipients) > 0 {
		summary += " It would go to " + strings.Join(recipients, ", ") + "."
	}
	advice := "Review it with `belay holds show " + h.ID + "`"
	if link, err := url.JoinPath(w.page, "holds", h.ID); w.page != "" && err == nil {
		advice += " or at <" + link + ">"
	}
	return message("hold.opened", h.Opened, map[string]any{
		"id": h.ID, "task": visible.Line(h.Task), "team": h.Team, "tool": tool, "class": h.Class,
		"rule": h.Rule, "recipients": recipients, "expires": h.Expires,
	}, summary, "Hold "+h.ID, advice)
}

// message serves both kinds of receiver: Slack reads text and blocks, and a
// program reads type and data. The summary is untrusted, and goes to Slack only
// as plain_text, in which it makes no link, mention or preview.
func message(kind string, at time.Time, data map[string]any, summary, reference, advice string) map[string]any {
	summary, _ = clip(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(summary), maxAnnouncement)
	return map[string]any{
		"type": kind, "timestamp": at, "data": data,
		"text": summary + " " + reference, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
		"blocks": []map[string]any{
			{"type": "section", "text": map[string]any{"type": "plain_text", "text": summary, "emoji": false}},
			{"type": "section", "text": map[string]any{"type": "mrkdwn", "text": advice}},
		},
	}
}
