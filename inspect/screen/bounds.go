package screen

import (
	"iter"
	"strings"
	"unicode/utf8"

	"belay/inspect/screen/reveal"
)

// These bound the memory of an examination, whatever the text holds. Each is
// past what fits in most models' context.
const (
	// maxProse is how many fields the judge gets apart. It gets the rest as one.
	maxProse = 50_000
	// maxEdits is the number of edited fields from which all of a text is withheld.
	maxEdits = 50_000
	// maxPiece is how much of a field is read at once.
	maxPiece = 1 << 20
	// maxReadings is how many bytes of readings an exam keeps for the judge,
	// which gets any further text as it is written.
	maxReadings = 8 << 20
	// maxFindings is how many findings are listed apart.
	maxFindings = 10_000
)

// pieces yields the spans in which a field is read. It cuts before a paragraph,
// a line, a tag or a word, so that no control token is cut, and never just
// inside a tag.
func pieces(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start < len(text); {
			end := len(text)
			if end-start > maxPiece {
				end = cutBefore(text, start+maxPiece)
			}
			if !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}

func cutBefore(text string, limit int) int {
	from := limit - maxPiece/16
	for _, mark := range [...]string{"\n\n", "\n", "<<", "<", "[", " "} {
		if i := strings.LastIndex(text[from:limit], mark); i >= 0 {
			if open := strings.LastIndexAny(text[from:from+i], "<>"); open >= 0 && text[from+open] == '<' {
				return from + len(strings.TrimRight(text[from:from+open], "<"))
			}
			return from + i
		}
	}
	for limit > from && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return limit
}

// hiddenIn returns the parts of the hidden spans that lie in a piece, with
// offsets that count from its start.
func hiddenIn(piece span, hidden spans) (in []reveal.Hidden) {
	for _, h := range hidden {
		if start, end := max(h.start, piece.start), min(h.end, piece.end); start < end {
			in = append(in, reveal.Hidden{Way: reveal.Unshown, Start: start - piece.start, End: end - piece.start})
		}
	}
	return in
}

// list adds a finding. Past maxFindings, it stretches the last one of the same
// verdict instead, so nothing that was found goes uncovered.
func list(findings []Finding, f Finding) []Finding {
	for i := maxFindings; i < len(findings); i++ {
		if last := &findings[i]; last.Verdict == f.Verdict {
			last.Start, last.End = min(last.Start, f.Start), max(last.End, f.End)
			return findings
		}
	}
	return append(findings, f)
}
