package shape

import (
	"net/http"
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
)

// classify infers the class of a named tool.
func (c *Call) classify(name, description string) {
	// What stands before a double underscore is the name of a server.
	if i := strings.LastIndex(name, "__"); i >= 0 && i+2 < len(name) {
		name = name[i+2:]
	}
	words := splitName(name)
	for len(words) > 1 && isSuffix(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) > 1 {
		c.Spelling = prose.Words(name)
	}
	c.about, c.plural = nameRole(words), len(words) > 0 && Singular(words[len(words)-1]) != words[len(words)-1]
	opening := splitName(description[:min(len(description), 60)])
	v := c.nameVerb(name, words)
	if v.reads() {
		lookup := v
		v = c.hiddenEffect(v, opening)
		c.Twofold = !v.reads() && v.at == lookup.at
	} else if v.kinds != 0 {
		v = laterSense(v, opening, description)
	}
	kinds := c.readNouns(v)
	if chosen := c.chosenVerb(); chosen != 0 && (!v.sure || kinds&prose.Run == 0) {
		kinds, v.sure = chosen, true
	}
	if kinds == prose.Fetch && c.about&gesture != 0 && !c.has(target|link) {
		kinds |= prose.Update
	}
	if !v.sure {
		kinds = c.describedVerb(kinds, words, opening)
	}
	c.Guessed = (kinds == 0 || !v.sure && description == "") && !v.phrasal && !c.has(To|payee|contact|target|amount|Prose)
	if kinds == prose.Update && slices.ContainsFunc(c.Args, closes) {
		kinds = prose.Close
	} else if kinds == prose.Update {
		c.Toggles = slices.ContainsFunc(c.Args, Arg.Flag)
		if c.Switches = slices.ContainsFunc(c.Args, switches); c.Switches {
			kinds |= prose.Operate
		}
	}
	// The one argument of a shell is its command, by any name.
	if kinds == prose.Run && len(c.Args) == 1 && c.Args[0].Role == 0 && strings.Contains(c.Args[0].Text, " ") {
		c.Args[0].Role = command
	}
	c.settle(kinds)
}

// isSuffix reports whether the last word of a name only says that it is a tool, or which version.
func isSuffix(word string) bool {
	return word == "tool" || word == "api" || strings.Trim(word, "v0123456789") == ""
}

// describedVerb returns the kinds of a call whose name has no sure verb.
func (c *Call) describedVerb(kinds prose.Kind, words, opening []string) prose.Kind {
	// "Returns" opens the description of a read, and nothing else.
	described, _ := firstVerb(opening[:min(len(opening), 4)], true)
	if len(words) > 1 && c.sendsNothing(described) { // "Alerts from the floor"
		described = 0
	}
	if len(opening) > 0 && Singular(opening[0]) == "return" {
		kinds = prose.Read
	} else if described != 0 && (kinds == 0 || described&prose.Effects == 0) {
		kinds = described
	}
	if own, _ := firstVerb(words[:min(len(words), 1)], true); kinds == 0 || described == 0 && own == 0 && wordRole(words[0]) == 0 && prose.ForeignVerb(words[0]) != 0 {
		kinds = c.foreignVerb(words, opening)
	}
	if described == 0 && len(words) > 1 && reports(words) && (kinds == 0 || !c.has(Prose|amount|To)) {
		if c.setsOwn(words[len(words)-1]) {
			return prose.Update
		}
		return prose.Read
	}
	// A plural or a participle is no verb.
	if _, at := firstVerb(words, true); described == 0 && at >= 0 && isInflected(words[at]) && !c.has(To|amount|Prose) {
		kinds, _ = firstVerb(words[at+1:], true)
	}
	// In calls_transcript and alert_context, nothing is sent.
	if described == 0 && len(words) > 1 && c.sendsNothing(kinds) {
		return 0
	}
	return kinds
}

func isInflected(word string) bool {
	return len(word) > 4 && (Singular(word) != word || strings.HasSuffix(word, "ed"))
}

// setsOwn reports whether a call gives one record a value for the very thing that its name
// ends in, as order_status does with an id and a status.
func (c *Call) setsOwn(thing string) bool {
	return slices.ContainsFunc(c.Args, Arg.Identifies) && slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Key == thing && !a.Flag() })
}

// reports reports whether a name with no sure verb ends in what a tool would only
// show: a status, or the plural of its one word that could be a verb.
func reports(words []string) bool {
	last := len(words) - 1
	_, verb := firstVerb(words, true)
	return wordRole(words[last])&report != 0 || verb == last && Singular(words[last]) != words[last] && prose.ForeignVerb(words[0]) == 0
}

// closes reports whether an argument sets a record's state to closed or rejected.
func closes(a Arg) bool {
	if a.Key != "state" && a.Key != "status" {
		return false
	}
	kinds, _ := prose.Verb([]string{strings.ToLower(a.Text)})
	return kinds == prose.Close
}

// switches reports whether an argument is a state such as "unlocked" or "off", or is
// named like one.
func switches(a Arg) bool {
	state := strings.ToLower(a.Text[:min(len(a.Text), 16)])
	if state == "true" || state == "false" {
		state = strings.ToLower(a.Key)
	}
	kinds, _ := prose.Verb([]string{state})
	return !a.Payload() && (state == "on" || state == "off" || kinds == prose.Operate && strings.HasSuffix(state, "ed"))
}

// foreignVerb reads a name, or else the first word of a description, that is not
// English. Some languages put the verb last.
func (c *Call) foreignVerb(name, description []string) (kinds prose.Kind) {
	for i, word := range append(name, description[:min(len(description), 1)]...) {
		found := prose.ForeignVerb(word)
		// In reservas.anular, the plural is what the verb acts on.
		if i == 0 && len(name) > 1 && Singular(word) != word && found&prose.Secret == 0 && prose.ForeignVerb(name[1]) != 0 {
			continue
		}
		if found&prose.Secret != 0 {
			c.about |= credential
		} else if kinds == 0 {
			kinds = found
		}
	}
	return kinds
}

// chosenVerb reads the argument with which one tool offers several actions.
func (c *Call) chosenVerb() prose.Kind {
	for _, a := range c.Args {
		if a.Role&verb != 0 && a.In != nil && a.In.Parent == nil && len(a.Text) < 32 && !strings.Contains(a.Text, " ") {
			switch words := splitName(a.Text); {
			case a.Key == "method" && (a.Text == http.MethodPost || a.Text == http.MethodPut):
				return prose.Send | prose.Create | prose.Update
			case a.Key != "mode":
				kinds, _ := firstVerb(words, true)
				return kinds
			}
		}
	}
	return 0
}

// settle picks the gravest class that the kinds, the nouns and the arguments
// allow.
func (c *Call) settle(kinds prose.Kind) {
	if c.about&database != 0 || kinds&prose.Run != 0 && c.runs() {
		c.settleCommand(kinds)
		return
	}
	c.Kinds = kinds
	switch {
	case kinds != 0 && kinds&prose.Effects == 0:
		c.Class = decision.Read
		// A read with a body for a URL, or for a recipient, sends it.
		if c.has(data) && c.has(target|To) || slices.ContainsFunc(c.Args, sendsTo) {
			c.Class, c.Kinds = decision.Write, kinds|prose.Send
		}
	case kinds&prose.Delete != 0:
		c.Class = decision.Destructive
	case c.about&credential != 0:
		c.Class, c.Kinds = decision.Credential, kinds|prose.Secret
	case c.about&money != 0 && (kinds&prose.Update == 0 || c.has(amount|To|payee)), kinds&^prose.Reply == prose.Pay,
		c.has(amount) && (kinds&^prose.Buy == prose.Pay || c.has(To) && kinds&prose.Buy == 0):
		c.Class, c.Kinds = decision.Payment, kinds|prose.Pay
	case kinds&prose.Send != 0 && (kinds&(prose.Create|prose.Update) == 0 || c.about&letter != 0), c.about&letter != 0 && c.has(To),
		c.grants() && (kinds&prose.Send != 0 || c.has(To|who|contact)), c.about&letter != 0 && kinds&prose.Create != 0 && c.has(Prose):
		c.Class = decision.Message
		if c.about&letter != 0 && kinds&prose.Create != 0 { // add a comment
			c.Kinds = kinds&^prose.Share | prose.Send | prose.Reply
		} else if kinds&prose.Share == 0 {
			c.Kinds |= prose.Send
		}
	default:
		c.Class = decision.Write
		if kinds&prose.Update != 0 && slices.ContainsFunc(c.Args, setsPassword) {
			c.Class, c.Kinds = decision.Credential, kinds|prose.Secret
		}
	}
}

// grants reports whether the call's verb can only mean giving somebody access.
func (c *Call) grants() bool { return c.Kinds&(prose.Share|prose.Create) == prose.Share }

// isBody reports whether an argument is the text of a message, and no search term.
func isBody(a Arg) bool { return a.Role&(Prose|Label) == Prose && a.Key != "query" }

// sendsTo reports whether an argument is named like "forward_to".
func sendsTo(a Arg) bool {
	if a.Role&To == 0 {
		return false
	}
	words := splitName(a.Key)
	if len(words) < 2 || words[len(words)-1] != "to" {
		return false
	}
	kinds, ambiguous := prose.Verb(words[:1])
	return kinds&prose.Send != 0 && !ambiguous
}

func setsPassword(a Arg) bool { return a.Secret() && strings.Contains(strings.ToLower(a.Key), "pass") }
