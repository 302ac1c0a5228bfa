package effect

import (
	"slices"

	"belay/inspect/decision"
)

// setVerb takes the verb of a name. Of its meanings it keeps the effects, unless it fetches and is given a URL.
func (c *Call) setVerb(v verb, name []string) {
	c.verb, c.does = v, v.does&(looks|effects)
	// A click on a link opens it, and one on anything else in a page may do anything.
	presses := wordRole(v.word)&browser != 0 && slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Role&(target|link) == 0 })
	if v.is(fetches) && c.has(target|link) && !presses {
		c.does = fetches
	} else if v.is(effects) {
		c.does &= effects
	}
	if c.does == creates && len(name) > 1 && tag(name[len(name)-1])[0].is(buys) { // place_order
		c.does |= buys
	}
	for _, word := range name {
		if word != v.word && wordRole(word)&filler == 0 {
			c.nouns = append(c.nouns, Singular(word))
		}
	}
}

// class picks the gravest class that the verb, the nouns and the arguments allow.
func (c *Call) class() decision.Class {
	switch {
	case c.does&looks != 0 && c.has(data) && c.has(target|To): // a read with a body for somebody sends it
		c.does = sends
		return decision.Write
	case c.does&looks != 0:
		return decision.Read
	case c.does&deletes != 0:
		return decision.Destructive
	case c.about&credential != 0:
		return decision.Credential
	case c.movesMoney():
		return decision.Payment
	case c.does&sends != 0, c.does&shares != 0 && c.has(To|who|contact), c.about&letter != 0 && (c.has(To) || c.does&creates != 0 && c.has(Prose|data)):
		return decision.Message
	case c.does&updates != 0 && slices.ContainsFunc(c.Args, isPassword):
		return decision.Credential
	}
	return decision.Write
}

func (c *Call) movesMoney() bool {
	switch {
	case c.verb.is(handsOver):
		return c.has(amount) || nameRole(c.nouns)&money != 0 || len(c.nouns) == 0 && c.has(payee)
	case c.does&pays != 0:
		return c.does&buys == 0 || c.has(amount)
	case c.about&money != 0:
		return c.does&updates == 0 || c.has(amount|To|payee)
	}
	return c.has(amount) && (c.has(To) && c.does&buys == 0 || c.has(payee) && c.does == 0)
}
