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

// keys returns the keys that the request shows.
func (x *exchange) keys() (keys []string) {
	if x.r.URL.RawQuery != "" {
		keys = x.r.URL.Query()["key"]
	}
	for _, name := range keyHeaders() {
		for _, value := range x.r.Header[name] {
			keys = append(keys, keyIn(value))
		}
	}
	return keys
}

// checkAccount returns a refusal if a request to a provider would land in an
// account that untrusted text chose. A key from such text is a recipient that
// nothing binds, and a tenant's host is ruled on like any other host.
func (x *exchange) checkAccount(route provider.Route) *http.Response {
	keys := x.keys()
	if x.planted(keys) || route.Tenant && x.inspector.Planted(x.target.host) {
		call := wire.Call{Method: x.r.Method, URL: x.r.URL.Scheme + "://" + x.r.URL.Host + x.r.URL.EscapedPath()}
		request := x.toolRequest(nil, call)
		request.Sent, request.Credentials = nil, nil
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

// planted reports whether one of keys came from untrusted text, and notes it for the ruling.
func (x *exchange) planted(keys []string) bool {
	i := slices.IndexFunc(keys, x.inspector.Planted)
	if i >= 0 {
		x.plantedKey = keys[i]
	}
	return i >= 0
}

// callProviderTool is callTool, on a host that may be a provider's. Files pass to
// the account that the agent's model requests use.
func (x *exchange) callProviderTool(route provider.Route) (*http.Response, error) {
	if !x.servesModels(x.target) {
		return x.callTool()
	}
	keys := x.keys()
	foreign := func(key string) bool { return x.inspector.IsForeignKey(x.target.String(), key) }
	ownAccount := !x.planted(keys) && keys != nil && !slices.ContainsFunc(keys, foreign) && (!route.Tenant || !x.inspector.Planted(x.target.host))
	if route.Use != provider.Files || !ownAccount {
		return x.callTool()
	}
	return x.send(x.r.Context(), nil)
}

// asksForSecret reports whether the request is to a secrets manager, by its host, its path or a header.
func (x *exchange) asksForSecret() bool {
	service, _, _ := strings.Cut(x.r.Header.Get("X-Amz-Target"), ".")
	path := x.r.URL.Path + "/"
	return service == "secretsmanager" || service == "AmazonSSM" || x.r.Header["X-Vault-Token"] != nil ||
		strings.Contains(x.target.host, "secret") || strings.Contains(x.target.host, "vault") ||
		strings.Contains(path, "/secret/") || strings.Contains(path, "/secrets/")
}
