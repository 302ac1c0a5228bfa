package field

import (
	"strings"

	"github.com/tidwall/gjson"
)

// maxJSONDepth is how deep gjson reads: it recurses without limit, and reads a
// value again at each level. Deeper JSON is left to [flow].
const maxJSONDepth = 12

// readJSON adds the fields of a text that is one JSON object or array, and reports
// whether it is. ForEach, unlike Get, gives each of a set of duplicate keys.
func readJSON(text string, out *sink) bool {
	root := gjson.Parse(text)
	if root.Type != gjson.JSON || !isShallow(text) || !gjson.Valid(text) {
		return false
	}
	(&flow{text: text, out: out}).json(place{}, root)
	return true
}

func isShallow(text string) bool {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			if i = closingQuote(text, i); i < 0 {
				return false
			}
		case '{', '[':
			if depth++; depth > maxJSONDepth {
				return false
			}
		case '}', ']':
			depth--
		}
	}
	return true
}

func (f *flow) json(p place, container gjson.Result) {
	p = p.open(container.IsArray())
	container.ForEach(func(key, value gjson.Result) bool {
		if !p.in.List {
			p.key = jsonText(&key)
			f.addKey(p, key.Index, key.Index+len(key.Raw))
		}
		if value.Type == gjson.JSON {
			f.json(p, value)
		} else {
			f.at = value.Index + len(value.Raw)
			f.addValue(p, jsonText(&value), value.Index)
		}
		p.index++
		return !f.out.done
	})
}

func jsonText(r *gjson.Result) string {
	switch {
	case r.Type != gjson.String:
		return r.Raw
	case len(r.Str)+2 < len(r.Raw) && strings.Contains(r.Str, "\ufffd"): // gjson drops the escape after a lone surrogate
		return unescape(r.Raw[1 : len(r.Raw)-1])
	}
	return r.Str
}
