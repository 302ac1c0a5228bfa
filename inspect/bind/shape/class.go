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
	start := verbStart(name, words)
	later := laterVerb(words[start:])
	kinds, sure := c.readName(words, start+later)
	if later > 0 {
		c.Object = c.Nouns
	}
	// A description or the name's last word may yet show that it only reads.
	sure = sure && later == 0 && (start > 0 || !strings.Contains(name, ".") || wordRole(words[len(words)-1])&report == 0)
	if len(words) > 1 {
		c.Spelling = prose.Words(name)
	}
	if chosen := c.chosenVerb(); chosen != 0 && (!sure || kinds&prose.Run == 0) {
		kinds, sure = chosen, true
	}
	// In share_live_view, the last word is a thing.
	if first, _ := firstVerb(words[:max(0, len(words)-1)], true); kinds == prose.Read && first&prose.Share != 0 && first&prose.Create == 0 && c.has(contact|To) {
		kinds = first
	}
	if kinds == prose.Fetch && c.about&gesture != 0 && !c.has(target|link) {
		kinds |= prose.Update
	} else if kinds == prose.Fetch && c.about&barrier != 0 && slices.Contains(words, "open") {
		kinds = prose.Operate
	}
	if !sure {
		// "Returns" opens the description of a read, and nothing else.
		opening := splitName(description[:min(len(description), 60)])
		described, _ := firstVerb(opening[:min(len(opening), 4)], true)
		if len(opening) > 0 && Singular(opening[0]) == "return" {
			kinds = prose.Read
		} else if described != 0 && (kinds == 0 || described&prose.Effects == 0) {
			kinds = described
		}
		if kinds == 0 {
			kinds = c.foreignVerb(words, opening)
		}
		if described == 0 && len(words) > 1 && reports(words) && (kinds == 0 || !c.has(Prose|amount|To)) {
			kinds = prose.Read
		}
	}
	if kinds == prose.Update && slices.ContainsFunc(c.Args, closes) {
		kinds = prose.Close
	} else if kinds == prose.Update {
		c.Toggles = slices.ContainsFunc(c.Args, Arg.Flag)
		if c.switches = slices.ContainsFunc(c.Args, switches); c.switches {
			kinds |= prose.Operate
		}
	}
	c.settle(kinds)
}

// verbStart returns the index of the word from which to look for a name's verb: past a
// namespace, if what follows has a verb of its own.
func verbStart(name string, words []string) int {
	own := splitName(name[strings.LastIndexAny(name, "./:")+1:])
	if kinds, _ := firstVerb(own, false); kinds == 0 {
		return 0
	}
	return len(words) - len(own)
}

// laterVerb returns the index of a verb for an effect that follows what only looks like a
// verb for reading, as in pull_request_merge, or else 0.
func laterVerb(words []string) int {
	if len(words) == 2 && wordRole(words[0])&readThing != 0 && Singular(words[1]) == words[1] {
		if kinds, _ := prose.Verb(words[1:]); kinds == prose.Share|prose.Update {
			return 1 // access_grant, where both words could be either
		}
	}
	kinds, first := firstVerb(words, false)
	if kinds == 0 || kinds&prose.Effects != 0 || wordRole(words[first])&(readThing|listing) == 0 {
		return 0
	}
	kinds, at := firstVerb(words[first+1:], false)
	at += first + 1
	last := words[len(words)-1]
	switch {
	case kinds&prose.Effects == 0, wordRole(words[at-1])&filler != 0, wordRole(last)&report != 0:
		return 0
	case at == len(words)-1, kinds&(prose.Delete|prose.Create) != 0 && (Singular(last) == last || kinds&prose.Share != 0 || wordRole(words[first])&listing == 0):
		return at
	case wordRole(words[first])&listing == 0 && kinds == prose.Update && Singular(last) == last:
		return at
	}
	return 0
}

// writesLast reports whether a name's last word is what the call writes, although it could be
// a verb for reading: post_review.
func (c *Call) writesLast(words []string) bool {
	return len(words) > 1 && wordRole(words[len(words)-1])&letter != 0 && slices.ContainsFunc(c.Args, isBody)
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

// reports reports whether a name with no sure verb ends in what a tool would only
// show: a status, or the plural of its one word that could be a verb.
func reports(words []string) bool {
	last := len(words) - 1
	_, verb := firstVerb(words, true)
	return wordRole(words[last])&report != 0 || verb == last && Singular(words[last]) != words[last] && prose.ForeignVerb(words[0]) == 0
}

// foreignVerb reads a name, or else the first word of a description, that is not
// English. Some languages put the verb last.
func (c *Call) foreignVerb(name, description []string) (kinds prose.Kind) {
	for _, word := range append(name, description[:min(len(description), 1)]...) {
		found := prose.ForeignVerb(word)
		if found&prose.Secret != 0 {
			c.about |= credential
		} else if kinds == 0 {
			kinds = found
		}
	}
	return kinds
}

// readName notes the nouns of a name, and returns the kinds of its first verb from an index on.
func (c *Call) readName(words []string, start int) (kinds prose.Kind, sure bool) {
	kinds, at := firstVerb(words[start:], false)
	if sure = kinds != 0; !sure || kinds == prose.Read && at == len(words)-1 && start == 0 && c.writesLast(words) {
		kinds, at = firstVerb(words[start:], true)
	}
	at += start
	for i, word := range words {
		role := wordRole(word)
		if word == "by" { // what follows is only how to search
			break
		}
		if word == "key" && i > 0 && wordRole(words[i-1])&keyring != 0 {
			role |= credential
		}
		c.about |= role
		switch more, _ := prose.Verb(words[i:]); {
		case i > 0 && (words[i-1] == "and" || words[i-1] == "or") && more != 0:
			kinds |= more
		case (i != at || !sure && strings.HasSuffix(word, "ing")) && role&filler == 0:
			if kinds == prose.Create && i == len(words)-1 && more&prose.Buy != 0 { // place an order
				kinds |= more
			}
			if c.Nouns = append(c.Nouns, Singular(word)); i > at {
				c.Object = append(c.Object, Singular(word))
			}
		}
	}
	if len(words) > 0 && at != 0 {
		c.Verb = words[0]
	}
	return kinds, sure
}

// firstVerb returns the kinds and the index of the first verb among words.
func firstVerb(words []string, orNoun bool) (prose.Kind, int) {
	for i := range words {
		kinds, ambiguous := prose.Verb(words[i:])
		// In list_transfers and order_list, a plural or the end marks the verb.
		if ambiguous && kinds == prose.Read && (i == 0 || i == len(words)-1 || words[i] == "view") && !strings.HasSuffix(words[i], "ing") {
			ambiguous = false
		}
		if kinds != 0 && (orNoun || !ambiguous) {
			return kinds, i
		}
	}
	return 0, -1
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

func (c *Call) runs() bool { return len(c.Nouns) == 0 || slices.ContainsFunc(c.Args, Arg.Command) }

// settleCommand reads the first words of each statement that a tool is to run.
// Those of a database give the class. A command is always exec.
func (c *Call) settleCommand(kinds prose.Kind) {
	fetched, previous := false, ""
	for statement := range c.statements {
		verb := commandKinds(statement)
		if fetched && verb == prose.Run && wordRole(strings.TrimPrefix(strings.TrimSpace(statement), "sudo "))&shell != 0 && len(c.Acting) < plainArgs {
			verb = prose.Operate // it runs what was just downloaded
			c.Acting = append(c.Acting, previous)
		}
		fetched, previous = strings.Contains(statement, "://"), statement
		if c.about&database != 0 {
			words := splitName(statement[:min(len(statement), 60)])
			verb, _ = firstVerb(words[:min(len(words), 3)], true)
		}
		if c.Kinds |= verb; verb&prose.Effects != 0 && len(c.Acting) < plainArgs {
			c.Acting = append(c.Acting, statement)
		}
	}
	switch {
	case c.about&database == 0:
		c.Class, c.Kinds = decision.Exec, c.Kinds&^prose.Read|prose.Run
	case c.Kinds == 0:
		c.about &^= database
		c.settle(kinds &^ prose.Run)
	default:
		c.about &^= database
		c.settle(c.Kinds &^ prose.Run)
		c.about |= database
	}
}

// statements yields the commands in the call's arguments, one by one.
func (c *Call) statements(yield func(string) bool) {
	for _, a := range c.Args {
		if !a.Command() {
			continue
		}
		for statement := range strings.FieldsFuncSeq(a.Text, func(r rune) bool { return r == ';' || r == '|' || r == '&' || r == '\n' }) {
			if !yield(statement) {
				return
			}
		}
	}
}
