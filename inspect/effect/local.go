package effect

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect/command"
)

// readCommands reads the shell commands or code that a tool is to run, and reports whether it has any.
func (c *Call) readCommands(name []string) bool {
	if len(name) == 0 {
		return false
	}
	program := ""
	if last := name[len(name)-1]; command.IsProgram(last) && (len(name) == 1 || c.does&runs != 0 || c.does == 0) {
		program = last
	}
	given := c.runnables(program != "")
	if len(given) == 0 {
		return false
	}
	// Any other tool may do more with a command than to run it now.
	c.local = (c.does&^runs == 0 || c.verb.is(opens)) && (c.about&(shell|language) != 0 || program != "" || len(c.nouns) == 0 || given[0].Key == "chars")
	c.Class, c.does = decision.Exec, runs
	for _, a := range c.Args {
		if a.Role&directory != 0 {
			c.report.Dir = command.Canonical("", a.Text)
		} else if a.In != nil && (a.In.Key == "env" || a.In.Key == "environment") {
			c.report.Shell(a.Key + "=x")
		}
	}
	c.runAll(given, program, name)
	return true
}

// readInlineCode reads the code that a tool may run although it is not named for that.
func (c *Call) readInlineCode() {
	for _, a := range c.Args {
		if a.Role&(target|link) != 0 && strings.HasPrefix(strings.ToLower(strings.TrimSpace(a.Text)), "javascript:") {
			c.report.Raise(decision.Runs, unreadableCode)
		} else if a.Key == "expression" { // many calculators hand it to an interpreter
			c.report.Code(a.Text)
		}
	}
}

const unreadableCode = "runs code that belay cannot read"

// runnables returns the arguments that a tool runs.
func (c *Call) runnables(isProgram bool) (given []Arg) {
	runner := isProgram || c.does&runs != 0 || c.does&looks == 0 && c.about&shell != 0
	for _, a := range c.Args {
		switch {
		case runner && (a.Role&runnable != 0 || len(c.Args) == 1 && a.Role&identifier == 0 && (isProgram || c.about&(shell|language) != 0)):
		case c.about&shell != 0 && runner && a.Key == "input", a.Key == "chars" && slices.Contains(c.nouns, "stdin"):
		case a.Role&(runnable|operation) == runnable|operation && strings.Contains(a.Text, " "), a.Key == "cmd":
		default:
			continue
		}
		given = append(given, a)
	}
	return given
}

func (c *Call) runAll(given []Arg, program string, name []string) {
	first := given[0]
	switch {
	case slices.Contains(name, "powershell") || c.about&browser != 0 || slices.Contains(name, "js") || slices.Contains(name, "evaluate"):
		c.report.Raise(decision.Runs, unreadableCode)
		fallthrough
	case c.about&(language|shell) == language || first.Key == "code" && c.about&shell == 0:
		for _, a := range given {
			c.report.RunCode(a.Text)
		}
		if code := "\n" + first.Text; c.report.Remote || strings.Contains(code, "\n!") || strings.Contains(code, "\n%") { // a notebook's escapes
			c.report.Raise(decision.Runs, unreadableCode)
		}
	case isArgv(given):
		argv := strings.Fields(program)
		for _, a := range given {
			argv = append(argv, a.Text)
		}
		c.report.Argv(argv)
	default:
		for _, a := range given {
			if program != "" && !strings.HasPrefix(a.Text, program+" ") {
				a.Text = program + " " + a.Text
			}
			c.report.Shell(a.Text)
		}
	}
}

// isArgv tells a command that is cut into words from a list of commands.
func isArgv(given []Arg) bool {
	last := given[len(given)-1]
	inOneList := !slices.ContainsFunc(given[1:], func(a Arg) bool { return a.In != last.In })
	return len(given) > 1 && last.In != nil && last.In.List && last.Key != "commands" && inOneList && !strings.ContainsAny(given[0].Text, " ;|&")
}

// readSQL reads the statements for a database, and reports whether there are any. They give the class.
func (c *Call) readSQL() (found bool) {
	isDatabase := c.about&database != 0
	for _, a := range c.Args {
		if a.Key == "sql" || c.about&(shell|language) == 0 && ((a.Command() || isDatabase) && command.IsSQL(a.Text, isDatabase) || a.Command() && a.Role&identifier == 0 && slices.Contains(c.nouns, "sql")) {
			c.report.SQL(a.Text)
			found = true
		}
	}
	// A tool that saves or schedules a statement does more than run it.
	if !found || c.does&effects&^runs != 0 {
		return false
	}
	c.about, c.local = c.about|database, true
	c.Class = map[decision.Stakes]decision.Class{
		"": decision.Read, decision.Persists: decision.Write, decision.Sends: decision.Write, decision.Spends: decision.Payment,
		decision.Destroys: decision.Destructive, decision.Grants: decision.Credential, decision.Runs: decision.Exec,
	}[c.report.Stakes]
	return true
}
