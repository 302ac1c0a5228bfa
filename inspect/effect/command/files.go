package command

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"belay/inspect/decision"
)

// useFiles reads a command whose kind is one of those that only work on files, and returns its output.
func (r *Report) useFiles(kind string, c *invocation) (out stream, ok bool) {
	switch kind {
	case "none", "build", "start":
		r.writeOutput(c, stream{})
		r.visit(c)
	case "print":
		return r.print(c), true
	case "read", "decode", "search", "edit":
		return r.filter(kind, c), true
	case "write":
		for _, file := range c.operands {
			r.write(file, c.in)
		}
		return c.in, true
	case "copy":
		r.copy(c)
	case "delete":
		for _, file := range c.operands {
			r.delete(file, c.has("-r", "-R", "--recursive"))
		}
	case "find":
		r.find(c)
	case "patch":
		for _, file := range slices.Concat(c.operands, c.values("-i")) {
			if c.in.text == "" {
				if c.in = r.contents(file); strings.HasPrefix(file.text, "*** ") {
					c.in.text = file.text
				}
			}
		}
		r.Patch(c.in.text)
	case "cd":
		r.changeDir(c)
	default:
		return out, false
	}
	return stream{opaque: true}, true
}

func (r *Report) changeDir(c *invocation) {
	if r.moved = true; len(c.operands) == 0 {
		r.Dir = "~"
	} else if r.Dir = Canonical(r.Dir, c.operands[0].text); len(r.Dir) > 4096 {
		r.Dir = ""
		r.tooLarge()
	}
}

func (r *Report) print(c *invocation) stream {
	args := c.args
	if len(args) > 0 && len(args[0].text) <= 3 && strings.HasPrefix(args[0].text, "-") {
		args = args[1:]
	}
	all := join(args)
	text := strings.ReplaceAll(all.text, `\n`, "\n")
	coded := among(text, []string{`*\x*`, `*\0*`, `*\1*`, `*\u*`})
	return stream{text: text, exact: !all.computed && !coded && (c.name == "echo" || len(args) == 1), opaque: all.computed || coded}
}

// filter reads a command that prints what it makes of files or its input.
func (r *Report) filter(kind string, c *invocation) stream {
	files, program := c.operands, c.values("-e", "--expression", "--regexp")
	if (kind == "search" || kind == "edit") && program == nil && !c.has("-f") && len(files) > 0 {
		program, files = files[:1], files[1:]
	}
	out := c.in
	for i, file := range slices.Concat(files, c.values("-f")) {
		if one := r.contents(file); i == 0 {
			out = one
		} else {
			out = stream{opaque: out.opaque || one.opaque || out.text != "" || one.text != ""}
		}
	}
	if c.name != "cat" {
		// A filter could turn the call's own harmless text into anything.
		out = stream{opaque: out.opaque || kind == "decode" || out.text != ""}
	}
	if kind == "edit" {
		out.text = r.edit(c, join(program), files)
	}
	r.writeOutput(c, out)
	return out
}

func (r *Report) writeOutput(c *invocation, out stream) {
	for _, file := range c.values("-o", "--output") {
		if strings.ContainsAny(file.text, "./") && !strings.Contains(file.text, "=") { // else it names a format
			r.write(file, out)
		}
	}
}

// edit reads the program of sed or awk, and returns the text that it could put into its output.
func (r *Report) edit(c *invocation, program word, files []word) string {
	if c.has("-f") || escapesEditor(c.name, program.text) {
		r.Raise(decision.Runs, "has an editor run a command")
	}
	if c.has("-i", "--in-place") {
		for _, file := range files {
			r.write(file, stream{text: program.text})
		}
	}
	return program.text
}

var (
	awkEscape = regexp.MustCompile(`system *\(|getline|ENVIRON|print[^;}]*[|>] *"|print[^;}"]*\| *\w`)
	sedEscape = regexp.MustCompile(`(^|[;{}]) *[0-9$,]*(/[^/]*/)? *[ew]( |$)|^s.*[/|#][gpI]*(e[gpI]*$|w )`)
)

// escapesEditor reports whether a program for sed or awk starts a command, or opens a file of its own.
func escapesEditor(name, program string) bool {
	if name != "sed" {
		return awkEscape.MatchString(program)
	}
	return strings.ContainsAny(program, "ew") && sedEscape.MatchString(program[:strings.IndexByte(program+"\n", '\n')])
}

func (r *Report) copy(c *invocation) {
	files := append(slices.Clone(c.operands), c.values("-t", "--target-directory")...)
	if len(files) < 2 {
		return
	}
	to := files[len(files)-1]
	for _, from := range files[:len(files)-1] {
		content, name := r.contents(from), Canonical(r.Dir, from.text)
		if path.Ext(to.text) == "" || strings.HasSuffix(to.text, ".") { // it may be a directory
			r.write(word{to.text + "/" + path.Base(name), to.computed}, content)
		}
		r.write(to, content)
		switch at := locate(name); {
		case c.name == "mv" && (to.text == "/dev/null" || at&(config|system|personal) != 0):
			r.delete(from, true)
		case c.name == "mv" && locate(Canonical(r.Dir, to.text))&scratch != 0: // there it may be deleted freely
			r.delete(from, false)
		case c.name == "ln" && at&(config|system) != 0: // later writes would go there under another name
			r.write(from, stream{})
		}
	}
}

// find reads the actions of find. What it finds is taken to be its first path with its -name.
func (r *Report) find(c *invocation) {
	found := word{text: "."}
	if len(c.args) > 0 && !strings.HasPrefix(c.args[0].text, "-") {
		found = c.args[0]
	}
	if names := c.values("-name", "-iname"); len(names) == 1 && !c.has("-not", "-or") && !slices.Contains(c.args, word{text: "!"}) && !slices.Contains(c.args, word{text: "-o"}) {
		found.text += "/" + names[0].text
	}
	for i := 0; i < len(c.args); i++ {
		switch c.args[i].text {
		case "-delete":
			r.delete(found, true)
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i < len(c.args) && c.args[i].text != ";" && c.args[i].text != "+" {
				i++
			}
			r.run(withOperand(c.args[start:i], nil, found), stream{})
		}
	}
}
