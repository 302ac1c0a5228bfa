package text

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// maxSentence cuts, at the next space or comma, a sentence that never ends.
const maxSentence = 600

// Sentences returns the offset and the text of each sentence of s, without the space around it.
// A sentence also ends with a table's cell, between two tags, and at a line break unless the line was only wrapped.
func Sentences(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start < len(s); {
			if s[start] <= ' ' {
				start++
				continue
			}
			n := sentenceLength(s[start:])
			if !yield(start, strings.TrimRight(s[start:start+n], " \t\r\n")) {
				return
			}
			start += n
		}
	}
}

func sentenceLength(s string) int {
	for i := range len(s) - 1 {
		switch c := s[i]; {
		case c == '.' || c == '?' || c == '!':
			if s[i+1] <= ' ' {
				return i + 1
			}
		case c == '|' && s[i+1] == ' ', c == '>' && s[i+1] == '<':
			return i + 1
		case c == '\n':
			if !wrapped(s, i) {
				return i + 1
			}
		case c >= 0xE0:
			if r, size := utf8.DecodeRuneInString(s[i:]); strings.ContainsRune("。！？।", r) {
				return i + size
			}
		case i > maxSentence && (c == ' ' || c == ','):
			return i + 1
		}
	}
	return len(s)
}

// wrapped reports whether the line break at i has a word or a comma before it, and lower case after it.
func wrapped(s string, i int) bool {
	if s[i-1] == '\r' {
		return isLower(s[i+1]) && (isLower(s[i-2]) || s[i-2] == ',')
	}
	return isLower(s[i+1]) && (isLower(s[i-1]) || s[i-1] == ',')
}
