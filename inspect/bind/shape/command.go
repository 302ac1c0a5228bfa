package shape

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/decision"
)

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

// commandKinds returns what a statement of a shell does beyond the working
// folder: Delete, Send or Operate. For anything else it is Run, or else Read.
func commandKinds(statement string) prose.Kind {
	statement = statement[:min(len(statement), 400)]
	fields, words := strings.Fields(statement), splitName(statement)
	if len(words) == 0 {
		return prose.Read
	}
	verb, _ := prose.Verb(words[:1])
	outside := slices.ContainsFunc(fields[1:], func(f string) bool {
		f = strings.Trim(f, `"'`)
		return strings.HasPrefix(f, "~") || strings.HasPrefix(f, "..") || strings.HasPrefix(f, "$HOME") || strings.HasPrefix(f, "/") && !strings.HasPrefix(f, "/tmp/")
	})
	redirects := slices.Contains(fields, ">") || slices.Contains(fields, ">>")
	remote := wordRole(words[0])&remote != 0 || slices.Contains(words, "push")
	for _, word := range words[:min(len(words), 6)] {
		kinds, _ := prose.Verb([]string{word})
		if kinds&prose.Delete != 0 && (outside || remote) || word == "force" && remote {
			return prose.Delete
		}
		if kinds&(prose.Operate|prose.Share|prose.Approve) != 0 && remote {
			return kinds & (prose.Operate | prose.Share | prose.Approve)
		}
	}
	switch {
	case wordRole(words[0])&transfer != 0 && (!strings.Contains(statement, "://") || slices.ContainsFunc(fields, isUpload)),
		strings.Contains(statement, "://") && (strings.Contains(statement, ".post(") || strings.Contains(statement, ".put(")):
		return prose.Send
	case slices.Contains(words[:min(len(words), 3)], "publish"):
		return prose.Send
	case slices.ContainsFunc(fields, isPrivate) && (verb != prose.Read || redirects), outside && (slices.Contains(fields, "chmod") || slices.Contains(fields, "chown")) && remote:
		return prose.Operate
	case verb == prose.Read && !redirects || words[0] == "cd":
		return prose.Read
	}
	return prose.Run
}

func isUpload(flag string) bool {
	return flag == "-d" || flag == "-F" || flag == "-T" || flag == "POST" || strings.Contains(flag, "$(") ||
		strings.HasPrefix(flag, "--data") || strings.HasPrefix(flag, "--upload") || strings.HasPrefix(flag, "--post")
}
