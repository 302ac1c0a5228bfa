package proxy

import (
	"net/http"
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/provider"
	"belay/inspect/wire/sigv4"
)

// keyHeaders are where model clients put their key.
func keyHeaders() []string {
	return []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}
}

// keyIn returns the key in the value of one of keyHeaders. A signature holds none.
func keyIn(value string) string {
	scheme, key, found := strings.Cut(value, " ")
	if !found {
		return value
	}
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}

// credentialOf returns all that a model request proves its sender by, and that stays the same on the next.
func credentialOf(r *http.Request) string {
	if signature := sigv4.Of(r); signature != nil {
		return signature.Key
	}
	all := r.URL.Query()["key"]
	for _, name := range keyHeaders() {
		all = append(all, r.Header[name]...)
	}
	return strings.Join(all, "\n")
}

// checkAccount returns a refusal if a request to a provider would land in an
// account that untrusted text chose. Such a request is ruled on like one to
// any other host.
func (x *exchange) checkAccount(route provider.Route) *http.Response {
	var keys []string
	if x.r.URL.RawQuery != "" {
		keys = x.r.URL.Query()["key"]
	}
	for _, name := range keyHeaders() {
		for _, value := range x.r.Header[name] {
			keys = append(keys, keyIn(value))
		}
	}
	if slices.ContainsFunc(keys, x.inspector.Planted) || route.Tenant && x.inspector.Planted(x.target.host) {
		call := wire.Call{Method: x.r.Method, URL: x.r.URL.Scheme + "://" + x.r.URL.Host + x.r.URL.EscapedPath()}
		request := x.toolRequest(nil, call)
		request.Sent = nil
		if ruling, refused := x.inspector.Attempt(x.r.Context(), x.Exchange, request).Refusal(); refused {
			return x.errorResponse(http.StatusForbidden, ruling)
		}
		return nil
	}
	for _, key := range keys {
		x.inspector.UseKey(x.Exchange, x.target.String(), key)
	}
	return nil
}
