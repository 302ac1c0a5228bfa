package admin

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"time"

	"belay/inspect/cache"
)

const (
	sessionTTL  = 12 * time.Hour
	maxSessions = 1000
	cookieName  = "belay"
)

// sessions are the people who are signed in to the page.
//
// A session takes two secrets: a path and a cookie for that path. Browsers send
// a host's cookies to all its ports, so a plain cookie would reach any server
// that the agent starts on loopback, and a path alone would stay in the
// browser's history. Another site cannot forge a form without the path.
type sessions struct{ byPath *cache.Cache[string, session] }

type session struct{ name, path, cookie string }

func newSessions() sessions {
	return sessions{cache.Expiring[string, session](cache.Entries(maxSessions), sessionTTL)}
}

func sessionPath(id string) string { return "/s/" + id + "/" }

func (s sessions) start(w http.ResponseWriter, r *http.Request, name string) session {
	started := session{name, sessionPath(rand.Text()), rand.Text()}
	s.byPath.Put(started.path, started, 0)
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: started.cookie, Path: started.path, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
	return started
}

func (s sessions) find(r *http.Request) (session, bool) {
	found, ok := s.byPath.Get(sessionPath(r.PathValue("session")))
	cookie, err := r.Cookie(cookieName)
	return found, ok && err == nil && subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(found.cookie)) == 1
}

func (s sessions) end(ended session) { s.byPath.Delete(ended.path) }
