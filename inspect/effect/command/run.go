package command

import (
	"path"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/text"
)

// IsProgram reports whether programs.txt has a program of that name with subcommands, such as git.
func IsProgram(name string) bool {
	rules := loadPrograms()[name].rules
	return len(rules) > 2 && slices.ContainsFunc(rules, func(u rule) bool { return len(u.pattern) > 0 && u.pattern[0][0][0] != '-' })
}

// run reads one command, and returns its output.
func (r *Report) run(words []word, in stream) stream {
	r.depth++
	defer func() { r.depth-- }()
	if len(words) == 0 || !r.afford(words[0].text) {
		return stream{}
	}
	r.bytes += len(words)
	c := &invocation{name: programName(words[0].text), args: words[1:], in: in}
	p, known := loadPrograms()[c.name]
	if at := words[0].text; strings.Contains(at, "/") && !words[0].computed && (!known || !isInstalled(at)) {
		r.runFile(words[0], c.args, nil)
		return stream{opaque: true}
	}
	c.options, c.operands = p.parse(c.args)
	u, taken := p.choose(c)
	if u.kind == "" || words[0].computed {
		u.heading = runs("runs a command that belay does not know")
	}
	if u.why != "" {
		r.act(u.heading, c, taken)
		return stream{opaque: true}
	}
	if slices.Contains([]string{"build", "start", "task", "install"}, u.kind) {
		r.useProject(u.kind, c)
	}
	if taken > 0 { // read what follows the subcommand as a command of its own
		c.args = c.args[slices.Index(c.args, c.operands[taken-1])+1:]
		p.leading = u.leads()
		c.options, c.operands = p.parse(c.args)
	}
	if out, ok := r.useFiles(u.kind, c); ok {
		return out
	}
	return r.runOther(u.kind, c)
}

// useProject reads a command that runs a project's own code or hooks. That is free only if the project is the workspace.
func (r *Report) useProject(kind string, c *invocation) {
	strange := r.cloned && r.moved || locate(r.Dir)&foreign != 0
	for _, dir := range slices.Concat(c.operands, c.values("-C", "-f", "-r", "--prefix", "--cwd", "--manifest-path")) {
		// Inside the workspace, "download" is only the name of a package.
		if name := Canonical("", dir.text); r.Dir == "~" || strings.HasPrefix(name, "~/downloads") || strings.HasPrefix(name, "../") {
			strange = strange || locate(name)&foreign != 0
		}
	}
	switch {
	case strange:
		r.act(runs("builds or runs a stranger's project"), c, 0)
	case kind == "start" && hasWord(join(c.args).text, "operation"):
		r.act(runs("runs a script that belay has not read"), c, 0)
	}
}

// isInstalled reports whether a known program's path is where it belongs, so that it is no namesake: .venv/bin/pytest, ./gradlew.
func isInstalled(at string) bool {
	return strings.HasSuffix(path.Dir(at), "bin") || at == "./gradlew" || at == "./mvnw"
}

// runOther reads a command that runs another command, code or a statement.
func (r *Report) runOther(kind string, c *invocation) stream {
	if r.Remote && (kind == "task" || kind == "install") {
		r.Raise(decision.Runs, "builds or installs on another machine")
	}
	switch kind {
	case "wrapper":
		return r.unwrap(c)
	case "shell":
		r.interpret(c, r.Shell)
	case "interpreter":
		r.interpret(c, r.RunCode)
	case "source":
		if len(c.operands) > 0 && path.Base(c.operands[0].text) != "activate" {
			r.read(c.operands[0].text)
			r.runFile(c.operands[0], nil, r.Shell)
		}
	case "variables":
		if r.readVariable(strings.ReplaceAll(join(c.operands).text, " ", "_")); len(c.operands) == 0 {
			r.Raise(decision.Grants, "prints the environment")
		}
	case "eval":
		r.inline(join(c.args), r.Shell)
	case "remote":
		r.runRemotely(c)
	case "sql":
		r.query(c)
	case "task":
		if slices.ContainsFunc(c.operands, func(name word) bool { return !isChore(name.text) }) {
			r.act(runs("runs a task that is no build or test"), c, 0)
		}
	case "install":
		r.install(c)
	}
	return stream{opaque: true}
}

// unwrap reads the command inside env, sudo, xargs, timeout and the like.
func (r *Report) unwrap(c *invocation) stream {
	inner := c.operands
	for len(inner) > 0 {
		name, value, assigns := strings.Cut(inner[0].text, "=")
		if assigns {
			r.setVariable(name, word{value, inner[0].computed})
		} else if strings.Trim(name, "0123456789.smh") != "" || strings.Trim(name, ".smh") == "" { // else a duration
			break
		}
		inner = inner[1:]
	}
	switch {
	case c.name == "xargs":
		inner = withOperand(inner, c.values("-I"), word{substitution, true})
	case c.name == "env" && len(inner) == 0:
		r.Raise(decision.Grants, "prints the environment")
	}
	return r.run(inner, c.in)
}

// withOperand returns a command of xargs or find with an operand in each of its placeholders, or else at its end.
func withOperand(command, placeholders []word, operand word) []word {
	filled, placeholder := slices.Clone(command), "{}"
	if len(placeholders) > 0 {
		placeholder = placeholders[0].text
	}
	for i, w := range filled {
		if w.text == placeholder {
			filled[i] = operand
		} else if strings.Contains(w.text, placeholder) {
			filled[i].computed = true
		}
	}
	if len(command) > 0 && slices.Equal(filled, command) {
		return append(filled, operand)
	}
	return filled
}

// interpret finds the code that a shell or an interpreter is given, and has read read it.
func (r *Report) interpret(c *invocation, read func(string)) {
	// For a program that takes no code after one of these, it is a switch with no value.
	inline := slices.DeleteFunc(c.values("-c", "-e", "-E", "-p", "-r", "--eval"), func(w word) bool { return w.text == "" })
	modules := c.values("-m")
	switch {
	case len(inline) > 0:
		for _, code := range inline {
			r.inline(code, read)
		}
		for _, file := range c.operands {
			if r.read(file.text); c.has("-i") {
				r.write(file, stream{text: join(inline).text})
			}
		}
	case len(modules) > 0 && modules[0].text != "":
		r.run(append(modules[:1:1], c.operands...), c.in)
	case len(c.operands) > 0 && c.operands[0].text != "-" && !c.has("-s"):
		r.runFile(c.operands[0], c.operands[1:], read)
		r.callFunctions(c.in.text, false) // the script may be a project's console
	case c.in.exact:
		read(c.in.text)
	case !c.has("--version", "-V", "-v", "--help"):
		r.Raise(decision.Runs, "pipes into an interpreter")
	}
}

func (r *Report) inline(code word, read func(string)) {
	if code.computed {
		r.Raise(decision.Runs, "runs code that is computed")
	}
	read(code.text)
}

// runFile reads the start of a script or a binary. Source code in the workspace may run, as its
// tests may, because what the agent wrote there was read when it was written.
func (r *Report) runFile(file word, args []word, read func(string)) {
	name := Canonical(r.Dir, file.text)
	at := locate(name)
	content, ours := r.written[name]
	switch subject := path.Base(path.Dir(name)) + " " + path.Base(name) + " " + join(args[:min(len(args), 8)]).text; {
	case ours && at&script != 0: // it was read as it was written
		return
	case ours && content.exact && read != nil:
		read(content.text)
		return
	case ours, file.computed, r.Remote, at&(foreign|system|config) != 0, slices.ContainsFunc(args, isAddress):
	case hasWord(path.Base(name), "check") && !strings.Contains(strings.ReplaceAll(name, "-", "_"), "_and_"),
		!hasWord(subject, "operation") && (isChore(path.Base(name)) || at&script != 0 && read != nil && !strings.HasSuffix(name, "sh")):
		for _, arg := range args {
			r.read(arg.text)
			r.callFunctions(arg.text, false) // manage.py shell -c
		}
		return
	}
	r.act(runs("runs a script that belay has not read"), &invocation{name: name, args: args, operands: args}, 0)
}

// isChore reports whether a task or a script is named like a build, a test or a check.
func isChore(name string) bool {
	return (hasWord(name, "chore") || hasWord(name, "check")) && !hasWord(name, "operation")
}

// hasWord reports whether a name has a word from a section of code.txt.
func hasWord(name, kind string) bool {
	return slices.ContainsFunc(text.Name(name[:min(len(name), 200)]), func(w string) bool { return loadCode()[w+":"].kind == kind })
}

// runRemotely reads ssh HOST COMMAND, and the like for containers.
func (r *Report) runRemotely(c *invocation) {
	if len(c.operands) < 2 {
		r.Raise(decision.Runs, "opens a shell on another machine")
		return
	}
	host := c.operands[0]
	r.list(&r.Targets, host.text)
	if c.name == "ssh" {
		r.reach(word{"ssh://" + host.text[strings.IndexByte(host.text, '@')+1:], host.computed})
		r.Raise(decision.Sends, "connects to another machine")
	}
	remote, dir := r.Remote, r.Dir
	r.Remote, r.Dir = true, ""
	if c.name == "ssh" {
		r.inline(join(c.operands[1:]), r.Shell)
	} else {
		r.run(slices.DeleteFunc(slices.Clone(c.operands[1:]), func(w word) bool { return w.text == "--" }), c.in)
	}
	r.Remote, r.Dir = remote, dir
}

// query reads the statements that a database's client is given.
func (r *Report) query(c *invocation) {
	statements := c.values("-c", "--command", "-e", "--execute", "-q", "--query")
	if (c.name == "sqlite3" || c.name == "duckdb") && len(c.operands) > 1 {
		statements = append(statements, c.operands[1:]...)
	}
	if len(statements) == 0 || c.has("-f", "--file") {
		statements = append(statements, word{c.in.text, !c.in.exact})
	}
	for _, s := range statements {
		r.inline(s, r.SQL)
	}
}
