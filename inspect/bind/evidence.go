package bind

import (
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// What a person is shown of a held call, in bytes and passages.
const (
	maxArguments = 16 << 10
	maxRequest   = 4 << 10
	maxExcerpts  = 3
)

// A citation is a sentence that a recipient or an order came from.
type citation struct {
	source   *source
	sentence int
}

// cite notes a sentence as evidence. Later ones come first, as an order is
// traced last.
func (tr *tracer) cite(s *source, sentence int) {
	tr.cited = slices.DeleteFunc(tr.cited, func(c citation) bool { return c.source.fieldOf(c.sentence) == s.fieldOf(sentence) })
	tr.cited = slices.Insert(tr.cited[:min(len(tr.cited), maxExcerpts-1)], 0, citation{s, sentence})
}

// Evidence returns the text that explains a held call to a person.
func (b *Binder) Evidence(view *task.View, call wire.Call) decision.Evidence {
	tr := b.tracer(view, call)
	tr.trace(call)
	var asked []string
	for _, m := range tr.user.messages {
		asked = append(asked, strings.TrimSpace(m.passage.Text))
	}
	request := strings.Join(asked, "\n\n")
	e := decision.Evidence{
		Arguments: clip(call.Args, 0, maxArguments),
		Request:   clip(request, len(request)-maxRequest, len(request)),
	}
	for _, c := range tr.cited {
		at := &c.source.Sentences[c.sentence]
		text := clip(c.source.fieldOf(c.sentence).Text, at.Start-reach/2, min(at.End, at.Start+reach)+reach/2)
		e.Passages = append(e.Passages, decision.Excerpt{Tool: c.source.tool(), Text: text})
	}
	return e
}

// clip returns a copy of some bytes of a text, and marks where it was cut.
func clip(text string, start, end int) string {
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
