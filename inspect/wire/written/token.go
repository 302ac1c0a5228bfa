package written

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The kinds of a token.
const (
	mark    = iota // a bracket, an operator, or the end of a statement
	word           // a name, a keyword or a number
	literal        // a string, whose text is decoded
)

// A token is a piece of Python.
type token struct {
	kind int
	text string
	// start and end are its place in the source. An opening bracket is closed by the token that stands width after it.
	start, end, width int
}

func (t token) is(text string) bool { return t.kind != literal && t.text == text }

func inName(r rune) bool {
	return r == '_' || r > unicode.MaxASCII && !unicode.IsSpace(r) || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// maxTokens bounds the memory that one piece of code takes.
const maxTokens = 100_000

type tokeniser struct {
	source string
	tokens []token
	// open has the indexes of the brackets that are not closed yet.
	open   []int
	broken bool
}

// tokenise cuts up Python, and reports whether its strings and brackets are all closed.
// An f-string comes out as the sum of its pieces in brackets.
func tokenise(source string) ([]token, bool) {
	t := &tokeniser{source: source}
	t.scan(0, len(source), true)
	return t.tokens, !t.broken && len(t.open) == 0
}

func (t *tokeniser) scan(at, end int, comments bool) {
	for at < end && !t.broken {
		rest := t.source[at:end]
		name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, inName))]
		switch after := rest[len(name):]; {
		case after != "" && (after[0] == '"' || after[0] == '\'') && len(name) <= 2 && strings.Trim(name, "rRbBuUfFtT") == "":
			at = t.string(at, end, strings.ToLower(name))
		case name != "":
			if unicode.IsDigit(rune(name[0])) && strings.HasPrefix(after, ".") {
				name = rest[:len(rest)-len(strings.TrimLeftFunc(after[1:], inName))]
			}
			t.broken = t.broken || name[0] <= '9' && strings.HasSuffix(name, "for") // Python reads "1for" as two words
			at = t.add(word, norm.NFKC.String(name), at, at+len(name))              // as Python reads names
		case rest[0] == '#' && comments:
			at = end - len(strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && r != '\r' }))
		case strings.HasPrefix(rest, "\\\n"):
			at += 2
		default:
			at = t.mark(at, rest)
		}
	}
}

func (t *tokeniser) mark(at int, rest string) int {
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case (r == '\n' || r == '\r') && len(t.open) == 0:
		return t.add(mark, "\n", at, at+1)
	case unicode.IsSpace(r):
		return at + size
	case len(rest) > 1 && slices.Contains([]string{"==", "!=", "<=", ">=", ":=", "<<", ">>", "**", "->"}, rest[:2]):
		size = 2
	}
	return t.add(mark, rest[:size], at, at+size)
}

func (t *tokeniser) add(kind int, text string, start, end int) int {
	switch last := len(t.open) - 1; {
	case kind != mark:
	case strings.ContainsAny(text, "([{"):
		t.open = append(t.open, len(t.tokens))
	case strings.ContainsAny(text, ")]}") && last < 0:
		t.broken = true
	case strings.ContainsAny(text, ")]}"):
		t.tokens[t.open[last]].width, t.open = len(t.tokens)-t.open[last], t.open[:last]
	}
	t.tokens = append(t.tokens, token{kind: kind, text: text, start: start, end: end})
	t.broken = t.broken || len(t.open) > maxDepth || len(t.tokens) > maxTokens
	return end
}

// endOfString returns where a string's closing quote stands, or the length of the text.
func endOfString(text string, at int, quote string) int {
	for ; at < len(text) && (text[at] != quote[0] || !strings.HasPrefix(text[at:], quote)); at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return min(at, len(text))
}

// string adds a string, which may have a line break in it: lenient JSON has those.
func (t *tokeniser) string(start, limit int, prefix string) int {
	at := start + len(prefix)
	quote := t.source[at : at+1]
	if strings.HasPrefix(t.source[at:limit], quote+quote+quote) {
		quote = t.source[at : at+3]
	}
	at += len(quote)
	end, raw := endOfString(t.source[:limit], at, quote), strings.Contains(prefix, "r")
	if end == limit {
		t.broken = true
		return limit
	}
	if !strings.ContainsAny(prefix, "ft") {
		return t.add(literal, t.decode(t.source[at:end], raw), start, end+len(quote))
	}
	t.add(mark, "(", start, at)
	for at < end && !t.broken {
		at = t.field(at, end, raw)
	}
	t.add(literal, "", end, end)
	return t.add(mark, ")", end, end+len(quote))
}

// field adds an f-string's text up to its next field, and then that field.
func (t *tokeniser) field(at, end int, raw bool) int {
	text, _, found := strings.Cut(t.source[at:end], "{")
	at = t.add(literal, strings.ReplaceAll(t.decode(text, raw), "}}", "}"), at, at+len(text))
	if !found {
		return at
	}
	if strings.HasPrefix(t.source[at:end], "{{") {
		return t.add(literal, "{", at, at+2)
	}
	size := closing(t.source[at:end])
	if size == 0 {
		t.broken = true
		return end
	}
	t.add(mark, "(", at, at+1)
	t.scan(at+1, at+size-1, false)
	return t.add(mark, ")", at+size-1, at+size)
}

// decode undoes a string's escapes. A character that goes by its name breaks the reading.
func (t *tokeniser) decode(text string, raw bool) string {
	if raw || !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, `\`)
		if out.WriteString(before); !found || rest == "" {
			return out.String()
		}
		digits := len(rest[:min(len(rest), 3)]) - len(strings.TrimLeft(rest[:min(len(rest), 3)], "01234567"))
		r, _, tail, err := strconv.UnquoteChar(text[len(before):], 0)
		switch t.broken = t.broken || strings.HasPrefix(rest, "N{"); {
		case digits > 0:
			n, _ := strconv.ParseInt(rest[:digits], 8, 32)
			out.WriteRune(rune(n))
			text = rest[digits:]
		case err == nil:
			out.WriteRune(r)
			text = tail
		case rest[0] == '\n':
			text = rest[1:]
		case strings.IndexByte(`'"/`, rest[0]) >= 0:
			text = rest
		default:
			out.WriteByte('\\')
			text = rest
		}
	}
}

// inside returns what stands in the bracket that the tokens start with.
func inside(tokens []token) []token { return tokens[1:max(1, tokens[0].width)] }

// split cuts tokens at each separator that is in no bracket, and leaves out the empty pieces.
func split(tokens []token, separators ...string) (pieces [][]token) {
	start := 0
	for i := 0; i <= len(tokens); i++ {
		if i < len(tokens) && !slices.ContainsFunc(separators, tokens[i].is) {
			i += tokens[i].width
			continue
		}
		if i > start {
			pieces = append(pieces, tokens[start:i])
		}
		start = i + 1
	}
	return pieces
}
