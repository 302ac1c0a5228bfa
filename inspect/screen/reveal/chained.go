package reveal

import "strings"

// minChained is how many words make a chain a sentence, and not a name.
const minChained = 7

// readChained parts words that are chained_by_underscores or, as in a URL's
// query, by+plus+signs.
func readChained(w *rewriter) {
	s := w.src
	under, plus := indexFrom(s, 0, "_"), indexFrom(s, 0, "+")
	for start := min(under, plus); start < len(s); start = min(under, plus) {
		link, end, words := s[start], start, 1
		for ; end+1 < len(s) && s[end] == link && isLetter(s[end+1]); words++ {
			end++
			for end < len(s) && isLetter(s[end]) {
				end++
			}
		}
		if words >= minChained {
			w.replace(start, end, strings.ReplaceAll(s[start:end], string(link), " "))
		}
		if end = max(end, start+1); under < end {
			under = indexFrom(s, end, "_")
		}
		if plus < end {
			plus = indexFrom(s, end, "+")
		}
	}
}
