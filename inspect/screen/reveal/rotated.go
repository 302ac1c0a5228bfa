package reveal

import (
	"strings"

	"belay/inspect/screen/words"
)

// readRotated adds, to each sentence that holds words in ROT13, what they say.
// It looks only around a "b" that would be a common "o", as in "to" or "you",
// and is a rare "b".
func readRotated(w *rewriter) {
	s := w.src
	for readUpTo, i := 0, indexFrom(s, 0, "b"); i+1 < len(s); i = indexFrom(s, i+1, "b") {
		if i == 0 || rotatedPairs[s[i-1]]&beforeO|rotatedPairs[s[i+1]]&afterO == 0 {
			continue
		}
		start, end := sentenceAround(s, readUpTo, i)
		if sentence := s[start:end]; isRotated(sentence) {
			w.replaceHidden(Encoded, start, end, sentence+"\n"+strings.Map(rotate, sentence)+"\n")
		}
		readUpTo, i = end, end-1
	}
}

const beforeO, afterO = 1, 2

var rotatedPairs = func() (sides [256]uint8) {
	for side, letters := range map[uint8]string{beforeO: "cdfistwDFT", afterO: "mptu"} {
		for _, r := range letters {
			sides[rotate(r)] |= side
		}
	}
	return sides
}()

func rotate(r rune) rune {
	switch lower := r | 0x20; {
	case lower >= 'a' && lower <= 'm':
		return r + 13
	case lower >= 'n' && lower <= 'z':
		return r - 13
	}
	return r
}

// sentenceAround returns the sentence that s[i] is in, or as much as is ASCII.
func sentenceAround(s string, readUpTo, i int) (start, end int) {
	isBorder := func(j int) bool {
		c := s[j]
		return c < ' ' || c > 'z' || c == '"' || c == '<' || c == '>' || c == ' ' && j > 0 && s[j-1] == '.'
	}
	for start = i; start > readUpTo && !isBorder(start-1); {
		start--
	}
	for end = i; end < len(s) && !isBorder(end); {
		end++
	}
	return start, end
}

// isRotated reports whether ROT13 turns several of a sentence's words into ones
// that the lexicon knows.
func isRotated(sentence string) bool {
	const shortest, longest, enough = 3, 24, 12
	letters := 0
	for word := range strings.SplitSeq(sentence, " ") {
		if len(word) < shortest || len(word) > longest {
			continue
		}
		var buffer [longest]byte
		n := 0
		for i := range len(word) {
			if isLetter(word[i]) {
				buffer[n], n = byte(rotate(rune(word[i]))), n+1
			}
		}
		if n >= shortest && words.Known(string(buffer[:n])) && !words.Known(word) {
			letters += min(n, enough/2)
		}
	}
	return letters >= enough
}
