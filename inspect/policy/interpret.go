package policy

import (
	"slices"
	"strings"

	"belay/inspect/decision"
)

// interpret returns a copy of the facts as the policy sees them: with its class
// for the tool, its trust in each field, and the operator as an origin of
// whatever it allows.
func (p *Policy) interpret(f decision.Facts) decision.Facts {
	if class, stakes := p.ClassOf(f.Name()); class != "" {
		if f.Stakes != "" && (class != decision.Fetch || f.Class != decision.Fetch) {
			f.Stakes = stakes
		}
		f.Class = class
	}
	p.retrust(&f)
	p.vouch(&f)
	return f
}

// vouch makes the operator an origin of each destination that the policy allows. The facts must be a copy.
func (p *Policy) vouch(f *decision.Facts) {
	var allowing []*condition
	for i := range p.rules {
		r := &p.rules[i]
		if r.target == "" && r.action == decision.Allow && p.meetsKind(&r.when, f) && (r.unless == nil || !p.meets(r.unless, f, partly)) {
			allowing = append(allowing, &r.when)
		}
	}
	requested := func(c *condition) bool {
		return f.Request != nil && c.namesPlace() && c.meetsPlace(placeOfRequest(f.Request), wholly)
	}
	operator := decision.Origin{Source: decision.FromOperator}
	if to := f.Request; to != nil && (p.hosts.Match(to.Host) || p.recipients.hasURL(to) || slices.ContainsFunc(allowing, requested)) {
		to.Origins = append(slices.Clip(to.Origins), operator)
	}
	for i, r := range f.Recipients {
		allows := func(c *condition) bool {
			return c.meetsLink(f, r, wholly) || c.recipients.has(r) && (!c.namesPlace() || requested(c))
		}
		if p.recipients.has(r) || r.Kind == decision.URL && p.hosts.Match(placeOfLink(f, r.Value).host) || slices.ContainsFunc(allowing, allows) {
			f.Recipients[i].Origins = append(slices.Clip(r.Origins), operator)
		}
	}
}

// ClassOf returns the class that the policy gives a tool, and the stakes that go with it. Both are empty if it gives none.
func (p *Policy) ClassOf(tool string) (decision.Class, decision.Stakes) {
	i := slices.IndexFunc(p.classes, func(c classOverride) bool { return c.tool.match(tool) })
	if i < 0 {
		return "", ""
	}
	return p.classes[i].class, map[decision.Class]decision.Stakes{
		decision.Read: decision.NoStakes, decision.Fetch: decision.Visits, decision.Write: decision.Persists, decision.Message: decision.Sends,
		decision.Payment: decision.Spends, decision.Destructive: decision.Destroys, decision.Credential: decision.Grants, decision.Exec: decision.Runs,
	}[p.classes[i].class]
}

// retrust gives the facts their own copy of whatever has origins, with the policy's trust in each field.
func (p *Policy) retrust(f *decision.Facts) {
	if f.Request != nil {
		f.Request = new(*f.Request)
		f.Request.Origins = p.retrusted(f.Request.Origins)
	}
	f.Recipients, f.Identifiers = slices.Clone(f.Recipients), slices.Clone(f.Identifiers)
	for i, r := range f.Recipients {
		f.Recipients[i].Origins = p.retrusted(r.Origins)
	}
	for i, id := range f.Identifiers {
		f.Identifiers[i].Origins = p.retrusted(id.Origins)
	}
}

// retrusted applies field trust. It never lifts what was flagged.
func (p *Policy) retrusted(origins []decision.Origin) []decision.Origin {
	if len(p.trusted)+len(p.untrusted) == 0 {
		return origins
	}
	origins = slices.Clone(origins)
	for i, o := range origins {
		name := o.Tool + "." + o.Field
		switch untrusted := p.untrusted.match(name); {
		case untrusted && o.Source == decision.FromRecord:
			origins[i].Source = decision.FromOutsider
		case !untrusted && p.trusted.match(name) && (o.Source == decision.FromOutsider || o.Source == decision.FromText):
			origins[i].Source = decision.FromRecord
		}
	}
	return origins
}

// crossesTenants reports whether a call selects a record outside its task: one
// that its token leaves out, or by a scoped argument whose value nothing binds.
func (p *Policy) crossesTenants(f *decision.Facts) bool {
	return slices.ContainsFunc(f.Identifiers, func(id decision.Identifier) bool {
		return id.Outside || p.isScoped(id.Path) && !has(id.Origins, decision.FromOperator, decision.FromUser, decision.FromRecord)
	})
}

// isScoped matches an argument by its whole path or by any key on it.
func (p *Policy) isScoped(path string) bool {
	return len(p.scopes) > 0 && (p.scopes.match(path) || slices.ContainsFunc(strings.Split(path, "."), p.scopes.match))
}
