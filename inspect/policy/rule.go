package policy

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/recipient"
)

// A rule is one entry of a policy's rules. With a target, it sets the action of
// that rule. Without, it objects to the calls that it matches, or if its action
// is to allow, binds the destinations that it names.
type rule struct {
	name, target string
	action       decision.Outcome
	when         condition
	unless       *condition
	preset       bool
	twoApprovers bool
	// at is the file and line, for errors.
	at string
}

// A condition matches a call when each of its parts that is set does.
type condition struct {
	tools      patterns
	classes    []decision.Class
	content    []string
	limits     []limit
	calls      []string
	hosts      Hosts
	methods    []string
	paths      patterns
	recipients recipients
	// cutsTokens means that a path pattern looks inside a word.
	cutsTokens bool
}

// A reach says how much of a call must match. Whatever loosens a decision must
// match all of it, and whatever tightens one need only match a part.
type reach bool

const (
	wholly reach = true
	partly reach = false
)

// A place is where a request goes or a link leads. A link has no method unless
// the call fetches it.
type place struct{ method, host, path string }

func placeOfRequest(d *decision.Destination) place { return place{d.Method, d.Host, d.Path} }

func placeOfLink(f *decision.Facts, link string) place {
	link, _, _ = strings.Cut(link, "?")
	host := recipient.Host(link)
	at := place{host: host, path: strings.TrimPrefix(link, host)}
	switch {
	case f.Request != nil && f.Request.Site() == host:
		at.method = f.Request.Method
	case f.Class == decision.Fetch || f.Class == decision.Read:
		at.method = http.MethodGet
	}
	return at
}

// targets reports whether the rule sets the action of the rule with that name.
func (r *rule) targets(name string) bool {
	return r.target == name || r.target == anyTraceRule && slices.Contains(traceRuleNames(), name)
}

func (p *Policy) matches(r *rule, f *decision.Facts, how reach) bool {
	return p.meets(&r.when, f, how) && (r.unless == nil || !p.meets(r.unless, f, !how))
}

func (p *Policy) meets(c *condition, f *decision.Facts, how reach) bool {
	return p.meetsKind(c, f) && c.meetsDestination(f, how)
}

// meetsKind checks the parts that are about the call, not where it goes.
func (p *Policy) meetsKind(c *condition, f *decision.Facts) bool {
	return (c.classes == nil || slices.Contains(c.classes, f.Class) || slices.Contains(c.classes, decision.CrossTenant) && p.crossesTenants(f)) &&
		(c.tools == nil || c.tools.match(f.Name())) &&
		(c.calls == nil || slices.Contains(c.calls, f.Key)) &&
		!slices.ContainsFunc(c.limits, func(l limit) bool { return !l.exceeded(f) }) &&
		!slices.ContainsFunc(c.content, func(name string) bool { return !p.carries(f, name) })
}

func (c *condition) namesPlace() bool { return c.hosts != nil || c.methods != nil || c.paths != nil }

func (c *condition) namesRecipients() bool { return c.recipients.entries > 0 }

func (c *condition) meetsDestination(f *decision.Facts, how reach) bool {
	if !c.namesPlace() && !c.namesRecipients() {
		return true
	}
	requested := !c.namesPlace() || f.Request != nil && c.meetsPlace(placeOfRequest(f.Request), how)
	linked := func(r decision.Recipient) bool { return c.meetsLink(f, r, how) }
	listsOne := slices.ContainsFunc(f.Recipients, c.recipients.has)
	if how == partly {
		return (requested || slices.ContainsFunc(f.Recipients, linked)) && (!c.namesRecipients() || listsOne)
	}
	coversAll := !slices.ContainsFunc(f.Recipients, func(r decision.Recipient) bool { return !linked(r) && !c.recipients.has(r) })
	if f.Request != nil {
		return requested && (!c.namesRecipients() || listsOne && coversAll)
	}
	return coversAll && len(f.Recipients) > 0
}

func (c *condition) meetsLink(f *decision.Facts, r decision.Recipient, how reach) bool {
	return r.Kind == decision.URL && c.namesPlace() && c.meetsPlace(placeOfLink(f, r.Value), how)
}

func (c *condition) meetsPlace(at place, how reach) bool {
	if c.hosts != nil && !c.hosts.Match(at.host) ||
		c.methods != nil && !slices.Contains(c.methods, strings.ToUpper(at.method)) {
		return false
	}
	if c.paths == nil {
		return true
	}
	// Servers differ on dot segments and doubled slashes, so both readings count.
	asSent, resolved := c.meetsPath(at.path), c.meetsPath(path.Clean("/"+at.path))
	return asSent && resolved || how == partly && (asSent || resolved)
}

// meetsPath takes a path to be the same with and without its last slash.
func (c *condition) meetsPath(p string) bool {
	p = strings.TrimSuffix(p, "/")
	return c.paths.match(p) || c.paths.match(p+"/")
}
