package written

import (
	"maps"
	"slices"
	"strings"
)

// A variable is what is known of a name in Python.
type variable struct {
	// value is JSON, or empty if it is not known.
	value string
	// from is the start of the statements that set it.
	from string
	// sets counts those statements, and shared means that a function may set it at any time.
	sets   int
	shared bool
	// defers means that it is a function, and calls are then the tools that using it may call.
	defers bool
	calls  []string
}

// A scope is the variables that the earlier steps of a conversation have left.
type scope struct {
	variables  map[string]variable
	byteBudget int
	// defers means that there is a function, which could change any list or dict.
	defers bool
	// latest is the program that was read last, and last the one that ran last.
	latest, last *program
}

// commit notes that the latest program ran. It may have stopped anywhere, so a name that it
// gave a second value has neither. Nor is a list kept, which it may have changed.
func (s *scope) commit() {
	if s.last, s.latest = s.latest, nil; s.last == nil {
		return
	}
	if s.variables == nil {
		s.variables = map[string]variable{}
	}
	s.byteBudget = s.last.byteBudget
	for name, v := range s.last.own {
		if old, ok := s.variables[name]; ok && old.value != v.value || isContainer(v.value) {
			v.value = ""
		}
		if v.defers {
			s.defers = true
			v.calls = slices.Concat(s.variables[name].calls, slices.Sorted(maps.Keys(s.last.called)))
			slices.Sort(v.calls)
			v.calls = slices.Compact(v.calls)
		}
		s.variables[name] = v
	}
}

// observe learns a variable's value from a step that did no more than to set and print it.
func (s *scope) observe(printed string) {
	if s.last == nil || len(s.last.statements) != 2 {
		return
	}
	set, show := s.last.statements[0], s.last.statements[1]
	if len(set) < 5 || !set[1].is("=") || len(show) != 4 || !show[0].is("print") || !show[2].is(set[0].text) {
		return
	}
	call := set[2:]
	if s.last.parses(call) && call[3].width == len(call)-4 {
		call = inside(call[3:])
	}
	if len(call) < 3 || call[1].width != len(call)-2 || !s.last.called[call[0].text] {
		return
	}
	printed = strings.TrimSpace(printed)
	if object, size := readObject(printed); strings.HasPrefix(printed, "{") && size == len(printed) && s.variables["print"].from == "" {
		s.variables[set[0].text] = variable{value: object, from: s.variables[set[0].text].from}
	}
}

func (p *program) variable(name string) variable {
	if v, ok := p.own[name]; ok || p.scope == nil {
		return v
	}
	return p.scope.variables[name]
}

// findVariables notes every name that the program may set or change, before any of it is evaluated:
// a loop or a function can use a value that is set further down.
func (p *program) findVariables() {
	for _, statement := range p.statements {
		from := p.text(statement)
		from = strings.ToValidUTF8(from[:min(len(from), 400)], "")
		defers := p.defers(statement)
		for _, name := range targets(statement) {
			v := p.variable(name)
			if _, ok := p.own[name]; !ok {
				v.sets, v.from = 0, ""
			}
			if v.value, v.sets = "", v.sets+1; v.sets <= 4 {
				v.from = strings.TrimPrefix(v.from+"\n"+from, "\n")
			}
			v.shared = v.shared || statement[0].is("global") || statement[0].is("nonlocal")
			v.defers = v.defers || defers
			p.own[name] = v
		}
	}
	for i, t := range p.tokens {
		if t.kind == word {
			p.uses[t.text] = append(p.uses[t.text], i)
		}
	}
	for name := range p.uses {
		if v := p.variable(name); isContainer(v.value) && (p.scope.defers || p.escapes(name, v.value) > 0) {
			v.value = ""
			p.own[name] = v
		}
	}
}

// escapes counts the uses of a list or a dict that could change it: all but printing it, parsing it, and reading a plain value.
func (p *program) escapes(name, value string) (n int) {
	for _, i := range p.uses[name] {
		if i >= 2 && p.tokens[i-1].width == 2 && p.tokens[i-2].is("print") || i >= 4 && p.parses(p.tokens[i-4:]) {
			continue
		}
		if p.byteBudget -= len(value) / budgetPerByte; p.byteBudget < 0 {
			return len(p.uses[name])
		}
		if found, _ := lookUp(value, p.tokens[i:]); found == "" || isContainer(found) {
			n++
		}
	}
	return n
}

// parses reports whether the tokens start with a call of json.loads.
func (p *program) parses(tokens []token) bool {
	return len(tokens) > 4 && tokens[0].is("json") && tokens[1].is(".") && tokens[2].is("loads") && tokens[3].is("(") && p.variable("json").from == ""
}

func isContainer(json string) bool {
	return strings.HasPrefix(json, "{") || strings.HasPrefix(json, "[")
}

// defers reports whether a statement makes something that can call a tool in a later step.
func (p *program) defers(statement []token) bool {
	for i, t := range statement {
		if t.is("def") || t.is("class") || t.is("lambda") || t.kind == word && (i+1 == len(statement) || !statement[i+1].is("(")) && (p.convention.declares(t.text) || p.variable(t.text).defers) {
			return true
		}
	}
	return false
}

// targets returns the names that a statement may set, and perhaps a few more.
func targets(statement []token) (names []string) {
	assigned := 0
	for i := 0; i < len(statement); i += statement[i].width + 1 {
		if statement[i].is("=") {
			assigned = i
		}
	}
	until := ""
	for i, t := range statement {
		switch {
		case until != "" && t.is(until):
			until = ""
		case t.is("for"):
			until = "in"
		case t.is("def"), t.is("class"), t.is("lambda"), t.is("as"):
			until = ":"
		case t.is("import"), t.is("global"), t.is("nonlocal"), t.is("del"), i == 0 && t.is("case") && assigned != 1:
			until = "\n"
		case t.kind == word && (until != "" || i < assigned || i+1 < len(statement) && statement[i+1].is(":=")):
			names = append(names, t.text)
		}
	}
	return names
}

// assign gives a name its value, if a statement that always runs is the only one to set it.
func (p *program) assign(statement []token) {
	first := statement[0]
	v := p.own[first.text]
	if len(statement) < 3 || first.kind != word || !statement[1].is("=") || v.sets != 1 || v.shared {
		return
	}
	if before := p.source[:first.start]; before != "" && (!strings.HasSuffix(before, "\n") || strings.HasSuffix(before, "\\\n")) {
		return
	}
	if value, known := p.value(statement[2:]); known && (!isContainer(value) || !p.scope.defers && (len(p.uses[first.text]) <= 2 || p.escapes(first.text, value) == 1)) {
		v.value = value
		p.own[first.text] = v
	}
}
