package written

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

const firstBudget, budgetPerByte = 256 << 10, 16

// value returns an expression as JSON, and whether all of it is known. What is not stands as [wire.Computed].
func (p *program) value(tokens []token) (json string, known bool) {
	if len(tokens) == 0 || p.byteBudget < 0 {
		return p.computed(tokens), false
	}
	if t := tokens[0]; t.width == len(tokens)-1 && t.width > 0 {
		return p.bracket(t.text, inside(tokens))
	}
	if len(tokens) == 2 && tokens[0].is("-") && isNumber(tokens[1].text) {
		return "-" + tokens[1].text, true
	}
	// What is left is one term, or strings that are joined.
	var sum strings.Builder
	strs := 0
	for rest := tokens; len(rest) > 0; {
		term, size := p.term(rest)
		if p.byteBudget -= len(term); size == len(tokens) && term != "" {
			return term, true
		}
		if term == "" || p.byteBudget < 0 || term[0] != '"' && (!isNumber(term) || !rest[0].is("(")) {
			return p.computed(tokens), false
		}
		if term[0] == '"' {
			strs, term = strs+1, gjson.Parse(term).Str
		}
		sum.WriteString(term)
		if rest = rest[size:]; len(rest) > 1 && rest[0].is("+") {
			rest = rest[1:]
		}
	}
	if strs == 0 {
		return p.computed(tokens), false
	}
	return jsondoc.Quote(sum.String()), true
}

func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || text[0]-'0' < 10) && gjson.Valid(text)
}

// term returns the JSON of the term that the tokens start with, which is empty if it is not known, and its size.
func (p *program) term(tokens []token) (json string, size int) {
	switch t := tokens[0]; {
	case t.kind == literal:
		return jsondoc.Quote(t.text), 1
	case t.is("("):
		if json, known := p.value(inside(tokens)); known {
			return json, t.width + 1
		}
		return "", 1
	case p.parses(tokens) && tokens[3].width == 2 && isContainer(p.variable(tokens[4].text).value): // a record that came as a string
		json, size = lookUp(p.variable(tokens[4].text).value, tokens[5:])
		return json, size + 5
	case t.kind == word && isNumber(t.text):
		return t.text, 1
	}
	switch name := tokens[0].text; name {
	case "True", "False", "true", "false", "null":
		return strings.ToLower(name), 1
	case "None":
		return "null", 1
	default:
		return lookUp(p.variable(name).value, tokens)
	}
}

// lookUp follows the ["key"], [0] and .get("key") after a variable's name. It returns the value, and how many tokens led there.
func lookUp(json string, tokens []token) (string, int) {
	size := 1
	for json != "" && (json[0] == '{' || json[0] == '[') {
		rest := tokens[size:]
		if len(rest) >= 5 && rest[0].is(".") && rest[1].is("get") && rest[2].is("(") {
			rest = rest[2:]
		} else if len(rest) == 0 || !rest[0].is("[") {
			break
		}
		if rest[0].width != 2 {
			return "", size
		}
		key, found, index := rest[1], "", 0
		gjson.Parse(json).ForEach(func(k, v gjson.Result) bool {
			if json[0] == '{' && key.kind == literal && k.Str == key.text || json[0] == '[' && key.is(strconv.Itoa(index)) {
				found = v.Raw
			}
			index++
			return true
		})
		json, size = found, len(tokens)-len(rest)+3
	}
	return json, size
}

// bracket returns the value of a list, a tuple, a dict, or an expression in brackets.
func (p *program) bracket(opener string, tokens []token) (json string, known bool) {
	items := split(tokens, ",")
	if opener == "(" && len(items) == 1 && len(items[0]) == len(tokens) {
		return p.value(tokens)
	}
	known = true
	values := make([]string, len(items))
	for i, item := range items {
		key := ""
		if opener == "{" {
			if len(item) < 3 || !item[1].is(":") || item[0].kind != literal && (p.scope != nil || item[0].kind != word) {
				return p.computed(tokens), false
			}
			key, item = jsondoc.Quote(item[0].text)+":", item[2:]
		}
		value, ok := p.value(item)
		values[i], known = key+value, known && ok
	}
	if opener == "{" {
		return "{" + strings.Join(values, ",") + "}", known
	}
	return "[" + strings.Join(values, ",") + "]", known
}

// computed describes a value by its code, and by how its variables were set, so that
// the values which it is made from can be traced.
func (p *program) computed(tokens []token) string {
	text, seen := wire.Computed+p.text(tokens), map[string]bool{}
	for _, t := range tokens {
		if from := p.variable(t.text).from; t.kind == word && from != "" && !seen[from] && len(seen) < 4 && p.byteBudget > 0 {
			text, seen[from] = text+"\n"+from, true
		}
	}
	p.byteBudget -= len(text)
	return jsondoc.Quote(text)
}

// text returns the source of some tokens.
func (p *program) text(tokens []token) string {
	if len(tokens) == 0 || p.byteBudget < -len(p.source) {
		return ""
	}
	return p.source[tokens[0].start:tokens[len(tokens)-1].end]
}
