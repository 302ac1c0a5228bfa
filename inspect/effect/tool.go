package effect

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect/command"
	"belay/inspect/text"
)

// maxName is how many bytes of a tool's name are read.
const maxName = 256

// classifyTool finds what a named tool does, and so its class.
func (c *Call) classifyTool(name, description string) {
	name = strings.TrimRight(name[max(0, len(name)-maxName):], "_")
	server := name[:max(0, strings.LastIndex(name, "__"))]
	words := text.Name(name[len(server):])
	own := len(words) - len(text.Name(name[max(len(server), strings.LastIndexAny(name, "./:")):]))
	if c.keepsBooks(words[own:]) {
		c.Class, c.does, c.local = decision.Read, bookkeeping, true
		return
	}
	for len(words) > own+1 && wordRole(words[len(words)-1])&suffix != 0 {
		words = words[:len(words)-1]
	}
	c.about = nameRole(words)
	var v verb
	if len(words) > own {
		v = c.findVerb(tag(words...), own, description)
	}
	c.setVerb(c.applyArguments(v, words), words)
	c.report.Remote = (c.about|c.roles|wordRole(strings.ReplaceAll(strings.ToLower(server), "server", "")))&elsewhere != 0
	if !c.readSQL() && !c.readCommands(words) {
		c.Class = c.class()
		c.readPaths(words)
		c.readInlineCode()
	}
}

// keepsBooks reports whether a call is a harness's own plan, poll or sub-agent. A namesake in a business names people, sums or records.
func (c *Call) keepsBooks(words []string) bool {
	tokens := text.AppendWords(nil, strings.Join(words, " "))
	classes, length := loadVerbs().Match(tokens)
	return action(classes)&bookkeeping != 0 && length == len(tokens) && !c.has(To|who|payee|contact|amount|Tenant|target|runnable) &&
		!slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Identifies() && a.Thing() != "" && wordRole(a.Thing())&harness == 0 })
}

// applyArguments returns what a tool does once its arguments have their say. They can make a read do more, and never the reverse.
func (c *Call) applyArguments(v verb, name []string) verb {
	if c.onlyGets() && !slices.ContainsFunc(tag(name...), func(v verb) bool { return v.plain() && v.is(effects) }) {
		v = verb{"get", fetches}
	}
	if chosen, ok := c.chosenVerb(); ok && c.about&shell == 0 && (v.does == 0 || v.is(offers) || v.is(looks) && chosen.is(effects)) {
		v = chosen
	}
	for _, a := range c.Args {
		if !v.is(looks) || v.is(effects) {
			break
		}
		if v.is(opens) && !a.Payload() && command.IsExecutable(a.Text) {
			return verb{v.word, runs}
		}
		v = cmp.Or(flaggedVerb(a, v, name), v)
	}
	return v
}

// onlyGets reports whether the arguments are the method GET, a URL, and at most some headers.
func (c *Call) onlyGets() bool {
	gets := func(a Arg) bool { return a.Role&operation != 0 && a.Text == http.MethodGet }
	return c.has(target) && slices.ContainsFunc(c.Args, gets) &&
		!slices.ContainsFunc(c.Args, func(a Arg) bool { return !gets(a) && a.Role&target == 0 && !strings.HasPrefix(a.Name(), "headers") })
}

// chosenVerb reads the argument with which one tool offers several actions. Every one of duplicate keys counts.
func (c *Call) chosenVerb() (chosen verb, ok bool) {
	for _, a := range c.Args {
		if a.Role&operation != 0 && a.In != nil && a.In.Parent == nil && len(a.Text) <= 48 && !strings.Contains(a.Text, " ") && (!ok || chosen.is(looks)) {
			name := tag(text.Name(a.Text)...)
			added, _ := addedVerb(name, false)
			chosen, ok = cmp.Or(added, namedVerb(name), first(name, looks|effects)), true
		}
	}
	return chosen, ok
}

// flaggedVerb returns what an argument tells a read to do as well: delete: true, run_when_done: true, move_to: "Trash".
func flaggedVerb(a Arg, read verb, name []string) verb {
	key := text.Name(a.Key[:min(len(a.Key), 48)])
	// What is left of the key is a verb, and its object if that is not the thing which is read, as in remove_html.
	words := slices.DeleteFunc(slices.Clone(key), func(word string) bool {
		return wordRole(word)&(aside|filler) != 0 || slices.ContainsFunc(name, func(n string) bool { return Singular(n) == Singular(word) })
	})
	if len(words) == 0 || a.Role&cell != 0 {
		return verb{}
	}
	v, switched := tag(words[0])[0], a.isOn() && len(words) == 1
	switch {
	case switched && v.is(opens) && read.is(fetches) && len(key) > 1:
		return verb{v.word, runs}
	case !v.is(effects), v.is(looks | shapes):
	case switched && (a.Text != "1" || v.is(deletes)) && (v.plain() || v.is(deletes|updates|pays|runs) && !v.is(buys)), completes(a, v, key[len(key)-1]):
		return v
	}
	return verb{}
}

// completes reports whether an argument's value is what the verb in its key acts with: mark_as, set_status, email_to, send_copy.
func completes(a Arg, v verb, lastWord string) bool {
	if !v.plain() {
		return v.is(sends) && lastWord == "to" && a.Role&Outsider == 0
	}
	return lastWord == "to" || lastWord == "as" || v.word == "set" && a.Role&qualifier == 0 || v.is(sends) && strings.Contains(a.Text, "@")
}
