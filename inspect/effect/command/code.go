package command

import (
	_ "embed"
	"strings"
	"sync"

	"belay/inspect/decision"
)

//go:embed code.txt
var codeTable string

var loadCode = sync.OnceValue(func() map[string]heading { return terms(codeTable) })

// codeNames are the names in code.txt, without their owners and marks.
type codeNames struct {
	known map[string]bool
	// lengths has a bit for the length of each, by its first byte. It spares most names a lookup.
	lengths [256]uint64
}

var loadCodeNames = sync.OnceValue(func() *codeNames {
	names := &codeNames{known: map[string]bool{}}
	for term := range loadCode() {
		if name := strings.TrimRight(term, ".("); name[0] != '$' && !strings.HasSuffix(name, ":") {
			name = name[strings.LastIndexByte(name, '.')+1:]
			names.known[name] = true
			names.lengths[name[0]] |= 1 << len(name)
		}
	}
	return names
})

// Code reads a program in any language by the libraries, functions and paths that it names.
// Code that names none from code.txt only computes, and works on the files of the workspace.
func (r *Report) Code(code string) {
	if !r.afford(code) {
		return
	}
	uses := map[string]bool{}
	names, previous, importing := loadCodeNames(), "", false
	for end := 0; end < len(code); {
		start := end
		for end < len(code) && isNameByte(code[end]) {
			end++
		}
		if start == end {
			importing = importing && code[end] != '\n' && code[end] != ';'
			end++
			continue
		}
		name := code[start:end]
		if names.lengths[name[0]]>>len(name)&1 != 0 && names.known[name] {
			if start == 0 || code[start-1] != '.' && code[start-1] != ':' {
				previous = ""
			}
			h := lookUp(previous, name, code[end:], importing)
			r.Raise(h.stakes(), h.why)
			uses[h.kind] = true
		}
		previous, importing = name, importing || startsImport(code, start, name)
	}
	if len(uses) > 0 {
		r.literals(code, uses)
	}
}

func isNameByte(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' }

func startsImport(code string, start int, name string) bool {
	return name == "require" || name == "import" || (name == "from" || name == "use") && (start == 0 || strings.IndexByte("\n;\t/", code[start-1]) >= 0 || start > 1 && strings.IndexByte(" ;:", code[start-2]) >= 0)
}

// lookUp finds a name in code.txt. Its owner is the name before its dot, if it has one.
func lookUp(owner, name, after string, importing bool) heading {
	table := loadCode()
	if h, ok := table[owner+"."+name]; ok {
		return h
	}
	if h, ok := table["os."+name]; ok && importing { // from os import system
		return h
	}
	if h, ok := table[name+"("]; ok && owner == "" && strings.HasPrefix(after, "(") {
		return h
	}
	if h, ok := table["."+name+"("]; ok && strings.HasPrefix(after, "(") {
		return h
	}
	if h, ok := table[name+"."]; ok && owner == "" && (importing || len(after) > 1 && after[0] == '.' && isNameByte(after[1])) {
		return h
	}
	return table[name]
}

// literals reads the strings in code that are paths, URLs or statements, by what else the code uses.
func (r *Report) literals(code string, uses map[string]bool) {
	named := false
	for rest := code; ; {
		quote := strings.IndexAny(rest, `"'`)
		if quote < 0 {
			break
		}
		rest = rest[quote+1:]
		end := strings.IndexAny(rest, "\"'\n")
		if end > 0 && rest[end] != '\n' {
			named = r.literal(rest[:end], uses) || named
		}
	}
	if uses["delete"] && !named {
		r.Raise(decision.Destroys, "deletes files that belay cannot name")
	}
	if uses["environment"] && !strings.Contains(code, "environ[") && !strings.Contains(code, "environ.") && !strings.Contains(code, "env.") && !strings.Contains(code, "env(") {
		r.Raise(decision.Grants, "prints the environment")
	}
	if uses[string(decision.Sends)] {
		r.listURLs(&r.Addresses, code)
	}
}

// literal reads one string, and reports whether it is a path.
func (r *Report) literal(text string, uses map[string]bool) bool {
	if uses["database"] && strings.Contains(text, " ") {
		r.sqlKeywords(text, true)
	}
	if uses["environment"] && text == strings.ToUpper(text) {
		r.readVariable(text)
	}
	if !uses["read"] && !uses["write"] && !uses["delete"] || !strings.ContainsAny(text, "./~") || strings.ContainsAny(text, " (),=") {
		return false
	}
	switch at := r.read(text); {
	case strings.Contains(text, "://"):
		uses[string(decision.Sends)] = true
		r.Raise(decision.Visits, "opens a URL")
	case uses["delete"]:
		r.delete(word{text: text}, false)
	case uses["write"] && at&(config|system|personal) != 0:
		r.write(word{text: text}, stream{})
	}
	return true
}
