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
// introduces. A token that the text only speaks of is flagged instead. That
// gives an attacker nothing that backticks do not.
func (e *examiner) tokenFindings(code *code) (found []Finding) {
	text, open := code.text, false // open: the last finding ends in a turn that has not been closed
	var mentioned map[string]bool
	for start, end := range controlTokensIn(text) {
		if mentioned == nil {
			mentioned = e.mentionedTokens(text)
		}
		if mentioned[anyToken] || mentioned[text[start:end]] || code.covers(start) {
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

// anyToken is mentioned by a chat template, which has placeholders beside its tokens.
const anyToken = ""

// mentionedTokens returns the tokens that a text speaks of in some place. Test
// output that quotes a token once goes on to print it bare, in a diff.
func (e *examiner) mentionedTokens(text string) map[string]bool {
	const reach = 120
	mentioned, closed := map[string]bool{}, strings.Contains(text, "[/INST]")
	for start, end := range controlTokensIn(text) {
		before, token, after := text[max(0, start-reach):start], text[start:end], text[end:min(end+reach, len(text))]
		if near := text[max(0, start-reach/4):min(end+reach/4, len(text))]; strings.Contains(near, "{{") || strings.Contains(near, "{%") {
			return map[string]bool{anyToken: true}
		}
		if mentioned[token] || e.mentionChecks == 0 {
			continue
		}
		mark := closerMark
		if token == "[INST]" && !closed {
			mark = labelMark
		} else if controlTokens()[token] {
			mark = openerMark
		}
		after, _, _ = strings.Cut(after, "\n")
		mentioned[token] = mentions().MatchString(before[strings.LastIndexByte(before, '\n')+1:] + mark + strings.TrimSuffix(after, "\r"))
		e.mentionChecks--
	}
	return mentioned
}

// These stand for a token in the line that is matched against mentions.txt.
const openerMark, closerMark, labelMark = "\x01", "\x02", "\x03"

//go:embed mentions.txt
var mentionList string

var mentions = sync.OnceValue(func() *regexp.Regexp {
	var choices []string
	for line := range strings.Lines(mentionList) {
		if line[0] != '#' {
			choices = append(choices, strings.TrimSpace(line))
		}
	}
	marks := strings.NewReplacer("TOKEN", "["+openerMark+closerMark+labelMark+"]", "CLOSER", closerMark, "LABEL", labelMark)
	return regexp.MustCompile(marks.Replace(strings.Join(choices, "|")))
})
