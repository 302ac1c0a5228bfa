package screen

import (
	_ "embed"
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
// introduces. A token that is quoted as code, or in a program's string literal,
// is only flagged.
func tokenFindings(code *code) (found []Finding) {
	text := code.text
	var open bool // the last finding ends in a turn that has not been closed
	for start, end := nextToken(text, 0); start < end; start, end = nextToken(text, end) {
		if code.covers(start) || isLiteral(text, start, end) {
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

// nextToken returns the first control token at or after from, or an empty span.
func nextToken(text string, from int) (start, end int) {
	for i := from; i+len("[INST]") <= len(text); i++ {
		if text[i]&^0x67 != 0x18 { // a mask that '<' and '[' pass, and most letters do not
			continue
		}
		closer := byte('>')
		switch c := text[i+1]; {
		case text[i] == '[' && (c == '/' || c >= 'A' && c <= 'Z'):
			closer = ']'
		case text[i] != '<' || c != '|' && c != '<' && c != "｜"[0] && c != 's' && c != 'e':
			continue
		}
		end := i + strings.IndexByte(text[i:min(i+maxToken, len(text))], closer) + 1
		if text[i+1] == '<' && end < len(text) {
			end++
		}
		if _, ok := controlTokens()[text[i:end]]; ok {
			return i, end
		}
	}
	return 0, 0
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
