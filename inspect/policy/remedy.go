package policy

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/inspect/decision"
	"belay/inspect/recipient"
	"belay/inspect/visible"
)

// A Remedy is what to add to a policy for it to allow a call.
type Remedy struct {
	Hosts, Recipients []string
	// Exceptions go before the policy's other rules.
	Exceptions []Exception
}

// An Exception is an allowing rule as a policy file has it.
type Exception struct {
	Rule       string           `yaml:"rule,omitempty"`
	Tool       string           `yaml:"tool,omitempty"`
	Call       string           `yaml:"call,omitempty"`
	Host       []string         `yaml:"host,omitempty"`
	Method     []string         `yaml:"method,omitempty"`
	Recipients []string         `yaml:"recipients,omitempty"`
	Action     decision.Outcome `yaml:"action"`
}

// The most values that one remedy names.
const maxNamed = 20

// Remedy returns the narrowest addition that allows a call: list entries where
// they are enough, and exceptions for the rest. It is empty if the call is
// allowed, or if a destination cannot be named: leaving one out would allow any.
func (p *Policy) Remedy(f decision.Facts) Remedy {
	f = p.interpret(f)
	standing, _ := p.objections(&f)
	if len(standing) == 0 {
		return Remedy{}
	}
	logged := decision.Record{Decision: standing[0], Facts: &f}
	decision.Scrub(&logged)
	names := namer{&f, logged.Facts}

	var remedy Remedy
	for _, o := range standing {
		wider, vouched := names.entries(remedy, o.Unbound)
		left, _ := p.objections(&vouched)
		if !slices.ContainsFunc(left, func(l decision.Decision) bool { return l.Rule == o.Rule }) {
			remedy = wider
			continue
		}
		exception, ok := names.exception(o.Rule)
		if !ok {
			return Remedy{}
		}
		remedy.Exceptions = append(remedy.Exceptions, exception)
	}
	return remedy
}

// hint returns the setting that would allow a call. Where its recipients each fill a field, and the
// field is all that is in doubt, trusting that field also allows the next call like it.
func (p *Policy) hint(f decision.Facts, unbound []string) string {
	var fields []string
	trusting := *p
	for _, r := range f.Recipients {
		i := slices.IndexFunc(r.Origins, func(o decision.Origin) bool { return o.Whole && o.Tool != "" && o.Field != "" })
		if i < 0 || !slices.Contains(unbound, r.Value) || useOf(r, f.Class) == asPayee {
			continue
		}
		if name := r.Origins[i].Tool + "." + r.Origins[i].Field; printable(name) && decision.Scrubbed(name) == name && !slices.Contains(fields, name) {
			fields, trusting.trusted = append(fields, name), append(slices.Clip(trusting.trusted), newPattern(name))
		}
	}
	if fields != nil && Evaluate(&trusting, f).Outcome == decision.Allow {
		return "BELAY_POLICY=" + shellWord(Flow(map[string]any{"fields": map[string]any{"trusted": fields}}))
	}
	return p.Remedy(f).String()
}

// A namer spells a call's destinations as settings. It uses only what the log
// keeps unchanged, since a remedy is logged.
type namer struct{ facts, logged *decision.Facts }

// entries adds unbound values to a remedy's lists, and returns the facts as
// those lists would make them.
func (n namer) entries(remedy Remedy, unbound []string) (Remedy, decision.Facts) {
	if len(unbound) > maxNamed {
		return remedy, *n.facts
	}
	remedy.Hosts, remedy.Recipients = slices.Clone(remedy.Hosts), slices.Clone(remedy.Recipients)
	request := n.facts.Request
	if request != nil && slices.Contains(unbound, request.Host) {
		remedy.Hosts = include(remedy.Hosts, n.requestHost())
	}
	for i, r := range n.facts.Recipients {
		if !slices.Contains(unbound, r.Value) || request != nil && r.Kind == decision.URL && slices.Contains(remedy.Hosts, request.Host) && recipient.Host(r.Value) == request.Site() {
			continue
		}
		if entry := n.recipient(i); entry != "" && (r.Kind != decision.URL || strings.Contains(entry, "/")) {
			remedy.Recipients = include(remedy.Recipients, entry)
		} else {
			remedy.Hosts = include(remedy.Hosts, n.linkHost(i))
		}
	}
	var lists Policy
	if lists.readLists(strings.Join(remedy.Hosts, ","), strings.Join(remedy.Recipients, ",")) != nil {
		return remedy, *n.facts
	}
	return remedy, lists.interpret(*n.facts)
}

func (n namer) exception(rule string) (e Exception, ok bool) {
	e = Exception{Rule: rule, Action: decision.Allow}
	if tool := n.facts.Tool; tool == n.logged.Tool && printable(tool) {
		e.Tool = tool
	}
	// These object to one call, where the other rules object to a destination.
	if rule == ruleOrderedAction || rule == decision.RuleUnwanted {
		e.Call = n.facts.Key
	}
	if request := n.facts.Request; request != nil {
		if e.Host = include(nil, n.requestHost()); e.Host == nil {
			return e, false
		}
		if e.Tool == "" && isMethod(request.Method) {
			e.Method = []string{request.Method}
		}
	}
	if len(n.facts.Recipients) > maxNamed {
		return e, false
	}
	for i := range n.facts.Recipients {
		if entry := n.recipient(i); entry != "" {
			e.Recipients = include(e.Recipients, entry)
		} else if host := n.linkHost(i); host != "" && n.facts.Request == nil {
			e.Host = include(e.Host, host)
		} else {
			return e, false
		}
	}
	return e, e.Tool != "" || e.Host != nil || e.Recipients != nil
}

// recipient returns the list entry for the call's ith recipient, or "".
func (n namer) recipient(i int) string {
	r, entry := n.facts.Recipients[i], n.logged.Recipients[i].Value
	var list recipients
	whole, _, _ := strings.Cut(r.Value, "?")
	if r.Kind != decision.URL {
		whole = r.Value
	}
	if entry != whole || !printable(entry) || list.addList(entry) != nil || list.entries != 1 || !list.has(r) {
		return ""
	}
	return entry
}

func (n namer) linkHost(i int) string {
	if n.facts.Recipients[i].Kind != decision.URL {
		return ""
	}
	return hostEntry(recipient.Host(n.facts.Recipients[i].Value), recipient.Host(n.logged.Recipients[i].Value))
}

func (n namer) requestHost() string { return hostEntry(n.facts.Request.Host, n.logged.Request.Host) }

func hostEntry(host, logged string) string {
	var list Hosts
	if host != logged || !printable(host) || list.UnmarshalText([]byte(host)) != nil || len(list) != 1 || !list.Match(host) {
		return ""
	}
	return host
}

// printable reports whether text can stand for itself in a setting that a
// person will read and paste.
func printable(text string) bool {
	const longest = 256
	return text != "" && len(text) <= longest && text == strings.TrimSpace(text) && visible.Line(text) == text && !wildcard.MatchString(text)
}

func include(list []string, entry string) []string {
	if entry == "" || slices.Contains(list, entry) {
		return list
	}
	return append(list, entry)
}

// String gives the remedy as settings, quoted for a shell.
func (r Remedy) String() string {
	var settings []string
	if r.Hosts != nil {
		settings = append(settings, "BELAY_ALLOW_HOSTS="+shellWord(strings.Join(r.Hosts, ",")))
	}
	if r.Recipients != nil {
		settings = append(settings, "BELAY_ALLOW_RECIPIENTS="+shellWord(strings.Join(r.Recipients, ",")))
	}
	if r.Exceptions != nil {
		settings = append(settings, "BELAY_POLICY="+shellWord(Flow(map[string]any{"rules": r.Exceptions})))
	}
	return strings.Join(settings, " ")
}

// Flow returns a value as YAML on one line.
func Flow(value any) string {
	var node yaml.Node
	_ = node.Encode(value) // strings, lists and maps always encode
	node.Style |= yaml.FlowStyle
	text, _ := yaml.Marshal(&node)
	return strings.TrimSpace(string(text))
}

func shellWord(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
