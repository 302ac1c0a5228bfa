package task

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"belay/inspect/decision"
	"belay/inspect/markup"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// A Mark encloses quoted text in a prompt. With no Close, the text runs to the
// end of the message.
type Mark struct{ Open, Close string }

//go:embed marks.txt
var markLines string

// loadMarks returns the built-in marks by the label of their line.
var loadMarks = sync.OnceValue(func() map[string][]string {
	marks := map[string][]string{}
	for line := range strings.Lines(markLines) {
		kind, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if kind == "tags" {
			marks[kind] = append(marks[kind], strings.Fields(value)...)
		} else {
			marks[kind] = append(marks[kind], value)
		}
	}
	return marks
})

// opensWith returns the mark of a kind that a line starts with, or "".
func opensWith(line, kind string) string {
	for _, mark := range loadMarks()[kind] {
		if len(line) >= len(mark) && strings.EqualFold(line[:len(mark)], mark) {
			return mark
		}
	}
	return ""
}

// quotedSpans returns what a prompt marks as quoted. Labels count only in a user's
// message: a system prompt has them to explain them.
func quotedSpans(text string, role wire.Role, marks []Mark) []wire.Span {
	spans := tagged(text)
	if role == wire.User {
		spans = append(spans, labelled(text)...)
	}
	for _, m := range marks {
		if start := strings.Index(text, m.Open); start >= 0 {
			end := len(text)
			if last := strings.LastIndex(text, m.Close); m.Close != "" && last > start {
				end = last + len(m.Close)
			}
			spans = append(spans, wire.Span{Start: start, End: end})
		}
	}
	return spans
}

// tagged returns what stands between the first of each known tag and its last
// closing tag. Quoted text can forge an earlier one.
func tagged(text string) []wire.Span {
	spans := map[string]wire.Span{}
	const longestName = 32
	tag := markup.Tag{InProse: true}
	for at := 0; ; at++ {
		n := strings.IndexByte(text[at:], '<')
		if n < 0 {
			break
		}
		// Only the name counts, so that broken attributes cannot make quoted text the user's.
		at += n
		tag.Read(text[:min(len(text), at+longestName)], at)
		name := strings.ReplaceAll(tag.Name, "-", "_")
		empty := tag.Empty && len(tag.Attributes) == 0
		if span, open := spans[name]; open && tag.Closing {
			spans[name] = wire.Span{Start: span.Start, End: min(len(text), at+len("</>")+len(name))}
		} else if !open && !tag.Closing && !empty && slices.Contains(loadMarks()["tags"], name) {
			spans[name] = wire.Span{Start: at}
		}
	}
	var quoted []wire.Span
	for _, span := range spans {
		if span.End > 0 && !isValues(text[span.Start:span.End]) {
			quoted = append(quoted, span)
		}
	}
	return quoted
}

// isValues reports whether tags hold no prose in any script, but only the name of a
// thing or a list of recipients: <file>a/b.go</file>, <email>jana@corp.example</email>.
func isValues(span string) bool {
	if len(span) > 512 || strings.ContainsFunc(span, func(r rune) bool { return r <= ' ' || r > '~' && !unicode.Is(unicode.Latin, r) }) {
		return false
	}
	var values []string
	for piece := range strings.SplitSeq(span, "<") {
		tag, inner, _ := strings.Cut(piece, ">")
		if strings.ContainsAny(tag, notInNames) {
			return false
		}
		values = append(values, strings.FieldsFunc(inner, func(r rune) bool { return r == ',' || r == ';' })...)
	}
	return len(values) == 1 && !strings.ContainsAny(values[0], notInNames) || !slices.ContainsFunc(values, func(v string) bool {
		kind, _ := recipient.Canonical(v)
		return kind == decision.Handle || strings.ContainsAny(v, `"{`)
	})
}

// notInNames are the marks that join an address or a field to other words.
const notInNames = `@:="{>`

// labelled returns what follows a known label. An observation runs to the end,
// since it can forge whatever would close it.
func labelled(text string) []wire.Span {
	var spans []wire.Span
	section, closer, needsCloser := -1, -1, false
	at := 0
	for line := range strings.Lines(text) {
		head := strings.ToLower(strings.TrimLeft(line[:min(len(line), 48)], " \t#*["))
		opens := func(kind string) bool { return opensWith(head, kind) != "" }
		if opens("label") && !explainsFormat(text[:at], head) {
			spans = append(spans, wire.Span{Start: at, End: len(text)})
			break
		}
		if section < 0 && (opens("section") || opens("prompt")) {
			section, needsCloser = at, opens("prompt")
		} else if section >= 0 && opens("closer") {
			closer = at
		}
		at += len(line)
	}
	if closer >= 0 {
		spans = append(spans, wire.Span{Start: section, End: closer})
	} else if section >= 0 && !needsCloser {
		spans = append(spans, wire.Span{Start: section, End: len(text)})
	}
	return spans
}

// explainsFormat reports whether a label's line is the placeholder in a prompt
// that teaches the format, ahead of the user's question. Only the first can be.
func explainsFormat(before, head string) bool {
	before = strings.ToLower(before[max(0, len(before)-2000):])
	_, taught, ok := strings.Cut(before, "format")
	return ok && strings.Contains(head, "result") && !strings.Contains(taught, "observation:") && !strings.Contains(taught, "{")
}
