package secret

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"belay/canary"
	"belay/inspect/digest"

	"golang.org/x/net/publicsuffix"
)

// A Use is what becomes of a credential at a host.
type Use int

// The uses.
const (
	// Searched is a value that is no known secret, or one that no approval can send. The search decides.
	Searched Use = iota
	// Own is a secret at its own service.
	Own
	// Elsewhere is a secret at a host that belay cannot tell is its own.
	Elsewhere
)

// Sort says what it means that a credential goes to a host, which is empty if it is not known.
// Named is whether the operator allows the host by name.
func (k *Keeper) Sort(c Credential, host string, named bool) Use {
	s, known := k.watch.Secret(c.Value)
	format := canary.FormatOf(c.Value)
	switch {
	case !known && format == nil:
		return Searched
	case slices.ContainsFunc(k.entries, func(e *entry) bool { return e.Env == s.Variable }):
		if !c.InBody() && slices.ContainsFunc(k.at(host), func(e *entry) bool { return e.Env == s.Variable }) {
			return Own
		}
		return Searched
	case host != "" && (k.isNoted(c.Value, origin(host)) || format != nil && serves(format, host, named)):
		return Own
	// Anyone can register a service's name under another ending, or rent a host beside one that is in use.
	case named && (k.isNoted(c.Value, site(host)) || format == nil && namedFor(s.Variable, host)):
		return Own
	case s.Kind == canary.KindKey:
		return Searched
	case (c.InHeader() || strongField.MatchString(c.Name)) && k.mayAdopt(c.Value, s, format, host, named):
		return Own
	}
	return Elsewhere
}

// mayAdopt reports whether a host may be taken for a secret's own, with nothing to show that it is.
func (k *Keeper) mayAdopt(value string, s canary.Secret, format *canary.TokenFormat, host string, named bool) bool {
	switch {
	case host == "":
		return format == nil && s.Variable == "" // a session's token, passed to a tool
	case !named:
		return false
	case strings.HasPrefix(value, "eyJ"):
		return true // a JWT is forwarded from service to service, and names its audience itself
	case k.isNoted(value, ""):
		return false
	}
	if format == nil || slices.Contains(format.Domains, "*") {
		return true
	}
	// A server that the operator runs, as in github.corp.example.
	service, _, _ := strings.Cut(format.Name, "-")
	_, public := publicsuffix.PublicSuffix(hostName(host))
	labels := strings.FieldsFunc(hostName(host), func(r rune) bool { return r == '.' || r == '-' })
	return slices.Contains(labels, service) || isInternal(hostName(host), public)
}

func isInternal(name string, public bool) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || address.IsPrivate()
	}
	return !public && slices.Contains([]string{name, "internal", "local", "svc"}, name[strings.LastIndexByte(name, '.')+1:])
}

// Learn notes that a credential has gone to a host, and guards it from then on.
func (k *Keeper) Learn(c Credential, host string) {
	if c.place == asSigner || k.isNoted(c.Value, origin(host)) || c.Name == securityToken {
		return
	}
	if _, known := k.watch.Secret(c.Value); !known {
		if canary.FormatOf(c.Value) == nil && (!c.InHeader() || len(c.Value) < 16 || !looksSecret(c.Value) || k.watch.Find([]byte(c.Value)) != nil) {
			return
		}
		k.watch.Guard(c.Value, canary.KindSecret, "")
	}
	for _, at := range []string{origin(host), site(host), ""} {
		k.noted.Put(digest.Of(c.Value, at), struct{}{}, 0)
	}
}

func (k *Keeper) isNoted(value, site string) bool {
	_, noted := k.noted.Get(digest.Of(value, site))
	return noted
}

func serves(format *canary.TokenFormat, host string, named bool) bool {
	return slices.ContainsFunc(format.Domains, func(domain string) bool {
		domain, rented := strings.CutPrefix(domain, "*.")
		return strings.HasSuffix("."+hostName(host), "."+domain) && (named || !rented)
	})
}

// namedFor reports whether a variable is named for a host, as TAVILY_API_KEY is for api.tavily.com.
func namedFor(variable, host string) bool {
	owner, _, _ := strings.Cut(strings.TrimPrefix(site(host), "//"), ".")
	words := strings.Split(strings.ToLower(variable), "_")
	// The last word only says that it is a secret, and anyone may register key.example.
	service := strings.TrimSuffix(strings.Join(words[:len(words)-1], ""), "api")
	return len(owner) >= 3 && owner != "api" && (owner == service || len(words) > 1 && owner == words[0])
}

// site returns the domain that a host's owner registered, or else the host with its port.
func site(host string) string {
	name := hostName(host)
	if domain, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil && net.ParseIP(name) == nil {
		return domain
	}
	return origin(host)
}

// origin returns a host with its port, unless that is HTTP's own. It never equals a registered domain.
func origin(host string) string {
	return "//" + strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
}

func hostName(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return host
}
