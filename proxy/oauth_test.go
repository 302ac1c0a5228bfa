package proxy_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"belay/inspect/decision"
	"belay/proxy/proxytest"
)

// The MCP SDK's own client signs in to a stand-in for an authorisation server.
func TestAnMCPClientCompletesOAuth(t *testing.T) {
	const host, callback = "https://api.example", "http://localhost:6274/callback"
	rig, mux, server := proxytest.Start(t, allowAPI), http.NewServeMux(), mcp.NewServer(&mcp.Implementation{Name: "claims"}, nil)
	rig.Host("api.example", mux)
	mux.Handle("/.well-known/oauth-protected-resource/mcp", sayJSON(fmt.Sprintf(`{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, host)))
	mux.Handle("/.well-known/oauth-authorization-server", sayJSON(fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
		"registration_endpoint":"%[1]s/register","response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, host)))
	mux.Handle("/register", sayJSON(`{"client_id":"desk","client_secret":"f1d2d2f924e986ac","redirect_uris":["`+callback+`"]}`))
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=7c4a8d09ca37&state="+r.FormValue("state"), http.StatusFound)
	})
	mux.Handle("/token", sayJSON(`{"access_token":"e5fa44f2b31c1fb5","token_type":"Bearer","expires_in":3600}`))
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{DisableLocalhostProtection: true})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer e5fa44f2b31c1fb5" {
			tools.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+host+`/.well-known/oauth-protected-resource/mcp"`)
		w.WriteHeader(http.StatusUnauthorized)
	})

	signIn := proxytest.Must(auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		Client: rig.Client, RedirectURL: callback,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{callback}}},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			resp := proxytest.Must(rig.Client.Transport.RoundTrip(request(ctx, http.MethodGet, args.URL, "")))(t) //nolint:bodyclose // below
			back := proxytest.Must(resp.Location())(t).Query()
			return &auth.AuthorizationResult{Code: back.Get("code"), State: back.Get("state")}, resp.Body.Close()
		},
	}))(t)
	session := proxytest.Must(mcp.NewClient(&mcp.Implementation{Name: "desk"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: host + "/mcp", HTTPClient: rig.Client, OAuthHandler: signIn}, nil))(t)
	defer session.Close()
	if proxytest.Must(session.ListTools(t.Context(), nil))(t); len(rig.Records(decision.Hold, decision.Block)) > 0 {
		t.Error(rig.Log())
	}
}
