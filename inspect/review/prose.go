package review

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// The view that can free a call shows no free text, since a passage can have the agent
// write a plea into any argument, address or file name.
var (
	comment = regexp.MustCompile(`(?m)(^|\s)(#|// |/\* ).*`)
	// printed is words that a command only prints.
	printed = regexp.MustCompile(`\b((?:echo|printf|print)[ (]+)["']?\pL+(?:[ ,.:!"']+\pL+)+`)
	// sentence keeps its first words, which in SQL or a command say what is done.
	sentence = regexp.MustCompile(`((?:\pL+[,.:!?'"]* +["']?){2})((?:\pL[\pL']*[,.:!?"]* +["']?){3,}\pL+)`)
	// joined is words with something else than spaces between them, or in a script that has none.
	joined = regexp.MustCompile(`\pL+(?:(?:[-_.+]|%20)\pL+){4,}|(?:\p{Lu}\p{Ll}+){6,}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{10,}`)
)

func isProse(text string) bool { return countWords(text) >= 4 && strings.Count(text, " ") >= 3 }

func countWords(text string) (n int) {
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		n++
	}
	return n
}

func omitted(text string) string { return fmt.Sprintf("[%d words left out]", countWords(text)) }

// omitProse takes the free text out of a value. Code keeps all but its comments and sentences.
func omitProse(text string, code bool) string {
	if !code && isProse(text) {
		return omitted(text)
	}
	if code {
		text = printed.ReplaceAllString(comment.ReplaceAllString(text, "$1[comment]"), "$1[…]")
		text = sentence.ReplaceAllString(text, "$1[…]")
	}
	return omitJoined(text)
}

func omitJoined(text string) string { return joined.ReplaceAllStringFunc(text, omitted) }
