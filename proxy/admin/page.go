package admin

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"belay/inspect/decision"
	"belay/inspect/visible"
	"belay/proxy/hold"
)

//go:embed page
var assets embed.FS

// The page loads nothing but its own style sheet and script, and works without the script.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// pages are the handlers of the page.
type pages struct {
	*Console
	templates func() *template.Template
}

// A view is what every template is given.
type view struct {
	// Base is empty until someone has signed in.
	Base    string
	User    user
	Teams   []Team
	Form    url.Values
	Problem string
	// Main is the template's own data.
	Main any
}

func (c *Console) pages() http.Handler {
	p := pages{c, sync.OnceValue(parseTemplates)}
	mux, base := http.NewServeMux(), "/"
	mux.Handle("GET /page/style.css", http.FileServerFS(assets))
	mux.Handle("GET /page/live.js", http.FileServerFS(assets))
	if c.token != nil {
		base = "/s/{session}/"
		mux.Handle("POST /{$}", p.open(c.signInByToken))
		for _, pattern := range []string{"GET /{$}", "GET /holds/{id}"} {
			mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { p.askToSignIn(w, r, http.StatusOK, "") })
		}
	} else {
		mux.Handle("GET /sign-in", p.open(c.beginSignIn))
		mux.Handle("GET /callback", p.open(c.finishSignIn))
	}
	for pattern, handler := range map[string]pageHandler{
		"GET {$}": p.inbox, "GET live": p.live, "POST holds/deny": p.denyMany,
		"GET holds/{id}": p.showHold, "POST holds/{id}/{action}": p.answerHold,
		"GET holds/{id}/grant": p.previewGrant, "POST holds/{id}/grant": p.giveGrant,
		"GET grants": p.listGrants, "POST grants/{id}/revoke": p.revokeGrant,
		"GET tasks/{task}": p.showStory, "GET overview": p.showOverview, "POST sign-out": c.signOut,
	} {
		mux.Handle(strings.Replace(pattern, " ", " "+base, 1), p.signedIn(handler))
	}
	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(p.open(func(http.ResponseWriter, *http.Request) error {
		return fmt.Errorf("%w: the form came from another site, so nothing was changed", errRole)
	}))
	return sameOrigin.Handler(mux)
}

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line": visible.Line, "marked": marked, "reason": decision.Reason, "since": hold.Since, "money": hold.Money,
		"pathEscape": url.PathEscape, "sentence": sentence, "classes": classWords,
		"secondsTo": func(t time.Time) int { return int(time.Until(t).Seconds()) },
		"list":      func(items ...any) []any { return items },
	}).ParseFS(assets, "page/*.html"))
}

// classWords names each class for people who are not engineers.
func classWords() map[decision.Class]string {
	return map[decision.Class]string{
		decision.Message: "Message", decision.Payment: "Payment", decision.Destructive: "Deletion", decision.Credential: "Access",
		decision.Exec: "Command", decision.Write: "Change", decision.Fetch: "Web request", decision.Read: "Lookup", decision.CrossTenant: "Other’s record",
	}
}

func sentence(text string) string {
	if letters := []rune(strings.TrimSuffix(text, ".")); len(letters) > 0 {
		return string(unicode.ToUpper(letters[0])) + string(letters[1:]) + "."
	}
	return ""
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// open serves a step of signing in.
func (p pages) open(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			p.askToSignIn(w, r, statusOf(err), err.Error())
		}
	}
}

func (p pages) askToSignIn(w http.ResponseWriter, r *http.Request, status int, problem string) {
	form := url.Values{"name": {r.PostFormValue("name")}, "next": {r.PostFormValue("next")}}
	if r.Method == http.MethodGet {
		form.Set("next", strings.TrimPrefix(strings.TrimPrefix(r.URL.RequestURI(), "/s/"+r.PathValue("session")), "/"))
	}
	p.write(w, status, "sign-in", view{Form: form, Problem: problem, Main: p.token != nil})
}

type pageHandler func(http.ResponseWriter, *http.Request, visit) error

func (p pages) signedIn(handle pageHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := p.visit(r)
		if err == nil {
			err = handle(w, r, v)
		}
		switch {
		case errors.Is(err, errSignIn) && p.readCookie(r, sessionCookie) == "" && r.Method == http.MethodGet:
			p.askToSignIn(w, r, http.StatusUnauthorized, "")
		case errors.Is(err, errSignIn):
			p.askToSignIn(w, r, http.StatusUnauthorized, "Your session has ended. Sign in again.")
		case err != nil:
			p.write(w, statusOf(err), "problem", p.view(r, v, nil, err))
		}
	}
}

func (p pages) view(r *http.Request, v visit, main any, problem error) view {
	teams, _ := p.teamsOf(v.user, "") // they only fill a menu
	shown := view{Base: v.base, User: v.user, Teams: teams, Form: r.URL.Query(), Main: main}
	if problem != nil {
		shown.Problem = problem.Error()
	}
	return shown
}

// show writes a page, or returns the error that its data came with.
func (p pages) show(w http.ResponseWriter, r *http.Request, v visit, name string, main any, err error) error {
	if err == nil {
		p.write(w, http.StatusOK, name, p.view(r, v, main, nil))
	}
	return err
}

func (p pages) write(w http.ResponseWriter, status int, name string, v view) {
	var body bytes.Buffer
	if err := p.templates().ExecuteTemplate(&body, name, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // fails only if the client has left
}

// Query is the page's own query, for a form that acts on the terms shown.
func (v view) Query() template.URL { return template.URL(v.Form.Encode()) }
