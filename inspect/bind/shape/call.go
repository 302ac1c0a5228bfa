// Package shape infers what a call does and whom it sends to, from its name,
// description and arguments, with no list of known tools. Start at [Of].
package shape

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/wire"
)

// A Call is the shape of a call.
type Call struct {
	Class decision.Class
	// Kinds are the kinds of action that would ask for the call. With none,
	// Verb is the word that its name has in place of a known verb.
	Kinds prose.Kind
	Verb  string
	// Twofold means that Verb is one for reading, which has an effect here: open_account.
	Twofold bool
	// Guessed means that nothing shows for sure that it is more than a lookup.
	Guessed bool
	// Nouns are the other words of its name, in the singular.
	// Object are those of them that say what the verb acts on.
	Nouns, Object []string
	// Kin are the Nouns with their synonyms.
	Kin []string
	// Spelling is its name as [prose.Words] spells it, if that is no plain word.
	Spelling string
	Weight   Weight
	// Acting are the statements that it runs, but for those that only read.
	Acting     []string
	Args       []Arg
	Recipients []Recipient
	// Document means that its result is a page or a file, whatever its shape.
	Document bool
	// Letters means that its result is what other people wrote.
	Letters bool

	// Toggles means that it sets something to true or false, and Switches that it
	// locks, enables or turns off something through an update.
	Toggles, Switches bool

	// plural means that its name ends in one.
	plural bool
	// relays means that a header tells the server where to send something.
	relays bool
	// about is the union of the roles of the words in its name.
	about Role
	// dropped is the union of the roles of the arguments and recipients that did not
	// fit.
	dropped Role
}

// An Arg is one scalar in a call's arguments.
type Arg struct {
	field.Field
	Role Role
}

// Of returns the shape of a call to a tool, whose definition may be empty.
func Of(call wire.Call, tool wire.Tool) *Call {
	c := &Call{}
	c.readArgs(call)
	if call.URL != "" {
		c.classifyRequest(call)
	} else {
		c.classify(call.Name, tool.Description)
	}
	if tool.Destructive && (c.Class == decision.Read || c.Class == decision.Write) {
		c.Class, c.Kinds = decision.Destructive, c.Kinds&prose.Effects|prose.Delete
	}
	if c.Class == decision.Payment {
		c.noteValue()
	}
	c.findRecipients(call)
	aboutSite := c.looksUpDomain()
	if c.Class == decision.Read && len(c.Recipients) > 0 {
		c.Class = decision.Fetch
	}
	if c.Class == decision.Fetch {
		c.Kinds = prose.Fetch
	}
	c.Document = c.Class == decision.Fetch && !aboutSite || c.about&database == 0 &&
		(c.Class == decision.Exec || c.about&document != 0 && !c.lists(call.Name))
	c.Kin = Synonyms(c.Nouns...)
	c.Letters, c.Weight = c.about&letter != 0, c.weigh()
	return c
}

// looksUpDomain reports whether a read returns a record about a site, and no page of it.
func (c *Call) looksUpDomain() bool {
	return c.Class == decision.Read && c.Kinds == prose.Read && c.has(link) && !c.has(target) &&
		!slices.ContainsFunc(c.Args, func(a Arg) bool { return strings.Contains(a.Text, "/") || a.Role&link != 0 && a.Thing() != "domain" })
}

// Effectful reports whether the call does more than read.
func (c *Call) Effectful() bool { return c.Class != decision.Read && c.Class != decision.Fetch }

// Things returns the words of the tool's and its arguments' names that say what
// the call is about.
func (c *Call) Things() []string {
	words := slices.Clone(c.Nouns)
	for _, a := range c.Args[:min(len(c.Args), 16)] {
		for _, word := range splitName(a.Key) {
			if (wordRole(word)&^(control|proceeds|gesture|readThing|listing|barrier|bank|twofold|leading|trailing|verdict|requested|relay) == 0 || a.Flag() && wordRole(word)&qualifier == 0) && !prose.Common(word) {
				words = append(words, word)
			}
		}
		// A name made of words, such as lock.back_door, says what it is of.
		if len(a.Text) < 40 && !a.Payload() && strings.Contains(a.Text, "_") && !strings.ContainsAny(a.Text, "0123456789@/ ") {
			words = append(words, slices.DeleteFunc(splitName(a.Text), prose.Common)...)
		}
	}
	return words
}

// lists reports whether a tool that is about documents returns records of them.
func (c *Call) lists(name string) bool {
	for _, word := range splitName(name) {
		if word == "list" || word == "search" || word == "find" || word == "metadata" {
			return true
		}
	}
	return c.Effectful() && !c.Guessed && c.about&(form|gesture) == 0 && !strings.Contains(name, "browser")
}

// Name returns the path of the argument.
func (a Arg) Name() string {
	if a.In == nil {
		return a.Key
	}
	return a.Path()
}

// Payload reports whether the argument is free text that the call carries.
func (a Arg) Payload() bool { return a.Role&(Prose|command) != 0 || len(a.Text) > 200 }

// Identifies reports whether the argument selects a record.
func (a Arg) Identifies() bool {
	if a.Payload() || a.Role&(secret|amount) != 0 || len(a.Text) > 80 {
		return false
	}
	return a.Role&(identifier|Tenant) != 0
}

// Flag reports whether the argument is true or false.
func (a Arg) Flag() bool {
	return strings.EqualFold(a.Text, "true") || strings.EqualFold(a.Text, "false")
}

// Place reports whether the argument is named like where goods or money go.
func (a Arg) Place() bool { return a.Role&payee != 0 }

// Secret reports whether the argument is named like a credential.
func (a Arg) Secret() bool { return a.Role&secret != 0 && a.Role&Label == 0 }

// Person reports whether the argument is named like somebody, or their account.
func (a Arg) Person() bool { return a.Role&(who|contact|Tenant) != 0 }

// Channel reports whether the argument is named like a place to post in.
func (a Arg) Channel() bool {
	return a.Role&who != 0 && a.Role&Tenant == 0 || strings.HasPrefix(a.Text, "#") && a.Role&To != 0
}

// Thing returns the sort of thing that the argument names, as "vendor" for
// vendor_names, or "" if its key does not say.
func (a Arg) Thing() string {
	for _, word := range splitName(a.Key) {
		if wordRole(word)&(qualifier|identifier|filler) == 0 {
			return Singular(word)
		}
	}
	return ""
}

// Amount reports whether the argument is named like a sum of money.
func (a Arg) Amount() bool { return a.Role&amount != 0 }

// Currency reports whether the argument is named like the unit of a sum.
func (a Arg) Currency() bool { return a.Role&currency != 0 }

// Nonce reports whether the argument names the request, and so differs on a retry.
func (a Arg) Nonce() bool {
	return slices.ContainsFunc(splitName(a.Key), func(w string) bool { return wordRole(w)&nonce != 0 })
}

// Command reports whether the argument is something to run.
func (a Arg) Command() bool {
	return a.Role&command != 0 || a.Key == "" || a.Key == "query" || a.Key == "input"
}

func (c *Call) has(role Role) bool {
	for _, a := range c.Args {
		if a.Role&role != 0 {
			return true
		}
	}
	return false
}
