package admin

import (
	"regexp"
	"strings"

	"belay/inspect/visible"
)

// A span is a piece of untrusted text. The template escapes it like any other,
// and only its style depends on what it holds.
type span struct {
	Text              string
	Hidden, Recipient bool
}

// maxMarked bounds the expression that marked builds.
const maxMarked = 20

// marked cuts text into spans, so that what was invisible and the given
// recipients stand out.
func marked(text string, recipients []string) []span {
	text = visible.Text(text)
	expression := `(?i)(⟦[^⟧\n]*⟧)`
	for _, value := range recipients[:min(len(recipients), maxMarked)] {
		if value = strings.TrimSuffix(value, ":443"); value != "" {
			expression += "|" + regexp.QuoteMeta(visible.Line(value))
		}
	}
	var spans []span
	end := 0
	for _, at := range regexp.MustCompile(expression).FindAllStringSubmatchIndex(text, -1) {
		hidden := at[2] >= 0
		spans = append(spans, span{Text: text[end:at[0]]}, span{text[at[0]:at[1]], hidden, !hidden})
		end = at[1]
	}
	return append(spans, span{Text: text[end:]})
}
