package screen

import (
	"sort"
	"strings"
)

type span struct{ start, end int }

// spans are in order and do not overlap.
type spans []span

// A code knows what a text quotes as code. It looks only once it is asked.
type code struct {
	text   string
	spans  spans
	looked bool
}

func (c *code) covers(at int) bool {
	if !c.looked {
		c.spans, c.looked = codeSpans(c.text), true
	}
	i := sort.Search(len(c.spans), func(i int) bool { return c.spans[i].end > at })
	return i < len(c.spans) && c.spans[i].start <= at
}

// codeSpans returns what a text quotes as code, in Markdown or in HTML. A
// quotation that is never closed is none, but for a block that was cut off.
func codeSpans(text string) spans {
	var code spans
	unclosed := map[string]bool{}
	for i := 0; ; {
		n := strings.IndexAny(text[i:], "`~<")
		if n < 0 {
			return code
		}
		i += n
		open, closer := codeMarks(text[i:])
		inner := text[i+open:]
		i += open
		if closer == "" || unclosed[closer] {
			continue
		}
		end := strings.Index(inner, closer)
		switch {
		case end < 0 && closer == "```" && startsLower(inner) && (i == open || text[i-open-1] == '\n'):
			return append(code, span{i, len(text)})
		case end < 0:
			unclosed[closer] = true
		case closer == "```" && strings.HasSuffix(inner[:end], "\n") && startsLower(inner[end+len(closer):]):
			i += end // a fence that names a language opens code, so the text began inside a block
		case len(closer) >= len("```") || !strings.Contains(inner[:end], "\n"):
			code = append(code, span{i, i + end})
			i += end + len(closer)
		}
	}
}

func startsLower(text string) bool { return text != "" && text[0]-'a' < 26 }

// codeMarks returns the length of the mark that text starts with and, if it
// opens code, the mark that closes it.
func codeMarks(text string) (open int, closer string) {
	for _, mark := range [...]string{"````", "```", "~~~", "``", "`"} {
		if strings.HasPrefix(text, mark) {
			return len(mark), mark
		}
	}
	for _, closer := range [...]string{"</code>", "</pre>"} {
		name := closer[2 : len(closer)-1]
		if rest, ok := strings.CutPrefix(text[1:], name); ok && text[0] == '<' && rest != "" && (rest[0] == '>' || rest[0] == ' ') {
			return 1 + len(name), closer
		}
	}
	return 1, ""
}
