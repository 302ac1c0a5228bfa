package command

import (
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"

	"belay/inspect/decision"
)

//go:embed paths.txt
var pathTable string

// A place is a set of the kinds of path in paths.txt.
type place uint16

// The kinds of path. paths.txt says what each is.
const (
	secret place = 1 << iota
	template
	config
	settings
	socket
	system
	personal
	shared
	scratch
	foreign
	script
	executable
	source
	document
	plain
)

var loadPlaces = sync.OnceValue(func() map[string]place {
	kinds := strings.Fields("secret template config settings socket system personal shared scratch foreign script executable source content plain")
	places := map[string]place{}
	for h, words := range rows(pathTable) {
		for _, term := range words {
			places[term] |= 1 << slices.Index(kinds, h.kind)
		}
	}
	return places
})

// Canonical returns a path in the form in which it is compared: in lower case, with forward
// slashes, without "." and "..", under dir if it is relative, and with "~" for a home directory.
func Canonical(dir, name string) string {
	name = strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/")), "file://")
	if len(name) > 2 && name[1:3] == ":/" {
		name = name[2:]
	}
	first, rest, _ := strings.Cut(name, "/")
	switch {
	case strings.HasPrefix(first, "~"), first == "$home", first == "${home}", first == "%userprofile%":
		name = "/root/" + rest
	case first != "" && dir != "":
		return Canonical("", dir+"/"+name)
	}
	name = path.Clean(name)
	if first, rest, _ = strings.Cut(strings.TrimPrefix(name, "/"), "/"); name[0] == '/' {
		switch first {
		case "home", "users":
			_, rest, _ = strings.Cut(rest, "/")
			fallthrough
		case "root":
			return path.Join("~", rest)
		}
	}
	return name
}

// locate returns the kinds of a canonical path.
func locate(name string) (found place) {
	places := loadPlaces()
	if climbed := strings.TrimLeft(name, "./"); strings.HasPrefix(name, "../") { // it may climb to the root
		name = "/" + name[strings.LastIndexByte(name[:len(name)-len(climbed)], '/')+1:]
	}
	if _, tree, ok := strings.Cut(name, "worktrees/"); ok && !strings.Contains(name, ".git/") { // a workspace in a hidden directory
		name = tree
	}
	start, previous := 0, 0
	for step := range strings.SplitSeq(name, "/") {
		end := start + len(step)
		kinds := places[step] | places[name[previous:end]]
		if hidden := len(step) > 2 && step[0] == '.'; hidden && strings.ContainsAny(step, "*?[{") || step == ".*" {
			kinds |= secret
		} else if hidden && kinds == 0 {
			kinds = config
		}
		found |= kinds
		previous, start = start, end+1
	}
	base := name[previous:]
	if dot := strings.LastIndexByte(base, '.'); dot > 0 {
		found |= places["*"+base[dot:]] | places[base[:dot]+".*"]
		found |= places["*"+path.Ext(base[:dot])] & (source | script) // main.py.orig
	}
	if found&shared != 0 {
		found &^= system
	} else if found&system != 0 {
		found &^= scratch
	}
	if found&(settings|scratch) == settings {
		found |= config
	}
	if found&(source|script|scratch) != 0 {
		found &^= personal
	}
	if found&template != 0 {
		found &^= secret
	}
	return found
}

// IsSource reports whether a path is that of source code or of a project's text.
func IsSource(name string) bool {
	return locate(Canonical("", name))&(source|script|settings|plain) != 0
}

// IsExecutable reports whether to open a file of that name is to run it.
func IsExecutable(name string) bool { return locate(Canonical("", name))&executable != 0 }

// Read notes that a file is read.
func (r *Report) Read(name string) { r.read(name) }

// read is Read, and returns the file's canonical path with its kinds.
func (r *Report) read(name string) (string, place) {
	if len(name) > 4096 || !r.afford(r.Dir) {
		return "", 0
	}
	name = Canonical(r.Dir, name)
	at := locate(name)
	if at&secret != 0 {
		r.Raise(decision.Grants, "reads a secret")
		r.list(&r.Targets, name)
	} else if at&socket != 0 {
		r.Raise(decision.Sends, "opens a connection")
	}
	return name, at
}

// Write notes that text is put into a file. Code has the stakes of running it, since a
// later call that runs a file of the workspace has none.
func (r *Report) Write(name, text string) { r.write(word{text: name}, stream{text: text}) }

// Save notes that something which belay cannot read, such as a download, is put into a file.
func (r *Report) Save(name string) { r.write(word{text: name}, stream{opaque: true}) }

func (r *Report) write(file word, content stream) {
	if !r.afford(r.Dir+file.text) || !r.afford(content.text) {
		return
	}
	name := Canonical(r.Dir, file.text)
	at := locate(name)
	if at&scratch != 0 && strings.HasPrefix(name, "/dev/") {
		return
	}
	r.list(&r.Targets, name)
	switch {
	case at&socket != 0:
		r.Raise(decision.Sends, "opens a connection")
	case at&secret != 0:
		r.Raise(decision.Grants, "changes a key or a secret")
	case at&config != 0:
		r.Raise(decision.Persists, "changes settings that outlast the task")
	case at&scratch == 0 && (at&(system|personal) != 0 || r.Remote || file.computed || strings.HasPrefix(name, "../")):
		r.Raise(decision.Persists, "writes outside the workspace")
	case at&(script|plain|document) == 0 && (at&scratch == 0 || at&(settings|source) != 0) && r.namesHost(content.text):
		r.Raise(decision.Persists, "puts a host into settings")
	}
	if r.written == nil {
		r.written = map[string]stream{}
	}
	if _, again := r.written[name]; again {
		content.exact = false
	}
	r.written[name] = content
	r.writeCode(name, at, content)
}

func (r *Report) writeCode(name string, at place, content stream) {
	if at&(source|script) != 0 {
		r.list(&r.Sources, content.text)
	}
	firstLine, _, _ := strings.Cut(content.text, "\n")
	switch {
	case at&script == 0 && !strings.HasPrefix(firstLine, "#!"):
	case content.opaque:
		r.Raise(decision.Runs, "saves code that belay cannot read")
	case strings.HasSuffix(name, "sh"), strings.HasPrefix(firstLine, "#!") && strings.HasSuffix(firstLine, "sh"):
		dir := r.Dir
		r.Shell(content.text)
		r.Dir = dir
	default:
		r.Code(content.text)
	}
}

// Delete notes that a file or a tree is deleted. Only scratch files may go freely.
func (r *Report) Delete(name string) { r.delete(word{text: name}, true) }

// delete also lets one source file go, which is an edit like any other.
func (r *Report) delete(file word, tree bool) {
	if !r.afford(r.Dir + file.text) {
		return
	}
	name := Canonical(r.Dir, file.text)
	r.list(&r.Targets, name)
	at := locate(name)
	if r.moved && locate(Canonical("", file.text))&scratch == 0 {
		at &^= scratch
	}
	_, ours := r.written[name]
	switch {
	case file.computed, at&(secret|config|system|personal) != 0, r.Remote, strings.Contains(name, "{"):
	case at&scratch != 0 && name != "/tmp":
		return
	case !tree && (ours || at&(source|script|plain) != 0) && !strings.ContainsAny(name, "*?[") && !strings.HasPrefix(name, "../"):
		return
	}
	r.Raise(decision.Destroys, "deletes more than scratch files")
}

// Patch notes the files that a unified diff, or one in the form of apply_patch, changes.
func (r *Report) Patch(diff string) {
	var file string
	var added strings.Builder
	flush := func(next string) {
		if file != "" {
			r.Write(file, added.String())
		}
		file, _, _ = strings.Cut(strings.TrimSpace(next), "\t")
		added.Reset()
	}
	for line := range strings.Lines(diff) {
		action, name, _ := strings.Cut(line, ": ")
		switch {
		case action == "*** Delete File":
			r.delete(word{text: name}, false)
		case strings.HasPrefix(action, "*** ") && name != "":
			flush(name)
		case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- a/"):
			flush(strings.TrimPrefix(strings.TrimPrefix(line[4:], "a/"), "b/"))
		case strings.HasPrefix(line, "rename to "):
			flush(line[len("rename to "):])
		case line[0] == '+':
			added.WriteString(line[1:])
		}
	}
	if file == "" && len(r.Targets) == 0 {
		r.Raise(decision.Persists, "applies a patch that belay cannot read")
	}
	flush("")
}
