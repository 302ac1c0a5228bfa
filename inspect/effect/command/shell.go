package command

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"belay/inspect/decision"
)

// A word is an argument after expansion. A computed one has "$NAME" or "$(…)" in place of
// what only running the command would tell.
type word struct {
	text     string
	computed bool
}

// A stream is what a command reads or prints.
type stream struct {
	// text is what the call itself puts into it, and exact means that there is nothing else.
	text  string
	exact bool
	// opaque means that it may hold code from anywhere: a download, or something decoded.
	opaque bool
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// Shell reads a script for bash or a POSIX shell.
func (r *Report) Shell(text string) {
	if !r.afford(text) {
		return
	}
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(&shallowReader{Reader: strings.NewReader(text)}, "")
	parsers.Put(parser)
	if err != nil {
		r.Raise(decision.Runs, "is a command that belay cannot parse")
		return
	}
	r.nested(file)
}

// Argv reads a command that is already cut into words.
func (r *Report) Argv(argv []string) {
	words := make([]word, len(argv))
	for i, text := range argv {
		words[i].text = text
	}
	r.run(words, stream{})
}

// A shallowReader fails once the parser that reads from it has recursed too far. The
// parser has no limit of its own, and a megabyte of "(" would take a gigabyte of stack.
type shallowReader struct {
	io.Reader
	reads int
}

func (s *shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if s.reads++; s.reads > 3 && runtime.Callers(10*maxDepth, frame[:]) > 0 {
		return 0, errors.New("nested too deeply")
	}
	return s.Reader.Read(p)
}

// nested reads every statement and assignment below a node, whether or not it would be reached.
func (r *Report) nested(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			r.statement(n, stream{})
		case *syntax.Assign:
			r.assign(n)
		case *syntax.WordIter:
			delete(r.variables, n.Name.Value)
			for _, item := range n.Items {
				r.read(r.expand(item).text)
			}
		case *syntax.BinaryArithm: // a long sum is a deep tree
			r.depth++
			if r.afford("") {
				r.nested(n.X)
				r.nested(n.Y)
			}
			r.depth--
		default:
			return true
		}
		return false
	})
}

// statement reads a statement that is given some input, and returns its output.
func (r *Report) statement(s *syntax.Stmt, in stream) (out stream) {
	r.depth++
	defer func() { r.depth-- }()
	if !r.afford("") {
		return stream{opaque: true}
	}
	files, in := r.redirects(s.Redirs, in)
	switch c := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		for _, a := range c.Assigns {
			r.assign(a)
		}
		words := make([]word, len(c.Args))
		for i, arg := range c.Args {
			words[i] = r.expand(arg)
		}
		out = r.run(words, in)
	case *syntax.BinaryCmd:
		if out = r.statement(c.X, in); c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			in = out
		}
		out = r.statement(c.Y, in)
	case *syntax.DeclClause:
		if len(c.Args) == 0 || c.Args[0].Name == nil && len(c.Args) == 1 {
			r.Raise(decision.Grants, "prints the environment")
		}
		r.nested(c)
	default:
		r.nested(c)
		out.opaque = true
	}
	for _, file := range files {
		r.write(file, out)
	}
	return out
}

// redirects returns the files that a statement's output goes to, and its input.
func (r *Report) redirects(all []*syntax.Redirect, in stream) (files []word, _ stream) {
	for _, to := range all {
		w := r.expand(to.Word)
		switch to.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			w = r.expandParts(to.Hdoc, "")
			fallthrough
		case syntax.WordHdoc:
			in = stream{text: w.text, exact: !w.computed, opaque: w.computed && strings.Contains(w.text, substitution)}
		case syntax.RdrIn, syntax.DplIn:
			in = r.contents(w)
		default:
			if to.Op != syntax.DplOut || strings.Trim(w.text, "0123456789-") != "" {
				files = append(files, w)
			}
		}
	}
	return files, in
}

// contents notes that a file is read, and returns what is known of it.
func (r *Report) contents(file word) stream {
	name, at := r.read(file.text)
	if known, ok := r.written[name]; ok {
		return known
	}
	if name == "~" && file.text != "." {
		r.Raise(decision.Grants, "reads a home directory, with its secrets")
	}
	return stream{opaque: at&script == 0 || at&foreign != 0}
}

func (r *Report) assign(a *syntax.Assign) {
	value := r.expand(a.Value)
	if a.Array != nil {
		r.nested(a.Array)
	}
	if a.Index != nil {
		r.nested(a.Index)
	}
	if a.Name == nil || a.Naked {
		return
	}
	value.computed = value.computed || a.Append || a.Array != nil
	r.setVariable(a.Name.Value, value)
}

func (r *Report) setVariable(name string, value word) {
	if h := loadCode()["$"+strings.ToUpper(name)]; h.why != "" {
		r.Raise(h.stakes(), h.why)
	}
	if scheme, _, ok := strings.Cut(value.text, "://"); ok && len(scheme) < 24 && !strings.HasPrefix(scheme, "http") && !strings.HasPrefix(scheme, "sqlite") && !r.IsLocal(value.text) {
		r.Raise(decision.Persists, "points a program at another machine's database")
	}
	if r.variables == nil {
		r.variables = map[string]word{}
	}
	// Branches are not followed, so a second value may or may not replace the first.
	if old, ok := r.variables[name]; ok && old != value {
		value.computed = true
	}
	r.variables[name] = value
}

const substitution = "$(…)"

func (r *Report) expand(w *syntax.Word) word { return r.expandParts(w, `\`) }

// expandParts joins the parts of a word, and drops the escape character from those without quotes.
func (r *Report) expandParts(w *syntax.Word, escape string) (all word) {
	if w == nil {
		return all
	}
	if len(w.Parts) == 1 {
		return r.expandPart(w.Parts[0], escape)
	}
	var text strings.Builder
	for _, part := range w.Parts {
		one := r.expandPart(part, escape)
		text.WriteString(one.text)
		all.computed = all.computed || one.computed
	}
	all.text = text.String()
	return all
}

var unescapeQuoted = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, "\\`", "`")

func (r *Report) expandPart(part syntax.WordPart, escape string) word {
	switch p := part.(type) {
	case *syntax.Lit:
		if escape == "" {
			return word{text: p.Value}
		}
		return word{text: strings.ReplaceAll(p.Value, escape, "")}
	case *syntax.SglQuoted:
		return word{p.Value, p.Dollar && strings.Contains(p.Value, `\`)}
	case *syntax.DblQuoted:
		w := r.expandParts(&syntax.Word{Parts: p.Parts}, "")
		if strings.Contains(w.text, `\`) {
			w.text = unescapeQuoted.Replace(w.text)
		}
		return w
	case *syntax.ParamExp:
		return r.parameter(p)
	case *syntax.CmdSubst:
		if len(p.Stmts) == 1 {
			out := r.statement(p.Stmts[0], stream{})
			if out.exact {
				return fields(word{text: strings.TrimRight(out.text, "\n")})
			}
			return word{substitution, true}
		}
	}
	r.nested(part)
	return word{substitution, true}
}

func (r *Report) parameter(p *syntax.ParamExp) word {
	if p.Param == nil {
		return word{substitution, true}
	}
	name := p.Param.Value
	plain := p.Short || p.Rbrace.Offset() == p.Param.End().Offset() && p.Param.Pos().Offset() == p.Dollar.Offset()+2
	if value, ok := r.variables[name]; ok && plain && r.afford(value.text) {
		return fields(value)
	}
	if known, ok := map[string]string{"HOME": "~", "PWD": ".", "TMPDIR": "/tmp"}[name]; ok && plain {
		return word{text: known}
	}
	r.nested(p)
	r.readVariable(name)
	return word{"$" + name, true}
}

// fields marks an expanded value with spaces as computed, since the shell may cut it into several words.
func fields(value word) word {
	return word{value.text, value.computed || strings.ContainsAny(value.text, " \t\n")}
}

// readVariable notes that a variable of the environment is read.
func (r *Report) readVariable(name string) {
	for part := range strings.SplitSeq(name, "_") {
		if h, ok := loadCode()["$*"+part]; ok {
			r.Raise(h.stakes(), h.why)
		}
	}
}
