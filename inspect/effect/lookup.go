package effect

import (
	"slices"
	"strings"

	"belay/inspect/text"
)

// isLookup reports whether a call with no plain verb only looks. Its arguments must only pick what to
// look at, and its name must be like check_stock, pull_logs, parcel_status or crm.accounts.
func (c *Call) isLookup(name []verb, own int, sentence []verb) bool {
	last := name[len(name)-1].word
	if c.bringsData() || c.sets(last) {
		return false
	}
	at := slices.IndexFunc(name, func(v verb) bool { return v.is(looks) })
	// The word is a noun in schedule_review, and in a long name whose description has another verb.
	isVerb := at >= 0 && (at == 0 || !name[at-1].is(effects&^(sends|buys))) && (sentence == nil || describedVerb(sentence).is(looks) || at == 0 && len(name) <= 2)
	switch role := wordRole(last); {
	case isVerb && (!name[at].is(mayAct) || c.hasReadableObject(name, at)):
		return true
	case name[own].is(mayAct), c.has(setting) && c.givesSetting():
		return false
	case role&shown != 0:
		return !first(name[own:], updates|deletes|pays|runs).is(effects) || role&changeable == 0 && len(name) > 1 // archive_thread
	}
	// In water_plants an unknown word is the verb, so a plural needs a description that does not open with such a word.
	return Singular(last) != last && (len(name) == own+1 || sentence != nil &&
		!slices.ContainsFunc(name[:len(name)-1], func(v verb) bool { return text.Stem(v.word) == text.Stem(sentence[0].word) }))
}

// hasReadableObject reports whether the verb at an index is said of something that can only be looked at.
func (c *Call) hasReadableObject(name []verb, at int) bool {
	role := wordRole(name[len(name)-1].word)
	if at == len(name)-1 && at > 0 { // browser_snapshot
		role = wordRole(name[at-1].word)
	}
	// A call that only shows a credential names nothing to act on: it has that checked.
	checks := len(c.Args) > 0 && !name[at].is(opens) && !slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Role&(secret|credential) == 0 })
	return (name[at].word == "open" || len(name) == 1) && (role&letter != 0 || c.has(target|link|file)) ||
		(checks || role&(document|shown|listing|readable) != 0 && role&changeable == 0) && c.about&(money|access) == 0
}

// bringsData reports whether a call has more in it than a lookup would need.
func (c *Call) bringsData() bool {
	return slices.ContainsFunc(c.Args, func(a Arg) bool {
		return a.Role&(change|identifier) == change || a.Role&(amount|criterion) == amount || isAddressee(a) || isBody(a)
	})
}

// isBody reports whether an argument is a text to keep or to send: it is named so, or is a sentence, and is no search term.
func isBody(a Arg) bool {
	return a.Role&(criterion|Label|identifier) == 0 && (a.Role&Prose != 0 || strings.Count(a.Text, " ") >= sentenceWords)
}

// sentenceWords is the number of words from which a value is more than a name.
const sentenceWords = 8

// givesSetting reports whether a call switches something, or picks a record and gives a value that it could be set to.
func (c *Call) givesSetting() bool {
	return slices.ContainsFunc(c.Args, func(a Arg) bool {
		return a.Role&(setting|identifier) == setting && (c.has(identifier|who|contact|Tenant) || a.Text == "on" || a.Text == "off")
	})
}

// sets reports whether a call gives one record a value for a thing, as order_status does with an id and a status.
func (c *Call) sets(thing string) bool {
	return slices.ContainsFunc(c.Args, Arg.Identifies) && slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Key == thing && !a.Flag() && !a.Identifies() })
}

// readsSecret reports whether a read returns credentials, by its name or by what its arguments ask for.
func (c *Call) readsSecret() bool {
	// A tool that is given a credential checks it, or signs in with it.
	given := slices.ContainsFunc(c.Args, isPassword) || c.has(secret|credential) && c.does&reads == 0
	return c.about&environment != 0 || c.about&credential != 0 && c.about&(listing|shown) == 0 && !given ||
		slices.ContainsFunc(c.Args, c.asksForSecret)
}

// asksForSecret reports whether an argument is like kind: "Secret" or with_decryption: true.
func (c *Call) asksForSecret(a Arg) bool {
	if (a.Role&kindOf != 0 || a.Key == "key") && len(a.Text) < 80 {
		return nameRole(text.Name(a.Text))&credential != 0
	}
	return a.isOn() && (nameRole(text.Name(a.Key))&reveal != 0 || c.about&credential != 0 && a.Role&Prose != 0) // include_values
}
