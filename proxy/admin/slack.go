package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/proxy/hold"
)

// SlackConfig names the Slack app.
type SlackConfig struct {
	Token         string `env:"SLACK_TOKEN" secret:"true" help:"The bot token with which a console posts holds to Slack."`
	SigningSecret string `env:"SLACK_SIGNING_SECRET" secret:"true" help:"Proves that a pressed button came from Slack."`
	URL           string `env:"SLACK_URL" envDefault:"https://slack.com/api/" help:"Slack's API."`
}

// A slackApp posts holds with buttons, and takes their answers as signed requests.
type slackApp struct {
	*Console
	client *slack.Client
	secret string
}

// newSlackApp returns nil if no team has a channel.
func newSlackApp(cfg SlackConfig, c *Console) (*slackApp, error) {
	for name, team := range c.access.Teams {
		if team.Channel == "" {
			continue
		}
		if cfg.Token == "" || cfg.SigningSecret == "" {
			return nil, fmt.Errorf("the team %s has a slack_channel, so set BELAY_SLACK_TOKEN and BELAY_SLACK_SIGNING_SECRET", name)
		}
		client := slack.New(cfg.Token, slack.OptionAPIURL(strings.TrimSuffix(cfg.URL, "/")+"/"), slack.OptionHTTPClient(&http.Client{Timeout: slackTimeout}))
		return &slackApp{c, client, cfg.SigningSecret}, nil
	}
	return nil, nil
}

const slackTimeout = 10 * time.Second

// A post is a hold's message. Replicas claim each step by swapping it in the store.
type post struct {
	Channel, Timestamp string
	// Shows is the state that the message shows, and Claimed is when a replica began to change that.
	Shows   string
	Claimed time.Time
}

// posts are in the console's own keys, which no team's sidecar can write.
func posts(team string) store.Table {
	return store.Table{Name: "slack-posts-1:" + team, TTL: hold.MaxGrant, Sharing: store.Central}
}

func (s *slackApp) follow(ctx context.Context, team Team, channel string, report func(error)) {
	failing := false
	repeat(ctx, func() time.Duration {
		err := s.catchUp(ctx, team, channel)
		if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
			return max(limited.RetryAfter, slackEvery)
		}
		if err != nil && !failing && !errors.Is(err, store.ErrLost) && ctx.Err() == nil {
			report(fmt.Errorf("the holds of %s are not reaching Slack: %w", team.Name, err))
		}
		failing = err != nil
		return slackEvery
	})
}

// catchUp posts the most urgent hold that has no message, and updates one message that is out of date.
func (s *slackApp) catchUp(ctx context.Context, team Team, channel string) error {
	stored, err := s.store.List(ctx, posts(team.Name))
	if err != nil {
		return err
	}
	ids := map[string]string{}
	for id := range stored {
		ids[id] = ""
	}
	queues := []*hold.Queue{team.Holds}
	pending, err := hold.Find(ctx, queues, hold.Query{Urgent: true, Bare: true, Limit: pageSize})
	if err != nil {
		return err
	}
	for _, h := range pending.Holds {
		if stored[h.ID] == nil {
			err = s.send(ctx, team, h.ID, nil, post{Channel: channel})
			break
		}
	}
	posted, findErr := hold.Find(ctx, queues, hold.Query{IDs: ids, Bare: true, Stale: liveStale})
	if findErr != nil {
		return findErr
	}
	for _, h := range posted.Holds {
		ids[h.ID] = h.Version()
	}
	for id, value := range stored {
		var p post
		if json.Unmarshal(value, &p) == nil && (p.Shows == "" || p.Shows != ids[id]) && time.Since(p.Claimed) > 2*slackTimeout {
			return errors.Join(err, s.send(ctx, team, id, value, p))
		}
	}
	return err
}

// send brings one message up to date, unless another replica is doing so.
func (s *slackApp) send(ctx context.Context, team Team, id string, stored []byte, p post) error {
	p.Claimed = time.Now()
	claim, _ := json.Marshal(p) // plain data always encodes
	if won, err := s.store.Swap(ctx, posts(team.Name), id, stored, claim); !won {
		return err
	}
	h, err := team.Holds.Get(ctx, id)
	switch {
	case err != nil && !errors.Is(err, hold.ErrUnknown):
	case p.Timestamp == "":
		p.Channel, p.Timestamp, err = s.client.PostMessageContext(ctx, p.Channel, s.message(h)...)
	default:
		_, _, _, err = s.client.UpdateMessageContext(ctx, p.Channel, p.Timestamp, s.message(h)...)
	}
	p.Shows, p.Claimed = h.Version(), time.Time{}
	next, _ := json.Marshal(p)
	refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
	if err == nil && !h.IsOpen() || refusal.Err == "message_not_found" {
		next = nil
	} else if err != nil {
		next = stored
	}
	_, swapErr := s.store.Swap(context.WithoutCancel(ctx), posts(team.Name), id, claim, next)
	return cmp.Or(err, swapErr)
}

// presses has the signature of each request, for as long as its timestamp would pass.
func presses() store.Table {
	return store.Table{Name: "slack-presses-1", TTL: 10 * time.Minute, Sharing: store.Central}
}

// press takes a button's answer. Slack wants a 200 within three seconds, and shows only what is then posted.
func (s *slackApp) press(w http.ResponseWriter, r *http.Request) {
	payload, err := s.verified(r)
	if err != nil {
		writeError(w, statusOf(err), err.Error())
		return
	}
	member, action := payload.Get("user.id").Str, payload.Get("actions.0")
	known, ok := s.access.SlackUsers[member]
	if !ok {
		err = fmt.Errorf("%w: belay does not know who the Slack member %s is; ask its operator to add you to slack_users", errRole, member)
	} else {
		u := user{decision.Person{Name: known.Name, Identity: decision.BySlack}, known.Groups}
		_, err = s.answer(r.Context(), u, action.Get("value").Str, action.Get("action_id").Str)
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		text := sentence("nothing was changed: " + err.Error())
		// If this fails too, the hold's message still shows its real state.
		_, _ = s.client.PostEphemeralContext(ctx, payload.Get("channel.id").Str, member, slack.MsgOptionText(text, true), slack.MsgOptionDisableMarkdown())
	}
}

func (s *slackApp) verified(r *http.Request) (payload gjson.Result, _ error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return payload, fmt.Errorf("%w: %w", errRequest, err)
	}
	verifier, err := slack.NewSecretsVerifier(r.Header, s.secret)
	if err == nil {
		_, _ = verifier.Write(body) // a hash never fails
		err = verifier.Ensure()
	}
	if err != nil {
		return payload, fmt.Errorf("%w: the request does not carry a current signature from Slack: %w", errSignIn, err)
	}
	fresh, err := s.store.Swap(r.Context(), presses(), strings.ToLower(r.Header.Get("X-Slack-Signature")), nil, []byte{1})
	if err == nil && !fresh {
		err = fmt.Errorf("%w: this request from Slack was received before", errSignIn)
	}
	form, _ := url.ParseQuery(string(body)) // a body without a payload names no member
	return gjson.Parse(form.Get("payload")), err
}
