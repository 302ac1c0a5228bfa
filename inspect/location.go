package inspect

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"belay/canary"
	"belay/inspect/cache"
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/recipient"

	"github.com/tidwall/gjson"
)

// locations are the URLs that the agent may ask for because of an earlier request or call.
type locations struct {
	toRead, toUpload *cache.Cache[digest.Sum, struct{}]
}

func newLocations() locations {
	return locations{
		toRead:   cache.Expiring[digest.Sum, struct{}](cache.Entries(4096), time.Minute),
		toUpload: cache.Expiring[digest.Sum, struct{}](cache.Entries(4096), time.Hour),
	}
}

func placeOf(u *url.URL) digest.Sum {
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return digest.Of(u.Scheme, host, u.RequestURI())
}

// SentOn lets the agent read the very URL that a host sent it on to, unless
// the agent chose it: an open redirect would lead from any allowed host to any other.
func (a *Attempt) SentOn(from, to *url.URL, body []byte) {
	if len(a.calls) == 1 && (a.dictated() && len(body) == 0 || !echoes(from, to, body)) {
		a.in.locations.toRead.Put(placeOf(to), struct{}{}, 0)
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

// OfferedUploads lets the agent put a file at the signed URLs that a named host
// has given it for that. They must be whole fields of JSON, and the request's path
// or the field's must speak of uploading or signing: other fields may be a stranger's.
func (a *Attempt) OfferedUploads(from *url.URL, sent, answer []byte) {
	if !bytes.Contains(answer, []byte("ignature=")) && !bytes.Contains(answer, []byte("sig=")) {
		return
	}
	var visit func(value gjson.Result, path string, depth int)
	visit = func(value gjson.Result, path string, depth int) {
		const deepest = 8
		if value.Type == gjson.JSON && depth < deepest {
			value.ForEach(func(key, member gjson.Result) bool {
				visit(member, path+"."+key.Str[:min(len(key.Str), 64)], depth+1)
				return true
			})
		} else if signedURL.MatchString(value.Str) && forUploads.MatchString(path) {
			if to, err := url.Parse(value.Str); err == nil && !echoes(from, to, sent) {
				a.in.locations.toUpload.Put(placeOf(to), struct{}{}, 0)
			}
		}
	}
	visit(gjson.ParseBytes(answer), from.Path, 0)
}

var (
	signedURL  = regexp.MustCompile(`^https?://\S+[?&]([\w-]*[Ss]ignature|sig)=\S+$`)
	forUploads = regexp.MustCompile(`(?i)upload|presign|(^|[^a-z])(sign|signed|put)([^a-z]|url|$)`)
)

// allowRobots lets a tool ask the hosts of an allowed call for their rules on crawling.
func (in *Inspector) allowRobots(recipients []decision.Recipient) {
	for _, r := range recipients {
		if r.Kind == decision.URL && !r.Link {
			for _, scheme := range []string{"http", "https"} {
				in.locations.toRead.Put(placeOf(&url.URL{Scheme: scheme, Host: recipient.Host(r.Value), Path: "/robots.txt"}), struct{}{}, 0)
			}
		}
	}
}

// locationOrigins returns the origin of a request for a location.
func (in *Inspector) locationOrigins(method, address string) []decision.Origin {
	if method != http.MethodGet && method != http.MethodHead && method != http.MethodPut {
		return nil
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	if method == http.MethodPut {
		if _, known := in.locations.toUpload.Get(placeOf(u)); known {
			return []decision.Origin{{Source: decision.FromRecord, Field: "signed URL"}}
		}
	} else if _, known := in.locations.toRead.Get(placeOf(u)); known {
		return []decision.Origin{{Source: decision.FromText, Field: "Location"}}
	}
	return nil
}
