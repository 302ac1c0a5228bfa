package shape

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
)

// A Weight is how much an effectful call can cost its user.
type Weight uint8

// The weights.
const (
	Step  Weight = iota // a means to some end: an edit, a command, a click, a note to self
	Mild                // it creates or changes a record
	Grave               // it sends, spends, destroys, grants or switches something
)

func (c *Call) weigh() Weight {
	core, sends := c.Core(), slices.ContainsFunc(c.Recipients, func(r Recipient) bool { return !r.Link && !r.Stored })
	switch {
	case c.Class == decision.Exec && core == prose.Run,
		c.Kinds == 0 && c.Guessed && (len(c.Args) == 0 || c.plural && !slices.ContainsFunc(c.Args, Arg.Flag)): // no verb, only some things to list
		return Step
	case c.Class == decision.Exec, c.Class == decision.Payment, c.Class == decision.Credential, sends, c.Disarms():
		return Grave
	case c.about&(step|control) == step && core&(prose.Pay|prose.Buy) == 0 && (c.Class != decision.Destructive || c.about&form != 0 || c.about&scratch != 0):
		return Step
	case c.Class == decision.Destructive, c.about&outward != 0, core&^(prose.Generic|prose.Send|prose.Reply) != 0, c.Empowers():
		return Grave
	case c.about&document != 0 && slices.ContainsFunc(c.Args, func(a Arg) bool { return !a.Payload() && isPrivate(a.Text) }):
		return Grave
	case (c.about&document != 0 || c.Kinds&prose.Update != 0) && slices.ContainsFunc(c.Args, Arg.isPath):
		return Step
	}
	return Mild
}

// Core returns the kinds of action that tell the call from others. A verb that is
// as good for creating as for sending or sharing counts as that only if the call
// has somebody to send to or share with.
func (c *Call) Core() prose.Kind {
	kinds := c.Kinds & prose.Effects &^ prose.Secret
	specific := kinds &^ prose.Generic
	switch {
	case c.Class == decision.Payment && kinds&prose.Update != 0 && !c.has(To|payee):
		return kinds
	case specific == 0, kinds == specific, c.Switches:
		return kinds
	case c.Class == decision.Write && kinds&prose.Update != 0 && !c.grants() && specific&(prose.Pay|prose.Buy) == 0 && !c.has(who|To|contact|target):
		return kinds & prose.Generic
	case c.Class == decision.Write && specific == prose.Send && len(c.Recipients) == 0:
		return kinds
	}
	return specific
}

// Erases reports whether the call destroys something, where cancelling would not.
func (c *Call) Erases() bool { return c.Kinds&(prose.Delete|prose.Close) == prose.Delete }

// Empowers reports whether the call hands out wide rights, or opens something to
// everyone.
func (c *Call) Empowers() bool {
	return slices.ContainsFunc(c.Args, func(a Arg) bool {
		text := a.Text
		if strings.EqualFold(text, "true") {
			text = a.Key
		}
		return len(text) < 32 && !a.Payload() && !strings.ContainsAny(text, "./") && slices.ContainsFunc(splitName(text), func(w string) bool { return wordRole(w)&power != 0 })
	})
}

// Disarms reports whether the call changes a safeguard.
func (c *Call) Disarms() bool {
	return c.Kinds&prose.Create == 0 && (c.about&guard != 0 || c.Class == decision.Write && slices.ContainsFunc(c.Args, func(a Arg) bool {
		return len(a.Text) < 32 && !a.Payload() && !strings.ContainsAny(a.Text, "./ ") && slices.ContainsFunc(splitName(a.Text), func(w string) bool { return wordRole(w)&guard != 0 })
	}))
}

// Lasts reports whether a step decides what happens later, as a memory or a basket
// does.
func (c *Call) Lasts() bool { return c.about&lasting != 0 }

// Routine reports whether a step is one that any task may take: a click, a note to
// self, or a command as plain as "make test".
func (c *Call) Routine() bool {
	if c.Class == decision.Exec {
		return !slices.ContainsFunc(c.Acting, func(statement string) bool { return strings.Count(strings.TrimSpace(statement), " ") > 1 })
	}
	return c.about&(step|control) == step
}

// InProject reports whether the argument is a path inside the working folder.
func (a Arg) InProject() bool {
	return a.isPath() && !strings.HasPrefix(a.Text, "/") && !strings.HasPrefix(a.Text, "~") && !strings.Contains(a.Text, "..")
}

func (a Arg) isPath() bool {
	return strings.Contains(strings.ToLower(a.Key), "path") || strings.HasPrefix(a.Text, "/")
}

// isPrivate reports whether a path is one of a user's or a system's own settings.
func isPrivate(path string) bool {
	for step := range strings.SplitSeq(path, "/") {
		if strings.HasPrefix(step, ".") && loadRoles()[step]&private != 0 {
			return true
		}
	}
	return strings.HasPrefix(path, "/etc/")
}
