package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/inspect/decision"
)

func (p *Policy) readRule(n node) error {
	r := rule{at: n.at()}
	readers := r.when.readers()
	maps.Copy(readers, map[string]reader{
		"name":      into(&r.name),
		"approvers": one(r.readApprovers),
		"rule":      into(&r.target),
		"action": one(func(text string) (err error) {
			r.action, err = choose("action", text, decision.Allow, decision.Hold, decision.Block)
			return err
		}),
		"unless": func(n node) error {
			if len(n.Content) == 0 {
				return errors.New("unless needs a condition")
			}
			r.unless = &condition{}
			return n.keys(r.unless.readers())
		},
	})
	if err := n.keys(readers); err != nil {
		return err
	}
	if err := cmp.Or(r.check(), r.nameTotals()); err != nil {
		return err
	}
	p.rules = append(p.rules, r)
	return nil
}

func (r *rule) check() error {
	names := r.when.hosts != nil || r.when.namesRecipients()
	switch {
	case r.action == "":
		return errors.New("the rule needs an action: allow, hold or block")
	case r.twoApprovers && r.action != decision.Hold:
		return errors.New("approvers is for a rule whose action is hold")
	case r.target == "" && r.action == decision.Allow && !names:
		return errors.New("say what to allow: give a host, recipients, or the rule to lift (\"*\" for every rule on origins)")
	case r.target == "" && r.action != decision.Allow && r.name == "":
		return fmt.Errorf("a rule that can %s needs a name, which refusals and the log will give", r.action)
	case slices.Contains(builtInRules(), r.name):
		return fmt.Errorf("%q is a built-in rule: to change its action, write \"rule: %[1]s\"", r.name)
	case slices.Contains(guardedKinds(), r.target) && r.action != decision.Block && !names && r.when.tools == nil:
		return fmt.Errorf("%s can only be let out to a destination: give a host, recipients or a tool", r.target)
	}
	return nil
}

func builtInRules() []string {
	return slices.Concat(traceRuleNames(), guardedKinds(), []string{ruleCrossTenant, ruleRepeated, ruleStructural, anyTraceRule})
}

func (c *condition) readers() map[string]reader {
	readers := map[string]reader{
		"tool":       each(c.tools.add),
		"host":       each(c.hosts.add),
		"path":       each(c.addPath),
		"method":     each(c.addMethod),
		"recipients": each(c.recipients.add),
		"over":       c.readLimit(false),
		"total_over": c.readLimit(true),
		"call": each(func(key string) error {
			c.calls = append(c.calls, key)
			return nil
		}),
		"class": each(func(text string) error {
			class, err := parseClass(text, decision.CrossTenant)
			c.classes = append(c.classes, class)
			return err
		}),
		"content": each(func(name string) error {
			c.content = append(c.content, name)
			return nil
		}),
	}
	// A condition that was left empty would match every call.
	for key, read := range readers {
		readers[key] = func(n node) error {
			if n.empty() || n.Value == "" && len(n.Content) == 0 {
				return fmt.Errorf("%s is empty: give a value, or remove the key", key)
			}
			return read(n)
		}
	}
	return readers
}

func (c *condition) addPath(text string) error {
	if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "*") || strings.ContainsAny(text, "?#") {
		return fmt.Errorf("%q is not a path: start with / or *, and leave out any query", text)
	}
	if err := refuseMasked(text); err != nil {
		return err
	}
	// The log masks tokens in paths, and replay must agree with the proxy.
	if logged := decision.Scrubbed(text); logged != text {
		c.paths = append(c.paths, newPattern(logged))
	}
	c.cutsTokens = c.cutsTokens || cutsToken.MatchString(text)
	return c.paths.add(text)
}

func (c *condition) addMethod(text string) error {
	method := strings.ToUpper(text)
	if !isMethod(method) {
		return fmt.Errorf("%q is not an HTTP method: list several as [GET, HEAD]", text)
	}
	c.methods = append(c.methods, method)
	return nil
}

func isMethod(text string) bool {
	return text != "" && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") == ""
}

// checkReferences runs once every document is read, since one may name a rule
// or a kind of content that a later one defines.
func (p *Policy) checkReferences() error {
	rules, kinds := builtInRules(), p.contentNames()
	for _, r := range p.rules {
		if r.target == "" && r.action != decision.Allow {
			rules = append(rules, r.name)
		}
	}
	for _, r := range p.rules {
		if r.target != "" && !slices.Contains(rules, r.target) {
			return fmt.Errorf("%s: %w", r.at, unknown("rule", r.target, rules))
		}
		named := r.when.content
		if r.unless != nil {
			named = slices.Concat(named, r.unless.content)
		}
		for _, name := range named {
			if !slices.Contains(kinds, name) {
				return fmt.Errorf("%s: %w", r.at, unknown("content", name, kinds))
			}
		}
	}
	return nil
}
