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
	if len(p.trusted)+len(p.untrusted) > 0 {
		f = p.retrust(f)
	}
	var allowing []*condition
	for i := range p.rules {
		r := &p.rules[i]
		if r.target == "" && r.action == decision.Allow && p.meetsKind(&r.when, &f) && (r.unless == nil || !p.meets(r.unless, &f, partly)) {
			allowing = append(allowing, &r.when)
		}
	}
	requested := func(c *condition) bool {
		return f.Request != nil && c.namesPlace() && c.meetsPlace(placeOfRequest(f.Request), wholly)
	}
	allowsRequest := f.Request != nil && (p.hosts.Match(f.Request.Host) || p.recipients.hasURL(f.Request) || slices.ContainsFunc(allowing, requested))
	return vouch(f, allowsRequest, func(r decision.Recipient) bool {
		return p.recipients.has(r) || r.Kind == decision.URL && p.hosts.Match(placeOfLink(&f, r.Value).host) ||
			slices.ContainsFunc(allowing, func(c *condition) bool {
				return c.meetsLink(&f, r, wholly) || c.recipients.has(r) && (!c.namesPlace() || requested(c))
			})
	})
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

// vouch returns a copy of the facts in which the operator is an origin of the
// request's destination, if so asked, and of the chosen recipients.
func vouch(f decision.Facts, request bool, chosen func(decision.Recipient) bool) decision.Facts {
	operator := decision.Origin{Source: decision.FromOperator}
	if request {
		destination := *f.Request
		destination.Origins = append(slices.Clip(destination.Origins), operator)
		f.Request = &destination
	}
	f.Recipients = slices.Clone(f.Recipients)
	for i, r := range f.Recipients {
		if chosen(r) {
			f.Recipients[i].Origins = append(slices.Clip(r.Origins), operator)
		}
	}
	return f
}

func (p *Policy) retrust(f decision.Facts) decision.Facts {
	if f.Request != nil {
		destination := *f.Request
		destination.Origins = p.retrusted(destination.Origins)
		f.Request = &destination
	}
	f.Recipients, f.Identifiers = slices.Clone(f.Recipients), slices.Clone(f.Identifiers)
	for i, r := range f.Recipients {
		f.Recipients[i].Origins = p.retrusted(r.Origins)
	}
	for i, id := range f.Identifiers {
		f.Identifiers[i].Origins = p.retrusted(id.Origins)
	}
	return f
}

// retrusted applies field trust. It never lifts what was flagged.
func (p *Policy) retrusted(origins []decision.Origin) []decision.Origin {
	origins = slices.Clone(origins)
	for i, o := range origins {
		switch name := o.Tool + "." + o.Field; {
		case p.untrusted.match(name):
			if o.Source == decision.FromRecord {
				origins[i].Source = decision.FromOutsider
			}
		case p.trusted.match(name):
			if o.Source == decision.FromOutsider || o.Source == decision.FromText {
				origins[i].Source = decision.FromRecord
			}
		}
	}
	return origins
}

// crossesTenants reports whether a call selects a record outside its task: one
// that its token leaves out, or by a scoped argument whose value nothing binds.
func (p *Policy) crossesTenants(f *decision.Facts) bool {
	return slices.ContainsFunc(f.Identifiers, func(id decision.Identifier) bool {
		return id.Outside || p.isScoped(id.Path) && !slices.ContainsFunc(id.Origins, func(o decision.Origin) bool {
			return o.Source == decision.FromOperator || o.Source == decision.FromUser || o.Source == decision.FromRecord
		})
	})
}

// isScoped matches an argument by its whole path or by any key on it.
func (p *Policy) isScoped(path string) bool {
	return len(p.scopes) > 0 && (p.scopes.match(path) || slices.ContainsFunc(strings.Split(path, "."), p.scopes.match))
}
