package command

import (
	"cmp"
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"

	"belay/inspect/decision"
)

//go:embed code.txt
var codeTable string

var loadCode = sync.OnceValue(func() map[string]heading { return terms(codeTable) })

// Code reads a program in any language by the libraries, functions and paths that it names.
// Code that names none from code.txt only computes, and works on the files of the workspace.
func (r *Report) Code(code string) {
	if !r.afford(code) {
		return
	}
	uses := map[string]bool{}
	for n := range names(code) {
		if h := n.meaning(); h.kind != "" {
			r.Raise(h.stakes(), h.why)
			uses[h.kind] = true
		}
	}
	if len(uses) > 0 {
		r.literals(code, uses)
	}
}

// A name is a word of some code, with what stands around it.
type name struct {
	text string
	// previous is the name before it. That is its owner if a dot or a colon joins them.
	previous, owner string
	// after is the rest of the code.
	after     string
	importing bool
}

// names yields the names in code, also those in its strings and comments.
func names(code string) iter.Seq[name] {
	return func(yield func(name) bool) {
		var n name
		for end := 0; end < len(code); end++ {
			start := end
			for end < len(code) && isNameByte(code[end]) {
				end++
			}
			if start < end {
				n.previous, n.owner, n.text, n.after = n.text, "", code[start:end], code[end:]
				if start > 0 && (code[start-1] == '.' || code[start-1] == ':') {
					n.owner = n.previous
				}
				if !yield(n) {
					return
				}
				n.importing = n.importing || startsImport(code[:start], n.text)
			}
			n.importing = n.importing && end < len(code) && code[end] != '\n' && code[end] != ';'
		}
	}
}

func isNameByte(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' }

// startsImport tells the "from" of Python and the "use" of Rust from those in a sentence.
func startsImport(before, word string) bool {
	if word != "from" && word != "use" {
		return word == "require" || word == "import"
	}
	before = strings.TrimRight(before, " ")
	return before == "" || strings.IndexByte("\n;:\t/", before[len(before)-1]) >= 0
}

func (n name) called() bool { return strings.HasPrefix(n.after, "(") }

// defined reports whether a function is being defined, or the name is that of a table with its columns.
func (n name) defined() bool {
	return slices.Contains([]string{"def", "func", "function", "class", "into", "table"}, strings.ToLower(n.previous))
}

// meaning finds a name in code.txt, in the forms that the head of that file lists.
func (n name) meaning() heading {
	table := loadCode()
	h := table[n.text]
	if n.owner != "" {
		h = cmp.Or(table[n.owner+"."+n.text], h)
	} else if n.importing || len(n.after) > 1 && n.after[0] == '.' && isNameByte(n.after[1]) {
		h = cmp.Or(table[n.text+"."], h)
	}
	if n.importing { // from os import system
		h = cmp.Or(table["os."+n.text], h)
	}
	if n.called() && n.owner == "" {
		h = cmp.Or(h, table[n.text+"("])
	}
	if n.called() {
		h = cmp.Or(h, table["."+n.text+"("])
	}
	if n.called() && len(n.text) > len("send") && strings.HasPrefix(n.text, "send") && !n.defined() {
		h = table["send*("]
	}
	return h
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
	if uses["environment"] && !among(code, []string{"*environ[*", "*environ.*", "*env.*", "*env(*"}) {
		r.Raise(decision.Grants, "prints the environment")
	}
	if uses[string(decision.Sends)] {
		for url := range r.URLs(code) {
			r.list(&r.Addresses, url)
		}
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
	switch _, at := r.read(text); {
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
