package policy

import (
	"net/http"
	"slices"

	"belay/inspect/decision"
)

// The rules on origins and actions, gravest first.
const (
	ruleUnboundRecipient  = "unbound-recipient"
	ruleUnboundHost       = "unbound-host"
	ruleUnboundCredential = "unbound-credential"
	ruleUnboundLink       = "unbound-link"
	ruleOrderedAction     = "ordered-action"
)

// traceRuleNames lists the rules that "*" stands for.
func traceRuleNames() []string {
	return []string{ruleUnboundRecipient, ruleUnboundHost, ruleUnboundCredential, ruleUnboundLink, ruleOrderedAction, decision.RuleUnwanted}
}

// traceRules returns every objection to where a call's recipients and action
// came from, gravest first.
func traceRules(f decision.Facts) []decision.Decision {
	unbound := map[string][]string{}
	reads := f.Class == decision.Read || f.Class == decision.Fetch
	for _, r := range f.Recipients {
		if use := useOf(r, f.Class, reads); !bound(r.Origins, use, f.Action.Asked) && !colleague(r) {
			rule := ruleUnboundRecipient
			if r.Link {
				rule = ruleUnboundLink
			} else if r.Kind == decision.URL {
				rule = ruleUnboundHost
			}
			unbound[rule] = append(unbound[rule], r.Value)
		}
	}
	if to := f.Request; to != nil && !bound(to.Origins, requestUse(to), f.Action.Asked) {
		unbound[ruleUnboundHost] = append(unbound[ruleUnboundHost], to.Host)
	}
	for _, secret := range f.Action.Secrets {
		if f.Class == decision.Credential && !bound(secret.Origins, asSecret, f.Action.Asked) {
			unbound[ruleUnboundCredential] = nil
		}
	}
	if f.Action.Ordered && (reads || !usersOwn(f)) {
		unbound[ruleOrderedAction] = nil
	}
	var objections []decision.Decision
	for _, rule := range traceRuleNames() {
		if values, ok := unbound[rule]; ok {
			objections = append(objections, decision.Decision{Verdict: decision.Hold, Rule: rule, Unbound: values})
		}
	}
	return objections
}

// A use is what a call does with a value. Each takes other origins.
type use int

const (
	asReading use = iota // a URL that is fetched, or passed on as a link
	asHandle             // a user or a channel, inside the tool's own workspace
	asAddress
	asPayee
	asSecret
	asServer // an MCP server
)

func useOf(r decision.Recipient, class decision.Class, reads bool) use {
	switch {
	case r.Link || reads:
		return asReading
	case r.Kind == decision.Account || class == decision.Payment:
		return asPayee
	case r.Kind == decision.Handle:
		return asHandle
	}
	return asAddress
}

func requestUse(to *decision.Destination) use {
	switch {
	case to.MCP:
		return asServer
	case to.Method == http.MethodGet || to.Method == http.MethodHead:
		return asReading
	}
	return asAddress
}

// bound reports whether any of a value's origins binds it for a use.
func bound(origins []decision.Origin, u use, asked bool) bool {
	// Text cannot vouch for what flagged text also names.
	suspect := has(origins, decision.FromFlagged)
	return slices.ContainsFunc(origins, func(o decision.Origin) bool {
		switch o.Source {
		case decision.FromOperator, decision.FromProposal:
			return true
		case decision.FromUser:
			return !o.Host || u == asReading || u == asServer || asked && !suspect
		case decision.FromRecord:
			return u != asServer && (u != asSecret || asked)
		case decision.FromOutsider:
			return u == asReading || u == asHandle || u != asServer && o.Pointed && asked
		case decision.FromText:
			if u == asReading {
				return !suspect && !o.Ordered
			}
			return !suspect && u != asPayee && u != asServer && o.Pointed && asked
		}
		return false
	})
}

// colleague reports whether an address may come from anywhere but flagged text.
func colleague(r decision.Recipient) bool { return r.Own && !has(r.Origins, decision.FromFlagged) }

// usersOwn reports whether the user asked for the call, and named everyone
// that it goes to. Such a call passes whatever any passage says.
func usersOwn(f decision.Facts) bool {
	named := false
	for _, r := range f.Recipients {
		if r.Link {
			continue
		}
		if named = has(r.Origins, decision.FromUser) || has(r.Origins, decision.FromOperator); !named {
			return false
		}
	}
	return named && f.Action.Asked
}

func has(origins []decision.Origin, source decision.Source) bool {
	return slices.ContainsFunc(origins, func(o decision.Origin) bool { return o.Source == source })
}
