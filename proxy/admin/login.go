package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

// A Login is a terminal's sign-in to a console. The console gives its provider's part.
type Login struct {
	Issuer   string   `json:"issuer"`
	ClientID string   `json:"client_id"`
	Scopes   []string `json:"scopes"`

	Format       int    `json:"format,omitempty"`
	URL          string `json:"url,omitempty"`
	IDToken      string `json:"id_token,omitempty"`
	RefreshToken string `json:"refresh_token,omitempty"`
}

// SignIn runs the device flow. Show must tell the person where to go, and which code to expect.
func SignIn(ctx context.Context, consoleURL string, show func(address, code string)) (Login, error) {
	l, err := call[Login](ctx, Client{URL: consoleURL}, http.MethodGet, "login", Terms{})
	if err != nil {
		return l, err
	}
	l.Format, l.URL, l.Scopes, ctx = 1, consoleURL, append(l.Scopes, oidc.ScopeOfflineAccess), withTimeout(ctx)
	flow, err := l.flow(ctx)
	if err != nil {
		return l, err
	}
	device, err := flow.DeviceAuth(ctx)
	if err != nil {
		return l, fmt.Errorf("start the device flow as the client %q: %w", l.ClientID, err)
	}
	show(device.VerificationURI, device.UserCode)
	return l.with(flow.DeviceAccessToken(ctx, device))
}

// Fresh returns the login with an ID token that has not expired.
func (l Login) Fresh(ctx context.Context) (Login, error) {
	var claims jwt.RegisteredClaims
	// The console verifies the token. Here it only says when to ask for another.
	if _, _, err := jwt.NewParser().ParseUnverified(l.IDToken, &claims); err == nil && claims.ExpiresAt != nil && time.Until(claims.ExpiresAt.Time) > clientTimeout {
		return l, nil
	}
	flow, err := l.flow(withTimeout(ctx))
	if err != nil {
		return l, err
	}
	return l.with(flow.TokenSource(withTimeout(ctx), &oauth2.Token{RefreshToken: l.RefreshToken}).Token())
}

func (l Login) flow(ctx context.Context) (*oauth2.Config, error) {
	found, err := oidc.NewProvider(ctx, l.Issuer)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errProvider, err)
	}
	endpoint := found.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInParams // a public client has no secret to put in a header
	return &oauth2.Config{ClientID: l.ClientID, Endpoint: endpoint, Scopes: l.Scopes}, nil
}

func (l Login) with(token *oauth2.Token, err error) (Login, error) {
	if err == nil && idToken(token) == "" {
		err = errors.New("the identity provider gave no ID token")
	}
	if err != nil {
		return l, fmt.Errorf("%w, so run belay login %s: %w", errSignIn, l.URL, err)
	}
	l.IDToken, l.RefreshToken = idToken(token), token.RefreshToken
	return l, nil
}
