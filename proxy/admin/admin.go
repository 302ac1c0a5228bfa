// Package admin is how people answer holds: an API, a page, buttons in Slack, and
// a client for the API. Start at [ForSidecar], or [New] for a console of many teams.
//
// Every way in ends at the methods in actions.go, which check the person's role.
// The agent may share loopback with this listener, so a request's source
// address gives it no rights.
package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/proxy/hold"
	"belay/proxy/story"
)

// Config holds the settings that only a console reads.
type Config struct {
	Access string `env:"CONSOLE_ACCESS" help:"YAML that names the console's teams, and the groups that have each role."`
	OIDC   OIDCConfig
	Slack  SlackConfig
}

// A Team is the holds and stories of the sidecars that share one name.
type Team struct {
	Name    string
	Holds   *hold.Queue
	Stories *story.Recorder
}

// A Console serves the API under /v1/ and the page at /.
type Console struct {
	teams  []Team
	access access
	// store keeps sessions and Slack's messages.
	store store.Store
	// Either the token or the provider says who a person is.
	token    *sharedToken
	provider *provider
	slack    *slackApp
	// url is where people reach the page, if that is known.
	url string
}

// ForSidecar returns the API and page of one belay. With no token, both are off.
func ForSidecar(team Team, s store.Store, token string) http.Handler {
	if token == "" {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			writeError(w, http.StatusNotFound, "the admin API is off: set BELAY_ADMIN_TOKEN to turn it on")
		})
	}
	return (&Console{teams: []Team{team}, store: s, token: newSharedToken(token)}).Handler()
}

// New returns a console for the teams that cfg names, whose state is in s. Call [Console.Run] too.
func New(cfg Config, holds hold.Config, s store.Store, newLog func() *decision.Log) (c *Console, err error) {
	c = &Console{store: s, url: strings.TrimSuffix(holds.PageURL, "/")}
	if u, err := url.Parse(c.url); err != nil || u.Host == "" || u.Path != "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("BELAY_HOLD_PAGE_URL is %q; it must be where people reach the console, with no path, such as https://belay.corp.example", c.url)
	}
	if holds.AdminToken != "" {
		return nil, errors.New("a console takes no BELAY_ADMIN_TOKEN, since that would open every team: unset it")
	}
	if c.access, err = readAccess(cfg.Access); err != nil {
		return nil, fmt.Errorf("BELAY_CONSOLE_ACCESS: %w", err)
	}
	if c.provider, err = newProvider(cfg.OIDC, c.url); err != nil {
		return nil, err
	}
	if c.slack, err = newSlackApp(cfg.Slack, c); err != nil {
		return nil, err
	}
	for _, name := range c.access.teamNames() {
		own, log := store.OfTeam(s, name), newLog()
		team := Team{Name: name, Stories: story.NewRecorder(own, func(context.Context) bool { return true })}
		log.Watch(team.Stories.Observe)
		if team.Holds, err = hold.New(holds, own, log); err != nil {
			return nil, err
		}
		c.teams = append(c.teams, team)
	}
	return c, nil
}

// maxBody has room for a message that Slack sends back, and for a bulk denial's ids.
const maxBody = 256 << 10

// Handler returns the API and the page.
func (c *Console) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/v1/", c.api())
	mux.Handle("/", c.pages())
	if c.slack != nil {
		mux.HandleFunc("POST /slack", c.slack.press)
	}
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	}), maxBody)
}

const (
	attendEvery = 10 * time.Second
	// Slack takes one message a second in a channel.
	slackEvery = time.Second
)

// Run tells the teams' sidecars that a console is there, and keeps Slack up to
// date, until ctx ends. Report is told when Slack starts to fail.
func (c *Console) Run(ctx context.Context, report func(error)) {
	var loops sync.WaitGroup
	for _, team := range c.teams {
		loops.Go(func() {
			defer team.Stories.Flush()
			repeat(ctx, func() time.Duration {
				if team.Holds.Attend(ctx) != nil { // the store reports its own loss
					return time.Second
				}
				// This keeps the index loaded for the first person who looks.
				_, _ = hold.Find(ctx, []*hold.Queue{team.Holds}, hold.Query{Limit: 1, Bare: true})
				return attendEvery
			})
		})
		if channel := c.access.Teams[team.Name].Channel; channel != "" {
			loops.Go(func() { c.slack.follow(ctx, team, channel, report) })
		}
	}
	loops.Wait()
}

// repeat does a step, and waits as long as it says, until ctx ends.
func repeat(ctx context.Context, step func() time.Duration) {
	for ctx.Err() == nil {
		select {
		case <-time.After(step()):
		case <-ctx.Done():
		}
	}
}

// The reasons why a request is refused, beside those of package hold.
var (
	errSignIn   = errors.New("you are not signed in")
	errRole     = errors.New("you may not do that")
	errAction   = errors.New("a hold can be answered with approve, deny, withdraw or grant")
	errRequest  = errors.New("the request is not valid")
	errNoStory  = errors.New("no steps of that task are kept here; run belay explain on the decision log")
	errProvider = errors.New("the identity provider cannot be reached, so nobody can sign in")
)

func statusOf(err error) int {
	for cause, status := range map[error]int{
		errSignIn: http.StatusUnauthorized, errRole: http.StatusForbidden, hold.ErrAnswered: http.StatusConflict,
		hold.ErrUnknown: http.StatusNotFound, errAction: http.StatusNotFound, errNoStory: http.StatusNotFound,
		hold.ErrTerms: http.StatusBadRequest, errRequest: http.StatusBadRequest,
		store.ErrLost: http.StatusServiceUnavailable, errProvider: http.StatusServiceUnavailable,
	} {
		if errors.Is(err, cause) {
			return status
		}
	}
	return http.StatusInternalServerError
}
