package field

import "strings"

// maxEmbedding bounds strings inside strings, each of which is read again.
const maxEmbedding = 4

// A flow reads the bracketed values that gjson does not: Python reprs, JSON Lines,
// and JSON that is very deep or inside a string.
type flow struct {
	text   string
	at     int
	quotes string // of the strings around text
	// plain allows YAML's scalars without quotes. Anyone can type those, so they count
	// as embedded.
	plain bool
	out   *sink
}

func readFlow(text string, out *sink) bool {
	f := flow{text: text, at: len(text) - len(strings.TrimPrefix(text, "\ufeff")), out: out}
	if f.peek() == '"' {
		return f.value(place{}) && f.peek() == 0 && f.at == len(text)
	}
	return f.containers(place{})
}

// containers reads one or more bracketed values, up to the end of the text.
func (f *flow) containers(p place) bool {
	for {
		f.peek()
		name := f.bareEnd()
		if name == len(f.text) || !strings.ContainsRune("{[(", rune(f.text[name])) || !f.value(p) {
			return false
		}
		if f.peek(); f.at == len(f.text) {
			return true
		}
	}
}

// readAttributes reads the `id=1 name='x'` that Python prints for a model object.
func readAttributes(text string, out *sink) bool {
	f := flow{text: text, out: out}
	p := place{}.open(false)
	for f.peek(); f.at < len(f.text); f.peek() {
		end := f.bareEnd()
		if end == f.at || !strings.HasPrefix(f.text[end:], "=") || !f.item(p) {
			return false
		}
	}
	return out.count > 2
}

// peek skips white space and returns the next byte, or 0 at the end.
func (f *flow) peek() byte {
	for ; f.at < len(f.text); f.at++ {
		if c := f.text[f.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// bareEnd returns the end of the number, constant or name at f.at.
func (f *flow) bareEnd() int {
	i := f.at
	for ; i < len(f.text); i++ {
		c := f.text[i]
		if lower := c | 0x20; (lower < 'a' || lower > 'z') && (c < '0' || c > '9') && c != '_' && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	return i
}

func (f *flow) value(p place) bool {
	c := f.peek()
	start, end := f.at, f.bareEnd()
	switch {
	case p.depth > maxDepth, f.out.done:
		return false
	case c == '{' || c == '[' || c == '(' || c == '<':
		return f.container(p)
	case end < len(f.text) && f.text[end] == '(': // a constructor
		f.at = end
		return f.container(p)
	}
	text, ok := f.scalar()
	if ok {
		f.addValue(p, text, start)
	}
	return ok
}

// addValue adds the scalar that was read from start to f.at.
func (f *flow) addValue(p place, text string, start int) {
	if !f.embedded(p, text, start) {
		field := p.field(text, start, f.at)
		field.quotes = f.quotes
		f.out.add(field)
	}
}

func (f *flow) addKey(p place, start, end int) {
	field := p.field(p.key, start, end)
	field.IsKey, field.quotes = true, f.quotes
	f.out.add(field)
}

func (f *flow) scalar() (string, bool) {
	start := f.at
	if c := f.peek(); c != '"' && c != '\'' {
		for f.at = f.bareEnd(); f.plain && f.at < len(f.text) && !strings.ContainsRune(",[]{}\n", rune(f.text[f.at])) && !strings.HasPrefix(f.text[f.at:], ": "); {
			f.at++
		}
		return strings.TrimRight(f.text[start:f.at], " \r"), f.at > start
	}
	end := closingQuote(f.text, start)
	if end < 0 {
		return "", false
	}
	f.at = end + 1
	return unescape(f.text[start+1 : end]), true
}

// container reads from an opening bracket to its closing one. Angle brackets
// are those of a Python enum.
func (f *flow) container(p place) bool {
	kind := strings.IndexByte("{[(<", f.text[f.at])
	f.at++
	p = p.open(kind != 0)
	p.in.Embedded = f.quotes != "" || f.plain
	for ; f.peek() != "}])>"[kind]; p.index++ {
		if !f.item(p) {
			return false
		}
		if c := f.peek(); c == ',' {
			f.at++
		} else if c != "}])>"[kind] {
			return false
		}
	}
	f.at++
	return true
}

// item reads a value, with its key if it has one.
func (f *flow) item(p place) bool {
	f.peek()
	start := f.at
	if key, ok := f.scalar(); ok {
		end := f.at
		if c := f.peek(); c == ':' || c == '=' {
			f.at++
			p.in.List, p.key = false, key
			f.addKey(p, start, end)
			return f.value(p)
		}
	}
	f.at = start
	return f.value(p)
}

// embedded adds the fields of a string that holds bracketed values, and
// reports whether it does. The string was read from start to f.at.
func (f *flow) embedded(p place, text string, start int) bool {
	trimmed := strings.TrimSpace(text)
	if len(trimmed) < 3 || trimmed[0] != '{' && trimmed[0] != '[' || len(f.quotes) == maxEmbedding {
		return false
	}
	quotes, c := f.text[start:start+1]+f.quotes, cursor{raw: f.text[start+1 : f.at-1]}
	return f.out.try(func(out *sink) bool {
		inner := flow{text: text, quotes: quotes, out: out}
		return inner.containers(p) && out.count > 0
	}, func(field Field) Field {
		field.Start = start + 1 + c.seek(field.Start)
		field.End = start + 1 + c.seek(field.End)
		return field
	})
}
