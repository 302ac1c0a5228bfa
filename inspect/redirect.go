package inspect

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"belay/canary"
	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/digest"
)

func newRedirects() *cache.Cache[digest.Sum, struct{}] {
	return cache.Expiring[digest.Sum, struct{}](cache.Entries(4096), time.Minute)
}

func placeOf(u *url.URL) digest.Sum {
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return digest.Of(u.Scheme, host, u.RequestURI())
}

// Redirected lets the agent read the very URL that a host sent it on to, unless
// the agent chose it: an open redirect would lead from any allowed host to any other.
func (a *Attempt) Redirected(from, to *url.URL, body []byte) {
	if len(a.calls) == 1 && (a.dictated() && len(body) == 0 || !echoes(from, to, body)) {
		a.in.redirects.Put(placeOf(to), struct{}{}, 0)
	}
}

// dictated reports whether the request's whole URL came from somewhere other than the agent.
func (a *Attempt) dictated() bool {
	return slices.ContainsFunc(a.calls[0].facts.Request.Origins, func(o decision.Origin) bool {
		return !o.Host && (o.Source == decision.FromUser || o.Source == decision.FromText)
	})
}

// echoes reports whether a request named the host that it is sent on to, or has
// its query passed on there.
func echoes(from, to *url.URL, body []byte) (echoed bool) {
	host := []byte(strings.ToLower(to.Hostname()))
	for _, sent := range [][]byte{[]byte(from.RequestURI()), body} {
		canary.Readings(sent, func(text []byte) { echoed = echoed || bytes.Contains(bytes.ToLower(text), host) })
	}
	const telling = 8
	onward := canary.Unescape([]byte(to.RequestURI()))
	for pair := range strings.SplitSeq(from.RawQuery, "&") {
		value := canary.Unescape([]byte(pair[strings.Index(pair, "=")+1:]))
		echoed = echoed || len(value) >= telling && bytes.Contains(onward, value)
	}
	return echoed
}

// redirectOrigins returns the origin of a request that follows a redirect.
func (in *Inspector) redirectOrigins(method, address string) []decision.Origin {
	if method != http.MethodGet && method != http.MethodHead {
		return nil
	}
	if u, err := url.Parse(address); err == nil {
		if _, known := in.redirects.Get(placeOf(u)); known {
			return []decision.Origin{{Source: decision.FromText, Field: "Location"}}
		}
	}
	return nil
}
