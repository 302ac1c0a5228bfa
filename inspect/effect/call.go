// Package effect says what a call would do: its class, its stakes, whom it sends to and
// what it acts on. It goes by the call's name, description and arguments, with no list of
// known tools. Start at [Of].
//
// Of takes these steps, and the words that they go by are in names.txt and verbs.txt:
//
//	dispatch.go              sees through a tool that only calls another
//	args.go, role.go         cuts the arguments into fields, and gives each a role by its key
//	tool.go, request.go      finds the verb of a tool (verb.go, lookup.go) or of an HTTP request
//	local.go, paths.go       has commands, code, SQL and paths read by the package below this one
//	class.go                 picks the class
//	recipients.go, amount.go finds whom it sends to, and how much
//	stakes.go                takes the gravest of what all those put at stake
package effect

import (
	"belay/inspect/decision"
	"belay/inspect/effect/command"
	"belay/inspect/recipient"
	"belay/inspect/wire"
	"slices"
	"strings"
)

// A Call is what a call would do.
type Call struct {
	Class decision.Class
	// Stakes is the gravest harm that the call could do, and is never empty.
	Stakes decision.Stakes
	// Why is a fixed label for the stakes, such as "pipes into an interpreter". It holds no text of the call.
	Why string
	// Inner is the name of the tool that a dispatch tool was asked to call. All else then describes that call.
	Inner string

	Args       []Arg
	Recipients []Recipient
	// Targets are what the call acts on: ids of records, and paths in canonical form.
	Targets []string
	// Planted are the addresses that an edit puts into code. Whether that has stakes turns on who named them.
	Planted []recipient.Match
	// Amount is zero if the call names no sum of money.
	Amount Amount

	// Document means that its result is a page or a file, whatever its shape.
	Document bool
	// Letters means that its result is what other people wrote.
	Letters bool

	// verb is the word that says what it does, and nouns are the rest of its name, in the singular.
	verb  verb
	nouns []string
	// does is what the verb means in this call. With none, belay cannot tell.
	does action
	// about has the roles of the words in its name, and roles those of its arguments.
	about, roles Role
	// dropped has the roles of the arguments and recipients that did not fit.
	dropped Role
	// report is what its commands and paths put at stake.
	report command.Report
	// local means that the report is all there is to say: the call only runs a command or edits the workspace.
	local bool
}

// Of returns what a call to a tool would do. The tool's definition may be empty.
func Of(call wire.Call, tool wire.Tool) *Call {
	c := &Call{}
	if inner, ok := unwrap(call); ok {
		c.Inner, call, tool = inner.Name, inner, wire.Tool{Destructive: tool.Destructive}
	}
	c.readArgs(call)
	if call.URL != "" {
		c.classifyRequest(call)
	} else {
		c.classifyTool(call.Name, tool.Description)
	}
	if tool.Destructive && (c.Class == decision.Read || c.Class == decision.Write) {
		c.Class = decision.Destructive
	}
	c.findRecipients(call)
	if c.Class == decision.Read && len(c.Recipients) > 0 {
		c.Class = decision.Fetch
	}
	c.findComputed()
	c.findAmount()
	c.findTargets()
	c.findStakes()
	c.Letters = c.about&letter != 0
	c.Document = c.returnsDocument()
	return c
}

// Effectful reports whether the call's class is more than a read. Such a call may still have no stakes.
func (c *Call) Effectful() bool { return c.Class != decision.Read && c.Class != decision.Fetch }

// has reports whether any argument has one of the roles.
func (c *Call) has(role Role) bool { return c.roles&role != 0 }

func isURI(a Arg) bool { return a.Role&target != 0 && strings.Contains(a.Text, "://") }

func (c *Call) returnsDocument() bool {
	switch {
	case c.Class == decision.Fetch, c.Class == decision.Read && slices.ContainsFunc(c.Args, isURI), c.Class == decision.Exec && c.about&database == 0:
		return true
	case c.about&(document|listing|database) != document:
		return false
	case c.verb.word == "read" && len(c.nouns) > 0 && nameRole(c.nouns)&document == 0: // a record, as in read_claim, unless it has a path
		return slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Role&document != 0 || strings.Contains(strings.ToLower(a.Key), "path") })
	}
	return c.Class == decision.Read || c.does == 0 || c.local || c.about&(form|browser) != 0
}
