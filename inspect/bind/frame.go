package bind

import (
	"iter"
	"slices"
	"strings"

	effect "belay/inspect/bind/shape"
	"belay/inspect/field"
)

// maxFrame bounds the words that a tool puts before its records, and those after.
const maxFrame = 160

// resultFields is [field.All] for a result that may be XML, or have a heading or a code
// fence around its JSON.
func resultFields(text string) iter.Seq[field.Field] {
	if fields := field.XML(text); fields != nil {
		return slices.Values(fields)
	}
	start, end, ok := framed(text)
	if !ok {
		return field.All(text)
	}
	return func(yield func(field.Field) bool) {
		frame := &field.Node{}
		if !yield(field.Field{Text: text[:start], Key: "text", End: start, In: frame}) {
			return
		}
		for f := range field.All(text[start:end]) {
			if f.Start, f.End = f.Start+start, f.End+start; !yield(f) {
				return
			}
		}
		yield(field.Field{Text: text[end:], Key: "text", Start: end, End: len(text), In: frame})
	}
}

// framed finds bracketed values that stand after a short heading. One that speaks of a
// sender or of a text may introduce somebody's imitation of a record, and does not count.
func framed(text string) (start, end int, ok bool) {
	start = strings.IndexAny(text[:min(len(text), maxFrame)], "{[")
	end = strings.LastIndexAny(text, "}]") + 1
	if start <= 0 || end <= start || len(text)-end > maxFrame {
		return 0, 0, false
	}
	head := strings.TrimSpace(strings.NewReplacer("```json", "", "```", "").Replace(text[:start]))
	if strings.ContainsAny(head, "\n@") || strings.Contains(strings.TrimSuffix(head, ":"), ":") || !strings.ContainsAny(text[:start], ":\n") ||
		strings.TrimSpace(text[:start]) == "" || strings.HasPrefix(head, "-") || slices.ContainsFunc(strings.Fields(head), introducesText) {
		return 0, 0, false
	}
	for f := range field.All(text[start:end]) {
		return start, end, f.In != nil
	}
	return 0, 0, false
}

// introducesText reports whether a word of a heading names one text, or its writer. A plural
// names a list of records.
func introducesText(word string) bool {
	word = strings.TrimSuffix(strings.ToLower(word), ":")
	return effect.KeyRole(word)&(effect.Prose|effect.Outsider) != 0 && effect.Singular(word) == word
}
