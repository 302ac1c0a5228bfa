package gemini

import (
	"cmp"
	"strings"

	"belay/inspect/wire/jsondoc"
)

// joinArgs builds arguments from Vertex's lists of paths and values.
func joinArgs(lists string) string {
	root := jsondoc.Parse([]byte("[" + strings.TrimSuffix(lists, ",") + "]"))
	root.AcceptSnakeCase()
	var args argument
	for _, list := range root.Items() {
		for _, partial := range list.Items() {
			leaf := args.at(partial.Get("jsonPath").Text())
			leaf.text = append(leaf.text, partial.Get("stringValue").Text()...)
			leaf.literal = cmp.Or(partial.Get("numberValue").Raw(), partial.Get("boolValue").Raw())
		}
	}
	return string(args.appendJSON(nil))
}

// An argument is a value under construction. Arrays are built as objects that
// are keyed by position.
type argument struct {
	text     []byte
	literal  string
	isArray  bool
	keys     []string
	children map[string]*argument
}

// maxSteps is where a path is cut, so that the value is not nested without bound.
const maxSteps = 64

// at finds or makes the value at a path such as $.to[0].email.
func (a *argument) at(path string) *argument {
	steps := strings.FieldsFunc(strings.TrimPrefix(path, "$"), func(r rune) bool { return r == '.' || r == '[' })
	for _, step := range steps[:min(len(steps), maxSteps)] {
		key := strings.Trim(step, `]'"`)
		a.isArray = step == key+"]"
		if a.children == nil {
			a.children = map[string]*argument{}
		}
		if a.children[key] == nil {
			a.keys, a.children[key] = append(a.keys, key), &argument{}
		}
		a = a.children[key]
	}
	return a
}

func (a *argument) appendJSON(out []byte) []byte {
	if a.keys == nil {
		return append(out, cmp.Or(a.literal, jsondoc.Quote(string(a.text)))...)
	}
	brackets := "{}"
	if a.isArray {
		brackets = "[]"
	}
	separator := brackets[0]
	for _, key := range a.keys {
		out, separator = append(out, separator), ','
		if !a.isArray {
			out = append(out, jsondoc.Quote(key)+":"...)
		}
		out = a.children[key].appendJSON(out)
	}
	return append(out, brackets[1])
}
