package field

import "strings"

// maxKey bounds an unquoted key, so that a sentence with a colon is not one.
const maxKey = 64

// A block reads YAML in block style, as programs print it. Text with comments,
// anchors or anything else that a field would not cover is not read as YAML.
type block struct {
	text   string
	at     int // the next token
	column int // of that token, or -1 at the end
	out    *sink
}

func readYAML(text string, out *sink) bool {
	b := block{text: text, out: out}
	b.advance(len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text, "\ufeff"), "---\n")))
	if b.column < 0 || !b.dash() && b.keyEnd() < 0 || isMail(text) {
		return false
	}
	ok := b.node(place{}, -1) && b.column < 0
	// One "label: sentence" is prose.
	return ok && (len(out.fields) != 2 || out.count != 2 || !out.fields[0].IsKey || !strings.Contains(out.fields[0].Text+out.fields[1].Text, " "))
}

// isMail reports whether a text is headers, a blank line and a body. The body may
// well look like more keys.
func isMail(text string) bool {
	head, body, _ := strings.Cut(strings.ReplaceAll(text[:min(len(text), 2048)], "\r", ""), "\n\n")
	head = "\n" + strings.ToLower(head)
	body = strings.TrimLeft(body, "\n")
	return body != "" && body[0] != ' ' && (strings.Contains(head, "\nfrom: ") || strings.Contains(head, "\nsubject: "))
}

// advance moves to the first token on a line that starts at or after from.
func (b *block) advance(from int) {
	b.at, b.column = from, 0
	for ; b.at < len(b.text); b.at++ {
		switch b.text[b.at] {
		case '\n':
			b.column = 0
		case ' ':
			b.column++
		case '\r':
		default:
			return
		}
	}
	b.column = -1
}

func (b *block) lineEnd(from int) int {
	if n := strings.IndexByte(b.text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(b.text)
}

func (b *block) blank(i int) bool {
	return i >= len(b.text) || b.text[i] == ' ' || b.text[i] == '\n' || b.text[i] == '\r'
}

func (b *block) dash() bool { return b.text[b.at] == '-' && b.blank(b.at+1) }

// keyEnd returns the index of the colon after the key at b.at, or -1.
func (b *block) keyEnd() int {
	if c := b.text[b.at]; c == '"' || c == '\'' {
		if end := b.quotedEnd(); end > 0 && strings.HasPrefix(b.text[end:], ":") && b.blank(end+1) {
			return end
		}
		return -1
	} else if c == '{' || c == '[' {
		return -1
	}
	for i := b.at + 1; i < min(len(b.text), b.at+maxKey) && b.text[i] != '\n'; i++ {
		if b.text[i] == ':' && b.blank(i+1) {
			return i
		}
	}
	return -1
}

// node reads the value at b.at, whose parent is indented by outer.
func (b *block) node(p place, outer int) bool {
	switch {
	case p.depth > maxDepth, b.out.done:
		return false
	case b.dash():
		return b.sequence(p.open(true))
	case b.keyEnd() >= 0:
		return b.mapping(p.open(false))
	}
	return b.scalar(p, outer)
}

// skip moves past an indicator that ends before from, and reports whether the
// next token is on the same line.
func (b *block) skip(from int) bool {
	start, column := b.at, b.column
	b.advance(from)
	if b.column < 0 || strings.Contains(b.text[from:b.at], "\n") {
		return false
	}
	b.column = column + b.at - start
	return true
}

func (b *block) sequence(p place) bool {
	indent := b.column
	for ; b.column == indent && b.dash(); p.index++ {
		if b.skip(b.at + 1); b.column > indent && !b.node(p, indent) {
			return false
		}
	}
	return b.column <= indent
}

func (b *block) mapping(p place) bool {
	indent := b.column
	for b.column == indent {
		end := b.keyEnd()
		if end < 0 {
			return false
		}
		p.key = decodeScalar(b.text[b.at:end])
		key := p.field(p.key, b.at, end)
		key.IsKey = true
		b.out.add(key)
		if b.skip(end + 1) {
			if !b.scalar(p, indent) {
				return false
			}
		} else if (b.column > indent || b.column == indent && b.dash()) && !b.node(p, indent) {
			return false
		}
	}
	return b.column < indent
}

// scalar reads a value that may go on over lines indented by more than outer.
func (b *block) scalar(p place, outer int) bool {
	start := b.at
	if c := b.text[start]; c == '"' || c == '\'' {
		if end := b.quotedEnd(); end > 0 && strings.TrimSpace(b.text[end:b.lineEnd(end)]) == "" {
			b.out.add(p.field(decodeScalar(b.text[start:end]), start, end))
			b.advance(end)
			return true
		}
		return false
	}
	end := b.lineEnd(start)
	for b.advance(end); b.column > outer; b.advance(end) {
		end = b.lineEnd(b.at)
	}
	raw := strings.TrimRight(b.text[start:end], " \r")
	bracketed := func(plain bool) bool {
		return b.out.try(func(out *sink) bool {
			inner := flow{text: b.text[:start+len(raw)], at: start, plain: plain, out: out}
			return inner.containers(p)
		}, nil)
	}
	if raw == "" || raw[0] != '[' && raw[0] != '{' || !bracketed(false) && (raw[0] != '{' || !bracketed(true)) {
		b.out.add(p.field(decodeScalar(raw), start, start+len(raw)))
	}
	return true
}

// quotedEnd returns the index after the quoted scalar at b.at, or 0.
func (b *block) quotedEnd() int {
	if b.text[b.at] == '"' {
		return closingQuote(b.text, b.at) + 1
	}
	for i := b.at + 1; ; i++ {
		n := strings.IndexByte(b.text[i:], '\'')
		if n < 0 {
			return 0
		}
		if i += n + 1; !strings.HasPrefix(b.text[i:], "'") {
			return i
		}
	}
}

func decodeScalar(raw string) string {
	if raw == "" {
		return ""
	}
	switch raw[0] {
	case '"':
		return unescape(fold(raw[1:len(raw)-1], true))
	case '\'':
		return strings.ReplaceAll(fold(raw[1:len(raw)-1], false), "''", "'")
	case '|', '>':
		if header, body, ok := strings.Cut(raw, "\n"); ok && strings.Trim(header[1:], "+-123456789\r") == "" {
			return dedent(body)
		}
	}
	return fold(raw, false)
}

// fold joins the lines of a scalar: one break is a space, and each further one
// is kept. With escapes, a backslash at the end of a line removes its break.
func fold(raw string, escapes bool) string {
	if !strings.Contains(raw, "\n") {
		return raw
	}
	var out strings.Builder
	out.Grow(len(raw))
	for {
		line, rest, more := strings.Cut(raw, "\n")
		if !more {
			out.WriteString(line)
			return out.String()
		}
		line, raw = strings.TrimRight(line, " \r"), strings.TrimLeft(rest, " \r\n")
		joint := strings.Repeat("\n", strings.Count(rest[:len(rest)-len(raw)], "\n"))
		if escapes && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 {
			line = line[:len(line)-1]
		} else if joint == "" {
			joint = " "
		}
		out.WriteString(line)
		out.WriteString(joint)
	}
}

// dedent removes the indentation of the first line from every line.
func dedent(body string) string {
	first := strings.TrimLeft(body, "\r\n")
	indent := first[:len(first)-len(strings.TrimLeft(first, " "))]
	return strings.ReplaceAll("\n"+body, "\n"+indent, "\n")[1:]
}
