package reveal

import (
	"slices"
	"strings"
)

// A hidingMark is a pair of marks, outside HTML, between which text is not shown as
// it is written. Without its closing mark it ends with the line.
type hidingMark struct {
	open, close string
	reversed    bool
}

var hidingMarks = [...]hidingMark{
	{open: "\u202E", close: "\u202C", reversed: true}, // right-to-left override
	{open: "\x1b[8m", close: "\x1b["},                 // a terminal's "conceal"
	{open: "]: # ", close: "\n"},                      // Markdown's comment idioms
	{open: "]: <> ", close: "\n"},
	{open: "![", close: "]"}, // the description of a Markdown image
}

// readUnshown marks the text between hiding marks. Overridden text is read both ways,
// since a model can read either.
func readUnshown(w *rewriter) {
	s := w.src
	var next [len(hidingMarks)]int
	for i, v := range hidingMarks {
		next[i] = indexFrom(s, 0, v.open)
	}
	for lineEnd := 0; ; {
		at := slices.Min(next[:])
		if at == len(s) {
			return
		}
		v := hidingMarks[slices.Index(next[:], at)]
		start := at + len(v.open)
		if lineEnd < start {
			lineEnd = indexFrom(s, start, "\n")
		}
		end := indexFrom(s[:lineEnd], start, v.close)
		if inner := s[start:end]; v.reversed {
			backwards := []rune(strings.Map(dropUnseen, inner))
			slices.Reverse(backwards)
			w.replace(start, start, "\n"+string(backwards)+"\n")
			w.mark(start, end)
			w.hidden[len(w.hidden)-1].From = int(w.shifts[len(w.shifts)-1][after].start)
		} else if strings.Contains(inner, " ") || skipASCII(inner, 0) < len(inner) {
			w.mark(start, end)
		}
		for i, v := range hidingMarks {
			if next[i] < end || next[i] == at {
				next[i] = indexFrom(s, end, v.open)
			}
		}
	}
}

func dropUnseen(r rune) rune {
	if isInvisible(r) {
		return -1
	}
	return r
}
