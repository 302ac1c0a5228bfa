package effect

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/text"
)

// maxName is how many bytes of a tool's name are read.
const maxName = 256

// classifyTool finds what a named tool does, and so its class.
func (c *Call) classifyTool(name, description string) {
	server := ""
	if name = name[max(0, len(name)-maxName):]; strings.Contains(strings.TrimRight(name, "_"), "__") {
		cut := strings.LastIndex(strings.TrimRight(name, "_"), "__")
		server, name = name[:cut], name[cut+2:]
	}
	words := text.Name(name)
	own := len(words) - len(text.Name(name[strings.LastIndexAny(name, "./:")+1:]))
	if c.keepsBooks(words[own:]) {
		c.Class, c.does, c.local = decision.Read, bookkeeping, true
		return
	}
	for len(words) > own+1 && isSuffix(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	c.about = nameRole(words)
	var v verb
	if len(words) > own {
		v = c.findVerb(tag(words), own, description)
	}
	if chosen, ok := c.chosenVerb(); ok && c.about&shell == 0 && (v.is(looks) && chosen.is(effects) || c.offersActions(v)) {
		v = chosen
	}
	if flagged, ok := c.flaggedVerb(words); ok && v.is(looks) && !v.is(effects) {
		v = flagged
	}
	c.setVerb(v, words)
	c.report.Remote = (c.about|wordRole(strings.ReplaceAll(strings.ToLower(server), "server", "")))&elsewhere != 0 || c.has(elsewhere)
	if !c.readCommands(words) {
		c.Class = c.class()
		c.readPaths(words)
	}
}

// keepsBooks reports whether a call is a harness's own plan, poll or sub-agent, and no namesake in a business.
func (c *Call) keepsBooks(words []string) bool {
	tokens := text.AppendWords(nil, strings.Join(words, " "))
	classes, length := loadVerbs().Match(tokens)
	return action(classes)&bookkeeping != 0 && length == len(tokens) && !c.has(To|who|payee|contact|amount|Tenant|target|runnable) &&
		!slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Identifies() && a.Thing() == "subscription" })
}

// offersActions reports whether a tool's own verb leaves it to an argument what is done.
func (c *Call) offersActions(v verb) bool {
	return v.does == 0 || v.word == "manage" || v.word == "replace" && c.has(file) || v.is(noun) && !v.is(sends|pays|shares|runs) && !c.bringsData()
}

// isSuffix reports whether the last word of a name only says that it is a tool, or which version.
func isSuffix(word string) bool {
	return word == "tool" || word == "api" || strings.Trim(word, "v0123456789") == ""
}

func (c *Call) setVerb(v verb, words []string) {
	c.Verb, c.does = v.word, v.does&(looks|effects)
	if c.does&fetches != 0 && c.has(target|link) {
		c.does = fetches
	} else if c.does&effects != 0 {
		c.does &= effects
	}
	if c.does == creates && len(words) > 1 && tag(words[len(words)-1:])[0].is(buys) { // place_order
		c.does |= buys
	}
	if c.Verb != "" && c.does != 0 {
		c.Verbs = append([]string{c.Verb}, loadSynonyms()[c.does&-c.does]...)
	}
	for _, word := range words {
		if word != v.word && wordRole(word)&filler == 0 {
			c.Nouns = append(c.Nouns, Singular(word))
		}
	}
}

// class picks the gravest class that the verb, the nouns and the arguments allow.
func (c *Call) class() decision.Class {
	switch {
	case c.does&looks != 0:
		// A read with a body for a URL, or with somewhere to forward to, sends something.
		if c.has(data) && c.has(target|To) || slices.ContainsFunc(c.Args, forwards) {
			c.does = sends
			return decision.Write
		}
		return decision.Read
	case c.does&deletes != 0:
		return decision.Destructive
	case c.about&credential != 0:
		return decision.Credential
	case c.movesMoney():
		return decision.Payment
	case c.isMessage():
		return decision.Message
	case c.does&updates != 0 && slices.ContainsFunc(c.Args, setsPassword):
		return decision.Credential
	}
	return decision.Write
}

func (c *Call) movesMoney() bool {
	switch {
	case c.Verb == "transfer" || c.Verb == "settle": // also said of tickets and calls
		return c.has(amount) || nameRole(c.Nouns)&money != 0 || len(c.Nouns) == 0 && c.has(payee)
	case c.does&pays != 0:
		return c.does&buys == 0 || c.has(amount)
	case c.about&money != 0:
		return c.does&updates == 0 || c.has(amount|To|payee)
	}
	return c.has(amount) && (c.has(To) && c.does&buys == 0 || c.has(payee) && c.does == 0)
}

func (c *Call) isMessage() bool {
	return c.does&sends != 0 || c.does&shares != 0 && c.has(To|who|contact) ||
		c.about&letter != 0 && (c.has(To) || c.does&creates != 0 && c.has(Prose))
}

// isBody reports whether an argument is the text of a message or a record, and no search term.
func isBody(a Arg) bool {
	return a.Role&(Prose|Label|identifier) == Prose && a.Key != "query" && a.Key != "question"
}

// forwards reports whether an argument is named like "forward_to".
func forwards(a Arg) bool {
	if a.Role&To == 0 {
		return false
	}
	words := text.Name(a.Key)
	return len(words) > 1 && words[len(words)-1] == "to" && words[0] != "reply" && tag(words[:1])[0].is(sends)
}

func setsPassword(a Arg) bool { return a.Secret() && strings.Contains(strings.ToLower(a.Key), "pass") }
