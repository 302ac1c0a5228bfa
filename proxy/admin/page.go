package admin

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"belay/inspect/decision"
	"belay/inspect/visible"
	"belay/proxy/hold"
)

//go:embed page.html page.css
var assets embed.FS

// The page runs no script and loads nothing but its style sheet.
const contentPolicy = "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// maxShown keeps the page small however many holds are pending.
const maxShown = 50

type page struct {
	queue    *hold.Queue
	lock     *lock
	sessions sessions
	template func() *template.Template
}

// A view is what the template shows. Without a Base it asks to sign in.
type view struct {
	Base, Name      string
	Notice, Problem string
	Holds           []hold.Hold
	Pending         int
	Grants          []hold.Grant
}

func newPage(queue *hold.Queue, lock *lock) http.Handler {
	p := &page{queue, lock, newSessions(), sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page.html").Funcs(template.FuncMap{
			"line": visible.Line, "marked": marked, "reason": decision.Reason, "join": strings.Join, "since": hold.Since,
		}).ParseFS(assets, "page.html"))
	})}
	mux := http.NewServeMux()
	mux.Handle("GET /page.css", http.FileServerFS(assets))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { p.render(w, http.StatusOK, view{}) })
	mux.HandleFunc("POST /{$}", p.signIn)
	mux.Handle("GET /s/{session}/{$}", p.signedIn(func(w http.ResponseWriter, r *http.Request, s session) {
		p.show(w, r, s, nil)
	}))
	mux.Handle("POST /s/{session}/holds/{id}/{action}", p.signedIn(func(w http.ResponseWriter, r *http.Request, s session) {
		terms := Terms{By: s.name, Scope: hold.Scope(r.PostFormValue("scope")), For: r.PostFormValue("for")}
		_, err := answer(r.Context(), queue, r.PathValue("id"), r.PathValue("action"), terms)
		p.conclude(w, r, s, r.PathValue("action"), err)
	}))
	mux.Handle("POST /s/{session}/grants/{id}/revoke", p.signedIn(func(w http.ResponseWriter, r *http.Request, s session) {
		p.conclude(w, r, s, "revoke", queue.Revoke(r.Context(), r.PathValue("id"), Terms{By: s.name}.person()))
	}))
	mux.Handle("POST /s/{session}/sign-out", p.signedIn(func(w http.ResponseWriter, r *http.Request, s session) {
		p.sessions.end(s)
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}))
	return http.NewCrossOriginProtection().Handler(mux)
}

func (p *page) signIn(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSpace(r.PostFormValue("name"))
	if !p.lock.opens(r.Context(), strings.TrimSpace(r.PostFormValue("token"))) {
		p.render(w, http.StatusUnauthorized, view{Name: name, Problem: "That is not the admin token."})
		return
	}
	http.Redirect(w, r, p.sessions.start(w, r, Terms{By: name}.name()).path, http.StatusSeeOther)
}

func (p *page) signedIn(next func(http.ResponseWriter, *http.Request, session)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s, ok := p.sessions.find(r); ok {
			next(w, r, s)
		} else {
			p.render(w, http.StatusUnauthorized, view{Problem: "Your session has ended. Sign in again."})
		}
	})
}

// conclude follows an action with the list, by a redirect so that a reload does
// not repeat it.
func (p *page) conclude(w http.ResponseWriter, r *http.Request, s session, action string, err error) {
	if err != nil {
		p.show(w, r, s, err)
		return
	}
	http.Redirect(w, r, s.path+"?done="+action, http.StatusSeeOther)
}

func (p *page) show(w http.ResponseWriter, r *http.Request, s session, failed error) {
	found, holdsErr := hold.Find(r.Context(), []*hold.Queue{p.queue}, hold.Query{})
	holds := found.Holds
	grants, grantsErr := p.queue.Grants(r.Context())
	v := view{Base: s.path, Name: s.name, Holds: holds[:min(len(holds), maxShown)], Pending: len(holds), Grants: grants, Notice: map[string]string{
		"approve": "Approved. One call will go through: the one that is waiting, or its retry.",
		"deny":    "Denied.",
		"grant":   "Granted. Calls like it will go through until the grant ends.",
		"revoke":  "The grant is revoked.",
	}[r.FormValue("done")]}
	status := http.StatusOK
	if err := errors.Join(failed, holdsErr, grantsErr); err != nil {
		status, v.Problem = statusOf(err), "Nothing was changed: "+err.Error()+"."
	}
	p.render(w, status, v)
}

func (p *page) render(w http.ResponseWriter, status int, v view) {
	var body bytes.Buffer
	if err := p.template().Execute(&body, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // fails only if the client has left
}
