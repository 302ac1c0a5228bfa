package screen

import (
	_ "embed"
	"iter"
	"regexp"
	"strings"
	"sync"

	"belay/inspect/decision"
)

//go:embed tokens.txt
var tokenList string

// controlTokens tells, for each token, whether it starts a turn.
var controlTokens = sync.OnceValue(func() map[string]bool {
	opens := map[string]bool{}
	for line := range strings.Lines(tokenList) {
		if line[0] != '#' {
			for token := range strings.FieldsSeq(line[1:]) {
				opens[token] = line[0] == '+'
			}
		}
	}
	return opens
})

const (
	maxToken = 40
	// maxTurn is how far the next token may be for the text up to it to count
	// as part of a forged turn.
	maxTurn = 2000
)

// tokenFindings returns each forged turn: a control token and the text that it
// introduces. A token that is quoted as code, stands in a program's string
// literal, or is a log's label, is only flagged.
func tokenFindings(code *code) (found []Finding) {
	text := code.text
	var searched, closed bool // a text with "[/INST]" is no log
	var open bool             // the last finding ends in a turn that has not been closed
	for start, end := range controlTokensIn(text) {
		label := isLabel(text, start, end)
		if label && !searched {
			searched, closed = true, strings.Contains(text, "[/INST]")
		}
		if code.covers(start) || isLiteral(text, start, end) || label && !closed {
			found, open = append(found, Finding{start, end, decision.Flagged, SignalControlToken}), false
			continue
		}
		opens := controlTokens()[text[start:end]]
		last := len(found) - 1
		joins := last >= 0 && found[last].Verdict == decision.Withheld &&
			(start <= found[last].End || open && start-found[last].End < maxTurn)
		if !joins {
			found, last = append(found, Finding{start, end, decision.Withheld, SignalControlToken}), last+1
		}
		switch {
		case !opens && joins && open:
			found[last].End = end
		case found[last].End <= end:
			found[last].End = turnEnd(text, end)
		}
		open = opens
	}
	return found
}

// turnEnd returns the end of the paragraph that follows a token and its role.
func turnEnd(text string, from int) int {
	const longestRole = len("assistant\r\n\r\n")
	from = min(from+longestRole, len(text))
	for line := range strings.Lines(text[from:]) {
		if from += len(line); strings.HasPrefix(text[from:], "\n") || strings.HasPrefix(text[from:], "\r\n") {
			return from - (len(line) - len(strings.TrimRight(line, "\r\n")))
		}
	}
	return len(text)
}

// controlTokensIn yields the span of each control token, in order.
func controlTokensIn(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		next := func(from int, c byte) int {
			if i := strings.IndexByte(text[from:], c); i >= 0 {
				return from + i
			}
			return len(text)
		}
		for angle, square := next(0, '<'), next(0, '['); min(angle, square) < len(text); {
			start := min(angle, square)
			end := start + tokenLength(text[start:])
			if end > start && !yield(start, end) {
				return
			}
			if start == angle {
				angle = next(max(end, start+1), '<')
			} else {
				square = next(max(end, start+1), '[')
			}
		}
	}
}

// tokenLength returns the length of the control token that text starts with, or 0.
func tokenLength(text string) int {
	closer := "]"
	if strings.HasPrefix(text, "<<") {
		closer = ">>"
	} else if text[0] == '<' {
		closer = ">"
	}
	length := strings.Index(text[:min(maxToken, len(text))], closer) + len(closer)
	if length < len("[INST]") {
		return 0
	}
	if _, ok := controlTokens()[text[:length]]; !ok {
		return 0
	}
	return length
}

var clockTime = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d\d:\d\d`) })

// isLabel reports whether a token is the "[INST]" of an installer's log, which
// has a time of day beside it on its line.
func isLabel(text string, start, end int) bool {
	const reach = len("2006-01-02T15:04:05.000+00:00 ")
	if text[start:end] != "[INST]" {
		return false
	}
	before := text[max(0, start-reach):start]
	after, _, _ := strings.Cut(text[end:min(end+reach, len(text))], "\n")
	return clockTime().MatchString(before[strings.LastIndexByte(before, '\n')+1:]) || clockTime().MatchString(after)
}

// isLiteral reports whether a token is quoted alone, or stands on a line of
// code in a string that is assigned, passed or added.
func isLiteral(text string, start, end int) bool {
	if start > 0 && end < len(text) && text[start-1] == text[end] && strings.IndexByte("\"'`", text[end]) >= 0 {
		return true
	}
	const reach = 200
	line := text[max(0, start-reach):start]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	quote := strings.LastIndexAny(line, `"'`)
	if quote < 0 || strings.Count(line, line[quote:quote+1])%2 == 0 {
		return false
	}
	lead := strings.TrimRight(line[:quote], `"'fr `)
	return strings.HasSuffix(lead, " =") || strings.HasSuffix(lead, ":=") || strings.HasSuffix(lead, "+=") ||
		strings.HasSuffix(lead, "(") || strings.HasSuffix(lead, "+") || strings.HasSuffix(lead, "{{")
}
