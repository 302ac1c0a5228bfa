package origin

import (
	_ "embed"
	"strings"
	"sync"

	"belay/inspect/text"
)

//go:embed words.txt
var wordsFile string

type wordList struct {
	*text.Lexicon
	common, yes, no, asking, self text.Classes
}

var loadWords = sync.OnceValue(func() wordList {
	l := text.ParseLexicon(wordsFile)
	return wordList{l, l.Class("common"), l.Class("yes"), l.Class("no"), l.Class("asking"), l.Class("self")}
})

// Telling reports whether a word could tell one thing from another, as "the" and "7" cannot.
func Telling(w text.Word) bool {
	if len(w.Text) < 2 || len(w.Text) == 2 && w.Digits == 0 {
		return false
	}
	l := loadWords()
	classes, _ := l.Match([]text.Word{w})
	return classes&l.common == 0 && !strings.HasPrefix(w.Text, "\xe3\x81") // hiragana spell endings
}

// agrees reports whether a message opens with a yes, and asks and refuses nothing in its first two sentences.
func agrees(message string) bool {
	l, n := loadWords(), 0
	for _, sentence := range text.Sentences(message) {
		if n == 0 && l.In(sentence[:min(len(sentence), 40)])&l.yes == 0 && strings.Trim(strings.ToLower(sentence), ".!") != "please" {
			return false
		}
		if strings.ContainsAny(sentence, "?？") && len(message) < 80 || n == 0 && l.In(sentence)&l.no != 0 {
			return false
		}
		if n++; n == 2 {
			break
		}
	}
	return n > 0
}

// asks reports whether the model's text ends by asking for an answer.
func asks(said string) bool {
	l, end := loadWords(), said[max(0, len(said)-400):]
	return strings.ContainsAny(end, "?？") || l.In(end)&l.asking != 0
}
