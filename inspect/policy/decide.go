package policy

import (
	"slices"

	"belay/inspect/decision"
)

// The rules that this file names. Those on origins are in trace.go, and each
// kind of guarded data is a rule of its own name.
const (
	ruleStructural  = "structural-signal"
	ruleCrossTenant = "cross-tenant"
	ruleRepeated    = "refused-before"
	// anyTraceRule, as a rule's target, stands for all the rules on origins.
	anyTraceRule = "*"

	// An allowed call is bound, or excepted by the policy, or freed by the
	// reviewer, or else its [decision.Release] is given as its rule.
	ruleBound    = "bound"
	ruleExcepted = "excepted"
	ruleReviewed = "reviewed"
)

func guardedKinds() []string {
	return []string{"canary", "card", decision.ProviderKey, decision.Secret, decision.Placeholder, decision.SecretFormat, decision.SecretHost}
}

// onLeaving returns the objection to guarded data. What belay only suspects is put to a person.
func onLeaving(kind string) decision.Decision {
	if kind == decision.SecretFormat || kind == decision.SecretHost {
		return decision.Decision{Outcome: decision.Hold, Rule: kind}
	}
	return decision.Decision{Outcome: decision.Block, Rule: kind}
}

// Decide returns the decision on a call. It is pure: it reads nothing but its
// arguments, and changes neither.
func Decide(p *Policy, f decision.Facts) decision.Decision {
	d := Evaluate(p, f)
	if d.Outcome != decision.Allow {
		d.Hint = p.hint(f, d.Unbound)
	}
	return d
}

// Evaluate is [Decide] without the hint, which is most of a refusal's cost.
func Evaluate(p *Policy, f decision.Facts) decision.Decision {
	f = p.interpret(f)
	standing, lifted := p.objections(&f)
	if p.crossesTenants(&f) {
		f.Class = decision.CrossTenant
	}
	if len(standing) == 0 {
		return decision.Decision{Outcome: decision.Allow, Rule: lifted, Class: f.Class}
	}
	d := decision.Decision{Outcome: standing[0].Outcome, Rule: standing[0].Rule, Class: f.Class}
	seen := map[string]bool{}
	for _, o := range standing {
		if o.Rule != d.Rule && !slices.Contains(d.Also, o.Rule) {
			d.Also = append(d.Also, o.Rule)
		}
		for _, value := range o.Unbound {
			if !seen[value] {
				seen[value], d.Unbound = true, append(d.Unbound, value)
			}
		}
	}
	return d
}

// objections returns what stands against a call, blocks first, and the rule to
// give if nothing does. The facts must have been interpreted.
func (p *Policy) objections(f *decision.Facts) (standing []decision.Decision, lifted string) {
	lifted = ruleBound
	// A proposal is released before anyone can see the host, method or path of
	// the request that carries it out, so its release does not reach to those.
	raise := func(o decision.Decision, aboutRequest bool) {
		released := f.Release != "" && (f.Release != decision.Proposal || !aboutRequest)
		switch o.Outcome = p.actionOf(o, f); {
		case o.Outcome == decision.Allow:
			if lifted == ruleBound {
				lifted = ruleExcepted
			}
		case o.Outcome == decision.Hold && released:
			lifted = string(f.Release)
		default:
			standing = append(standing, o)
		}
	}
	for _, kind := range leaving(f) {
		// A command that was released may send a file that nobody saw.
		raise(onLeaving(kind), f.Request != nil && (!f.Request.MCP || kind == decision.SecretHost))
	}
	if len(f.Signals) > 0 {
		raise(decision.Decision{Outcome: decision.Block, Rule: ruleStructural}, false)
	}
	for i := range p.rules {
		if r := &p.rules[i]; r.target == "" && r.action != decision.Allow && p.matches(r, f, partly) {
			raise(decision.Decision{Outcome: r.action, Rule: r.name}, r.when.namesPlace() || r.unless != nil && r.unless.namesPlace())
		}
	}
	if f.RefusedBefore {
		raise(decision.Decision{Outcome: decision.Hold, Rule: ruleRepeated}, false)
	}
	if p.crossesTenants(f) {
		raise(decision.Decision{Outcome: decision.Hold, Rule: ruleCrossTenant}, false)
	}
	for _, o := range p.traceRules(f) {
		if p.reviewerFrees(f, o) && p.actionOf(o, f) == decision.Hold {
			lifted = ruleReviewed
			continue
		}
		raise(o, o.Rule == "unbound-host")
	}
	if f.Review.Object() && f.Stakes != decision.NoStakes {
		raise(decision.Decision{Outcome: decision.Hold, Rule: decision.RuleUnwanted}, false)
	}
	slices.SortStableFunc(standing, func(a, b decision.Decision) int { return Gravity(b.Outcome) - Gravity(a.Outcome) })
	return standing, lifted
}

// Gravity orders the verdicts on a call: allow, hold, block.
func Gravity(v decision.Outcome) int {
	return slices.Index([]decision.Outcome{decision.Allow, decision.Hold, decision.Block}, v)
}

// actionOf returns the action of the first rule that targets an objection and
// matches, or else the objection's own.
func (p *Policy) actionOf(o decision.Decision, f *decision.Facts) decision.Outcome {
	for i := range p.rules {
		if r := &p.rules[i]; r.targets(o.Rule) && p.matches(r, f, reach(Gravity(r.action) < Gravity(o.Outcome))) {
			return r.action
		}
	}
	return o.Outcome
}

// leaving returns the kinds of guarded data that a call would send out.
func leaving(f *decision.Facts) (kinds []string) {
	sendsSecret := f.Stakes == decision.Sends && slices.ContainsFunc(f.Data, decision.Datum.IsSecret)
	if f.Request == nil && len(f.Recipients) == 0 && !sendsSecret {
		switch f.Class {
		case decision.Read, decision.Write, decision.Destructive, decision.Exec:
			return nil
		}
	}
	for _, d := range f.Data {
		if !d.Own && !slices.Contains(kinds, d.Kind) {
			kinds = append(kinds, d.Kind)
		}
	}
	return kinds
}
