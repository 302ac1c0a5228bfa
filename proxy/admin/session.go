package admin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"belay/inspect/store"
)

// sessions maps a digest of a session's secrets to its user, so that any replica can serve it.
func sessions() store.Table {
	return store.Table{Name: "sessions-1", TTL: 12 * time.Hour, Sharing: store.Central}
}

// A visit is a request from someone who is signed in to the page.
//
// With the shared token, a session takes two secrets: a path and a cookie for
// that path. Browsers send a host's cookies to all its ports, so a plain cookie
// would reach any server that the agent starts on loopback. A console has a host
// of its own, so its base is "/" and its links can be passed on.
type visit struct {
	user
	base, key string
}

const (
	sessionCookie = "belay"
	// signInCookie lasts while the browser is at the identity provider.
	signInCookie, signInSeconds = "belay-sign-in", 600
)

// cookie has the __Host- prefix where it can, so that no neighbouring host can plant one.
func (c *Console) cookie(r *http.Request, name, path string) *http.Cookie {
	cookie := &http.Cookie{Name: name, Path: path, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if strings.HasPrefix(c.url, "https:") {
		cookie.Name, cookie.Secure = "__Host-"+name, true
	} else if c.token != nil {
		cookie.SameSite, cookie.Secure = http.SameSiteStrictMode, r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
	}
	return cookie
}

// setCookie makes one that ends with the browser if seconds is zero, and deletes it if negative.
func (c *Console) setCookie(w http.ResponseWriter, r *http.Request, name, path, value string, seconds int) {
	cookie := c.cookie(r, name, path)
	cookie.Value, cookie.MaxAge = value, seconds
	http.SetCookie(w, cookie)
}

func (c *Console) readCookie(r *http.Request, name string) string {
	if cookie, err := r.Cookie(c.cookie(r, name, "").Name); err == nil {
		return cookie.Value
	}
	return ""
}

// sessionKey takes in the token, so that changing it signs everyone out.
func (c *Console) sessionKey(base, secret string) string {
	if c.token != nil {
		secret += fmt.Sprintf(" %x", c.token.digest)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(base+" "+secret)))
}

func (c *Console) visit(r *http.Request) (visit, error) {
	v := visit{base: "/"}
	if c.token != nil {
		v.base = "/s/" + r.PathValue("session") + "/"
	}
	v.key = c.sessionKey(v.base, c.readCookie(r, sessionCookie))
	values, err := c.store.Get(r.Context(), sessions(), v.key)
	if err == nil && json.Unmarshal(values[0], &v.user) != nil {
		err = errSignIn
	}
	return v, err
}

// ownPage matches what may follow the base in a link to one of the pages.
var ownPage = regexp.MustCompile(`^(holds|tasks|grants|overview|\?)[\w/%=&?+.~-]*$`)

func (c *Console) startSession(w http.ResponseWriter, r *http.Request, u user, base, next string) error {
	secret := rand.Text()
	value, _ := json.Marshal(u) // plain data always encodes
	if err := c.store.Put(r.Context(), sessions(), map[string][]byte{c.sessionKey(base, secret): value}); err != nil {
		return err
	}
	c.setCookie(w, r, sessionCookie, base, secret, 0)
	// A redirect's path is cleaned, after which dot segments could lead anywhere on this host.
	if !ownPage.MatchString(next) || strings.Contains(next, "..") {
		next = ""
	}
	http.Redirect(w, r, base+next, http.StatusSeeOther)
	return nil
}

func (c *Console) signInByToken(w http.ResponseWriter, r *http.Request) error {
	name := strings.TrimSpace(r.PostFormValue("name"))
	if !c.token.is(r.Context(), strings.TrimSpace(r.PostFormValue("token"))) {
		return fmt.Errorf("that is not the admin token, so %w", errSignIn)
	}
	if !strings.ContainsFunc(name, isLetterOrDigit) {
		return fmt.Errorf("the log needs your name, so %w", errSignIn)
	}
	return c.startSession(w, r, unproved(name), "/s/"+rand.Text()+"/", r.PostFormValue("next"))
}

func (c *Console) beginSignIn(w http.ResponseWriter, r *http.Request) error {
	secret := oauth2.GenerateVerifier()
	address, err := c.provider.begin(r.Context(), secret)
	if err == nil {
		c.setCookie(w, r, signInCookie, "/", url.Values{"secret": {secret}, "next": {r.FormValue("next")}}.Encode(), signInSeconds)
		http.Redirect(w, r, address, http.StatusSeeOther)
	}
	return err
}

func (c *Console) finishSignIn(w http.ResponseWriter, r *http.Request) error {
	begun, _ := url.ParseQuery(c.readCookie(r, signInCookie)) // without a secret, the sign-in is refused
	c.setCookie(w, r, signInCookie, "/", "", -1)
	u, err := c.provider.finish(r.Context(), begun.Get("secret"), r.URL.Query())
	if err != nil {
		return err
	}
	if _, err := c.teamsOf(u, ""); err != nil {
		return err
	}
	return c.startSession(w, r, u, "/", begun.Get("next"))
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request, v visit) error {
	value, _ := json.Marshal(v.user) // as it was stored
	if _, err := c.store.Swap(r.Context(), sessions(), v.key, value, nil); err != nil {
		return err
	}
	c.setCookie(w, r, sessionCookie, v.base, "", -1)
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}
