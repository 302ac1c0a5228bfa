package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"belay/inspect/decision"
)

// OIDCConfig names the identity provider.
type OIDCConfig struct {
	Issuer       string   `env:"OIDC_ISSUER" help:"The identity provider at which people sign in to a console."`
	ClientID     string   `env:"OIDC_CLIENT_ID" help:"The console's client there."`
	ClientSecret string   `env:"OIDC_CLIENT_SECRET" secret:"true" help:"That client's secret, if it has one."`
	CLIClientID  string   `env:"OIDC_CLI_CLIENT_ID" help:"A public client with the device flow, for belay login. By default, the console's."`
	Scopes       []string `env:"OIDC_SCOPES" envDefault:"openid,email,groups" help:"The scopes to ask for."`
	NameClaim    string   `env:"OIDC_NAME_CLAIM" envDefault:"email" help:"The ID token's claim that names a person in records."`
	GroupsClaim  string   `env:"OIDC_GROUPS_CLAIM" envDefault:"groups" help:"Its claim, or dotted path, that lists their groups."`
}

// A provider proves who people are. It is first reached when someone signs in,
// so that its outage does not keep a console from starting.
type provider struct {
	OIDCConfig
	redirect   string
	discovered atomic.Pointer[oidc.Provider]
}

func newProvider(cfg OIDCConfig, consoleURL string) (*provider, error) {
	u, err := url.Parse(cfg.Issuer)
	if err != nil || u.Host == "" || cfg.ClientID == "" {
		return nil, errors.New("a console needs BELAY_OIDC_ISSUER, a whole URL, and BELAY_OIDC_CLIENT_ID")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme != "https" && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return nil, fmt.Errorf("BELAY_OIDC_ISSUER is %s; without https, anyone on the way could sign in as anyone", cfg.Issuer)
	}
	cfg.CLIClientID = cmp.Or(cfg.CLIClientID, cfg.ClientID)
	return &provider{OIDCConfig: cfg, redirect: consoleURL + "/callback"}, nil
}

// withTimeout bounds each request to an identity provider.
func withTimeout(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: 10 * time.Second})
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if found := p.discovered.Load(); found != nil {
		return found, nil
	}
	found, err := oidc.NewProvider(withTimeout(ctx), p.Issuer)
	if err != nil {
		return nil, fmt.Errorf("%w: %.300s", errProvider, err.Error())
	}
	p.discovered.Store(found)
	return found, nil
}

// verify returns whom an ID token names, and its nonce.
func (p *provider) verify(ctx context.Context, raw string) (_ user, nonce string, _ error) {
	found, err := p.discover(ctx)
	if err != nil {
		return user{}, "", err
	}
	// There are two clients, so the audience is checked below.
	token, err := found.Verifier(&oidc.Config{SkipClientIDCheck: true}).Verify(ctx, raw)
	var claims json.RawMessage
	if err == nil {
		err = token.Claims(&claims)
	}
	if err != nil {
		return user{}, "", fmt.Errorf("%w: the ID token was refused: %w", errSignIn, err)
	}
	if !slices.Contains(token.Audience, p.ClientID) && !slices.Contains(token.Audience, p.CLIClientID) {
		return user{}, "", fmt.Errorf("%w: the ID token is for the audience %q, not for this console", errSignIn, token.Audience)
	}
	claim := func(name string) gjson.Result {
		if whole := gjson.GetBytes(claims, gjson.Escape(name)); whole.Exists() {
			return whole
		}
		return gjson.GetBytes(claims, name)
	}
	name := strings.TrimSpace(claim(p.NameClaim).String())
	// Whoever can type any address into their profile could be both approvers.
	if verified := claim("email_verified"); name == "" || p.NameClaim == "email" && verified.Exists() && !verified.Bool() {
		name = token.Subject
	}
	if name == "" {
		return user{}, "", fmt.Errorf("%w: the ID token names nobody", errSignIn)
	}
	u := user{Person: decision.Person{Name: name, Identity: decision.ByOIDC}}
	for _, group := range claim(p.GroupsClaim).Array() {
		u.Groups = append(u.Groups, group.String())
	}
	return u, token.Nonce, nil
}

func (p *provider) codeFlow(ctx context.Context) (*oauth2.Config, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: p.redirect, Scopes: p.Scopes}, nil
}

// begin returns where a browser signs in. The secret stays in its cookie, and the
// state, the nonce and the PKCE challenge are all its digest.
func (p *provider) begin(ctx context.Context, secret string) (string, error) {
	flow, err := p.codeFlow(ctx)
	if err != nil {
		return "", err
	}
	digest := oauth2.S256ChallengeFromVerifier(secret)
	return flow.AuthCodeURL(digest, oidc.Nonce(digest), oauth2.S256ChallengeOption(secret)), nil
}

// finish returns who signed in, from what the provider sent their browser back with.
func (p *provider) finish(ctx context.Context, secret string, reply url.Values) (user, error) {
	digest := oauth2.S256ChallengeFromVerifier(secret)
	if secret == "" || reply.Get("state") != digest {
		return user{}, fmt.Errorf("%w: this sign-in was used already, has expired, or began in another browser", errSignIn)
	}
	if reason := reply.Get("error"); reason != "" {
		return user{}, fmt.Errorf("%w: the identity provider answered %.100s", errSignIn, reason)
	}
	flow, err := p.codeFlow(ctx)
	if err != nil {
		return user{}, err
	}
	token, err := flow.Exchange(withTimeout(ctx), reply.Get("code"), oauth2.VerifierOption(secret))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode != "" {
		return user{}, fmt.Errorf("%w: the identity provider refused the code: %s", errSignIn, refusal.ErrorCode)
	} else if err != nil {
		return user{}, fmt.Errorf("%w: %.300s", errProvider, err.Error())
	}
	u, nonce, err := p.verify(ctx, idToken(token))
	if err == nil && nonce != digest {
		return user{}, fmt.Errorf("%w: the ID token belongs to another sign-in", errSignIn)
	}
	return u, err
}

func idToken(t *oauth2.Token) string {
	raw, _ := t.Extra("id_token").(string)
	return raw
}

func (p *provider) forCLI() Login {
	return Login{Issuer: p.Issuer, ClientID: p.CLIClientID, Scopes: p.Scopes}
}
