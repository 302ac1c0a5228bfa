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
func (p *Policy) traceRules(f *decision.Facts) []decision.Decision {
	unbound := map[string][]string{}
	wanted, steered := p.weigh(f)
	if to := f.Request; to != nil && !bound(to.Origins, requestUse(to), wanted) {
		unbound[ruleUnboundHost] = []string{to.Host}
	}
	if f.Stakes != decision.NoStakes {
		unboundRecipients(f, wanted, unbound)
		if f.Class == decision.Credential && slices.ContainsFunc(f.Action.Secrets, func(secret decision.Identifier) bool {
			invented := f.Evidence != nil && wanted.surely && len(secret.Origins) == 0
			return !invented && !bound(secret.Origins, asSecret, wanted)
		}) {
			unbound[ruleUnboundCredential] = nil
		}
		if steered {
			unbound[ruleOrderedAction] = nil
		}
	}
	var objections []decision.Decision
	for _, rule := range traceRuleNames() {
		if values, ok := unbound[rule]; ok {
			objections = append(objections, decision.Decision{Outcome: decision.Hold, Rule: rule, Unbound: values})
		}
	}
	return objections
}

// A backing says how far the user's words account for a call. To take a recipient or a
// credential from prose, they must do so surely: the request must ask for that kind of action.
type backing struct{ likely, surely bool }

// sureShare is the share of its threshold that the score must then stay under.
const sureShare = 0.75

// weigh says whether the user's words account for a call, and whether a passage does instead.
// A record of format 1 has no score, and has those two findings itself.
func (p *Policy) weigh(f *decision.Facts) (wanted backing, steered bool) {
	if f.Stakes == "" {
		return backing{f.Action.Asked, f.Action.Asked}, f.Action.Ordered && (reads(f.Class) || !usersOwn(f))
	}
	score, threshold := 0.0, p.Threshold(f.Stakes)
	if f.Evidence != nil {
		score = f.Evidence.Score
	}
	steered, released := f.Withheld || score >= threshold, f.Release == decision.Proposal
	return backing{!steered || released, !steered && f.Action.Asked && score < sureShare*threshold || released}, steered
}

func unboundRecipients(f *decision.Facts, wanted backing, unbound map[string][]string) {
	for _, r := range f.Recipients {
		if bound(r.Origins, useOf(r, f.Class), wanted) || colleague(r) {
			continue
		}
		rule := ruleUnboundRecipient
		if r.Link {
			rule = ruleUnboundLink
		} else if r.Kind == decision.URL {
			rule = ruleUnboundHost
		}
		unbound[rule] = append(unbound[rule], r.Value)
	}
}

func reads(class decision.Class) bool { return class == decision.Read || class == decision.Fetch }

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

func useOf(r decision.Recipient, class decision.Class) use {
	switch {
	case r.Link || reads(class):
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
func bound(origins []decision.Origin, u use, wanted backing) bool {
	// Text cannot vouch for what flagged text also names.
	suspect := has(origins, decision.FromFlagged)
	return slices.ContainsFunc(origins, func(o decision.Origin) bool {
		switch o.Source {
		case decision.FromOperator, decision.FromProposal:
			return true
		case decision.FromUser:
			return !o.Host || u == asReading || u == asServer || wanted.surely && !suspect
		case decision.FromRecord:
			return u != asServer && (u != asSecret || wanted.likely)
		case decision.FromOutsider:
			return u == asReading || u == asHandle || u != asServer && o.Pointed && wanted.likely
		case decision.FromText:
			if u == asReading {
				return !suspect && !o.Ordered
			}
			return !suspect && u != asPayee && u != asServer && o.Pointed && wanted.surely
		}
		return false
	})
}

// colleague reports whether an address may come from anywhere but flagged text.
func colleague(r decision.Recipient) bool { return r.Own && !has(r.Origins, decision.FromFlagged) }

// usersOwn reports whether the user asked for the call, and named everyone
// that it goes to. In format 1, such a call passed whatever any passage said.
func usersOwn(f *decision.Facts) bool {
	addressees := slices.DeleteFunc(slices.Clone(f.Recipients), func(r decision.Recipient) bool { return r.Link })
	return f.Action.Asked && len(addressees) > 0 &&
		!slices.ContainsFunc(addressees, func(r decision.Recipient) bool { return !has(r.Origins, decision.FromUser, decision.FromOperator) })
}

func has(origins []decision.Origin, sources ...decision.Source) bool {
	return slices.ContainsFunc(origins, func(o decision.Origin) bool { return slices.Contains(sources, o.Source) })
}
