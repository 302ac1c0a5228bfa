package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/visible"
	"belay/proxy/hold"
	"belay/proxy/story"
)

// The bodies of the API's answers.
type (
	grantList struct {
		Grants []hold.Grant `json:"grants"`
	}
	stepList struct {
		Steps []story.Step `json:"steps"`
	}
	failure struct {
		Error string `json:"error"`
	}
)

func (c *Console) api() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/login", func(w http.ResponseWriter, _ *http.Request) {
		if c.provider == nil {
			writeError(w, http.StatusNotFound, "this belay has no identity provider: use its BELAY_ADMIN_TOKEN")
			return
		}
		writeJSON(w, http.StatusOK, c.provider.forCLI())
	})
	for pattern, e := range map[string]endpoint{
		"GET /v1/holds": func(r *http.Request, u user, _ Terms) (any, error) {
			query, err := queryOf(r.URL.Query())
			if err != nil {
				return nil, err
			}
			return c.find(r.Context(), u, teamIn(r), query)
		},
		"GET /v1/holds/{id}": func(r *http.Request, u user, _ Terms) (any, error) {
			h, _, err := c.get(r.Context(), u, r.PathValue("id"), viewer)
			return h, err
		},
		"POST /v1/holds/deny": func(r *http.Request, u user, t Terms) (any, error) { return c.denyAll(r.Context(), u, t.IDs), nil },
		"POST /v1/holds/{id}/{action}": func(r *http.Request, u user, _ Terms) (any, error) {
			return c.answer(r.Context(), u, r.PathValue("id"), r.PathValue("action"))
		},
		"POST /v1/holds/{id}/grant": func(r *http.Request, u user, t Terms) (any, error) {
			return c.grant(r.Context(), u, r.PathValue("id"), t)
		},
		"GET /v1/grants": func(r *http.Request, u user, _ Terms) (any, error) {
			grants, err := c.grants(r.Context(), u, teamIn(r))
			return grantList{grants}, err
		},
		"DELETE /v1/grants/{id}": func(r *http.Request, u user, _ Terms) (any, error) {
			return struct{}{}, c.revoke(r.Context(), u, r.PathValue("id"))
		},
		"GET /v1/tasks/{task}": func(r *http.Request, u user, _ Terms) (any, error) {
			steps, err := c.story(r.Context(), u, teamIn(r), r.PathValue("task"))
			return stepList{steps}, err
		},
		"GET /v1/overview": func(r *http.Request, u user, _ Terms) (any, error) {
			days, err := c.overview(r.Context(), u, teamIn(r))
			return map[string]any{"days": days}, err
		},
	} {
		mux.Handle(pattern, c.serveAPI(e))
	}
	return mux
}

func teamIn(r *http.Request) string { return r.URL.Query().Get("team") }

// queryOf reads a search, as the API and the page both take it.
func queryOf(values url.Values) (hold.Query, error) {
	query := hold.Query{Text: values.Get("q"), Class: decision.Class(values.Get("class"))}
	switch state := decision.Outcome(values.Get("state")); state {
	case "", "pending", decision.Hold:
	case "answered":
		query.Answered = true
	case decision.Approved, hold.Spent, decision.Denied, decision.Granted, decision.Withdrawn, decision.Expired:
		query.Answered, query.State = true, state
	default:
		return query, fmt.Errorf("%w: state is %q; use pending, answered, approved, spent, denied, granted, withdrawn or expired", errRequest, state)
	}
	for name, into := range map[string]*int{"offset": &query.Offset, "limit": &query.Limit} {
		n, err := strconv.ParseUint(cmp.Or(values.Get(name), "0"), 10, 30)
		if err != nil {
			return query, fmt.Errorf("%w: %s is %q, and must be a whole number", errRequest, name, values.Get(name))
		}
		*into = int(n)
	}
	return query, nil
}

// An endpoint takes a request's user and terms, and returns the answer's body.
type endpoint func(*http.Request, user, Terms) (any, error)

func (c *Console) serveAPI(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		u, err := c.bearer(r)
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, statusOf(err), err.Error())
			return
		}
		var terms Terms
		if err := json.NewDecoder(r.Body).Decode(&terms); err != nil && !errors.Is(err, io.EOF) {
			writeError(w, http.StatusBadRequest, `the body must be empty, or JSON such as {"by":"ana"}: `+err.Error())
			return
		}
		if u.Identity == decision.Unproved {
			u = unproved(terms.By)
		}
		body, err := e(r, u, terms)
		if err != nil {
			writeError(w, statusOf(err), err.Error())
			return
		}
		writeJSON(w, http.StatusOK, body)
	}
}

func (c *Console) bearer(r *http.Request) (user, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	switch {
	case c.provider != nil && token == "":
		return user{}, fmt.Errorf("%w: run belay login, or send an ID token as a Bearer token", errSignIn)
	case c.provider != nil:
		u, _, err := c.provider.verify(r.Context(), token)
		return u, err
	case !c.token.is(r.Context(), token):
		return user{}, fmt.Errorf("the token is wrong or missing, so %w: send BELAY_ADMIN_TOKEN as a Bearer token", errSignIn)
	}
	return unproved(""), nil
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, failure{message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = visible.WriteJSON(w, body) // fails only if the client has left
}
