package command

import (
	_ "embed"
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
	r.callFunctions(code, false)
}

// callFunctions reports whether code calls a function that is named for something with stakes.
// A query works on records, and so does code that uses a database's models.
func (r *Report) callFunctions(code string, query bool) (acts bool) {
	if !r.afford(code) {
		return true
	}
	models := among(code, []string{"*.objects.*", "*.query.*", "*prisma.*"})
	for n := range names(code) {
		if models && n.text == "update" { // elsewhere it is a method of maps
			n.text = "save"
		}
		if (n.called() || query && strings.HasPrefix(n.after, " (")) && !n.defined() {
			acts = r.callFunction(n.text, query || models) || acts
		}
	}
	return acts
}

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
