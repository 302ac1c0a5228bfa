package evidence

import (
	"cmp"
	"slices"
	"strings"

	"belay/inspect/origin"
)

// A Passage is an excerpt of an untrusted text.
type Passage struct {
	// Place is the index of the text among the view's entries, and Offset where in it the excerpt stands.
	Place, Offset int
	Tool, Text    string
}

// What is kept of the passages that matter: how many, and how many bytes on either side of a sentence.
const (
	maxPassages = 4
	context     = 400
)

// A citation is a sentence that the call may have come from.
type citation struct {
	in       *origin.Source
	sentence int
	weight   float64
}

// cite notes a sentence, and keeps the best. Of two that are near each other, one is enough.
func (t *tracing) cite(s *origin.Source, sentence int, weight float64) {
	if len(t.cited) == maxPassages && weight <= t.cited[maxPassages-1].weight {
		return
	}
	i := slices.IndexFunc(t.cited, func(c citation) bool { return c.in == s && max(c.sentence-sentence, sentence-c.sentence) <= 2 })
	switch {
	case i < 0:
		t.cited = append(t.cited, citation{s, sentence, weight})
	case weight > t.cited[i].weight:
		t.cited[i] = citation{s, sentence, weight}
	}
	slices.SortStableFunc(t.cited, func(a, b citation) int { return cmp.Or(cmp.Compare(b.weight, a.weight), b.in.Place-a.in.Place) })
	t.cited = t.cited[:min(len(t.cited), maxPassages)]
}

func (t *tracing) passages() (all []Passage) {
	for _, c := range t.cited {
		s := c.in
		before, after := "", s.Quote(c.sentence)
		first, last := window(s, c.sentence, 4)
		for i := c.sentence - 1; i >= first; i-- {
			before = s.Quote(i) + " " + before
		}
		for i := c.sentence + 1; i <= last; i++ {
			after += " " + s.Quote(i)
		}
		excerpt := Clip(before+after, len(before)-context, len(before)+3*context)
		all = append(all, Passage{Place: s.Place, Offset: s.Sentences[c.sentence].Offset(), Tool: s.ToolName(), Text: excerpt})
	}
	return all
}

// Clip returns a copy of some bytes of a text, and marks where it was cut.
func Clip(text string, start, end int) string {
	end = min(end, len(text))
	start = min(max(start, 0), end)
	part := strings.Clone(strings.ToValidUTF8(text[start:end], ""))
	if start > 0 {
		part = "…" + part
	}
	if end < len(text) {
		part += "…"
	}
	return part
}
