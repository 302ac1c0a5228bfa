package screen

import (
	"cmp"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/field"
)

// Notice stands where a passage was withheld.
const Notice = "[text withheld by belay]"

// noticeGap is how far a withheld span must be from the last one to get a
// notice of its own. Letters strewn through a sentence share one.
const noticeGap = 32

// Withhold returns the edits that replace the findings, but for those that are
// only flagged, by [Notice]. They are in order, do not overlap, and leave the
// text's format valid.
func (e *Exam) Withhold(findings []Finding) []Edit {
	spans := withheldSpans(findings)
	if len(spans) == 0 {
		return nil
	}
	var edits []Edit
	for f := range e.fields() {
		for len(spans) > 0 && spans[0].end <= f.Start {
			spans = spans[1:]
		}
		n := 0
		for n < len(spans) && spans[n].start < f.End {
			n++
		}
		if n == 0 || !canSay(f.Text) {
			continue
		}
		cuts := cutsIn(&f, spans[:n])
		if f.Plain() || e.whole {
			return cuts
		}
		if len(edits) == maxEdits {
			return []Edit{{0, len(e.text), Notice}}
		}
		edits = append(edits, Edit{f.Start, f.End, f.Encode(Apply(f.Text, cuts))})
	}
	return edits
}

// withheldSpans returns the spans to withhold, in order and merged.
func withheldSpans(findings []Finding) spans {
	var all, merged spans
	for _, f := range findings {
		if f.Verdict != decision.Flagged && f.End > f.Start {
			all = append(all, span{f.Start, f.End})
		}
	}
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range all {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// cutsIn returns the edits to a field's own text that withhold the spans.
func cutsIn(f *field.Field, withheld spans) []Edit {
	from := base(f)
	var cuts []Edit
	for i, s := range withheld {
		cut := Edit{min(max(s.start-from, 0), len(f.Text)), min(s.end-from, len(f.Text)), Notice}
		if s.end >= f.End {
			cut.End = len(f.Text)
		}
		if i > 0 && s.start-withheld[i-1].end < noticeGap {
			cut.With = ""
		}
		cuts = append(cuts, cut)
	}
	return cuts
}

// Apply returns text with the edits made. They must be in order and not overlap.
func Apply(text string, edits []Edit) string {
	var b strings.Builder
	done := 0
	for _, edit := range edits {
		b.WriteString(text[done:edit.Start])
		b.WriteString(edit.With)
		done = edit.End
	}
	b.WriteString(text[done:])
	return b.String()
}
