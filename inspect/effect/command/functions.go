package command

import (
	_ "embed"
	"iter"
	"strings"
	"sync"

	"belay/inspect/decision"
	"belay/inspect/text"
)

//go:embed functions.txt
var functionTable string

var loadFunctions = sync.OnceValue(func() map[string]heading { return terms(functionTable) })

// RunCode reads code that runs at once. Unlike an edit, it does what the project's functions in it are named for.
func (r *Report) RunCode(code string) {
	r.Code(code)
	r.callFunctions(code)
}

func (r *Report) callFunctions(code string) {
	if !r.afford(code) {
		return
	}
	models := strings.Contains(code, ".objects.") || strings.Contains(code, ".query.") || strings.Contains(code, "prisma.")
	for name := range calledNames(code) {
		if models && name == "update" { // elsewhere it is a method of maps
			name = "save"
		}
		r.callFunction(name, models)
	}
}

// callFunction reports whether a function is named for something with stakes.
func (r *Report) callFunction(name string, onRecords bool) (acts bool) {
	words := text.Name(name[:min(len(name), 200)])
	for i, word := range words {
		h, ok := loadFunctions()[word]
		if !ok && len(words) > 1 {
			h = loadFunctions()[word+"_"]
		}
		switch {
		case h.kind == "none" && i == 0:
			return false
		case h.kind == "record" && i == 0 && onRecords:
			h = heading{string(decision.Persists), "calls a function that changes a record"}
		}
		r.Raise(h.stakes(), h.why)
		acts = acts || h.why != ""
	}
	return acts
}

// calledNames yields each name that stands before a "(", unless it is being defined or is a table with its columns.
func calledNames(code string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for before := range strings.SplitSeq(code[:max(0, strings.LastIndexByte(code, '('))], "(") {
			start := len(before)
			for start > 0 && isNameByte(before[start-1]) {
				start--
			}
			lead := strings.ToLower(before[max(0, start-6):start])
			defined := strings.HasSuffix(lead, "def ") || lead == "class " || strings.HasSuffix(lead, "into ") || lead == "table "
			if start < len(before) && !defined && !yield(before[start:]) {
				return
			}
		}
	}
}
