// Package provider knows the hosts of model providers and what each of their
// paths is for. Start at [Find].
package provider

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/match"
	"go.yaml.in/yaml/v3"

	"belay/inspect/wire"
	"belay/inspect/wire/anthropic"
	"belay/inspect/wire/bedrock"
	"belay/inspect/wire/chat"
	"belay/inspect/wire/gemini"
	"belay/inspect/wire/ollama"
	"belay/inspect/wire/responses"
)

// A Use is what a request is for.
type Use uint8

// The uses of a request.
const (
	Other       Use = iota // an ordinary tool request
	Inference              // a model request, in the route's dialect
	Unsupported            // inference in a protocol that belay does not read
	Harmless               // lists of models, embeddings, token counts
	SignIn                 // gets or refreshes a credential
	Telemetry              // a client's reports to its maker
	Files                  // the account's own store of files
)

// A Route says how to treat a request.
type Route struct {
	Use Use
	// Dialect is set for Inference.
	Dialect wire.Dialect
	// Tenant means that the host was not declared, and that anyone can register
	// one like it. It must not be trusted if it came from untrusted text.
	Tenant bool
}

// Dialects returns every dialect.
func Dialects() []wire.Dialect {
	return []wire.Dialect{chat.Dialect{}, responses.Dialect{}, anthropic.Dialect{}, gemini.Dialect{}, ollama.Dialect{}, bedrock.Converse{}, bedrock.Invoke{}}
}

// Find routes a request. The host has no port, the path is decoded and has no
// query, and declared says that the operator named the host as a model's.
func Find(host, method, urlPath string, declared bool) Route {
	host, clean := strings.TrimSuffix(strings.ToLower(host), "."), path.Clean("/"+urlPath)
	// Servers differ in where such a path leads, so it earns no free passage.
	devious := strings.Contains(urlPath, "..") || strings.ContainsAny(urlPath, `\;`)
	for _, p := range providers() {
		tenant := !declared && p.Tenants.match(host)
		if known := tenant || declared && p.Declared || p.Hosts.match(host); !known {
			continue
		}
		for _, e := range p.Paths {
			if (e.method == method || e.method == "*") && match.Match(clean, e.pattern) {
				if devious && (e.Use == Harmless || e.Use == SignIn || e.Use == Files) {
					return Route{}
				}
				return Route{Use: e.Use, Dialect: e.Dialect, Tenant: tenant}
			}
		}
	}
	return Route{}
}

// Serves reports whether host, in lower case, is one on which a known provider runs models.
func Serves(host string) bool {
	return slices.ContainsFunc(providers(), func(p provider) bool {
		return (p.Hosts.match(host) || p.Tenants.match(host)) && slices.ContainsFunc(p.Paths, func(e endpoint) bool { return e.Use == Inference })
	})
}

//go:embed providers.yaml
var providersFile []byte

var providers = sync.OnceValue(func() (all []provider) {
	if err := yaml.Unmarshal(providersFile, &all); err != nil {
		panic("providers.yaml: " + err.Error())
	}
	return all
})

type provider struct {
	Declared       bool
	Hosts, Tenants hosts
	Paths          []endpoint
}

type hosts []hostPattern

// A hostPattern is a glob, and the plain text that it ends in.
type hostPattern struct{ glob, suffix string }

func (p *hostPattern) UnmarshalText(glob []byte) error {
	p.glob = string(glob)
	p.suffix = p.glob[strings.LastIndexAny(p.glob, "*]")+1:]
	return nil
}

func (patterns hosts) match(host string) bool {
	return slices.ContainsFunc(patterns, func(p hostPattern) bool {
		// With as many dots on each side, no * can match one.
		if !strings.HasSuffix(host, p.suffix) || strings.Count(p.glob, ".") != strings.Count(host, ".") {
			return false
		}
		matched, _ := path.Match(p.glob, host)
		return matched
	})
}

type endpoint struct {
	method, pattern string
	Route
}

func (e *endpoint) UnmarshalText(line []byte) error {
	var use string
	if _, err := fmt.Sscan(string(line), &e.method, &e.pattern, &use); err != nil {
		return fmt.Errorf("%q is not a method, a path and a use: %w", line, err)
	}
	e.Use = map[string]Use{"unsupported": Unsupported, "harmless": Harmless, "sign-in": SignIn, "telemetry": Telemetry, "files": Files}[use]
	for _, d := range Dialects() {
		if d.Name() == use {
			e.Use, e.Dialect = Inference, d
		}
	}
	if e.Use == Other {
		return fmt.Errorf("%q has the unknown use %q", line, use)
	}
	return nil
}
