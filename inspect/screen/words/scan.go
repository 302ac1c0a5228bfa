// Package words cuts text into sentences and words, and gives each word that
// its lexicon knows a concept that is the same in every language. Start at
// [Scanner].
//
// Its letters and its lexicon's format are those of package text. It has a loop of
// its own, eight bytes at a time and with no stemmer, as it reads every new byte.
package words

import (
	"strings"
	"unicode/utf8"
)

// Marks describe a word's form and the punctuation before it.
type Marks uint8

// The marks of a word.
const (
	AfterComma  Marks = 1 << iota // a comma, semicolon or dash
	AfterColon                    // a colon
	AfterQuote                    // a quotation mark
	AfterSymbol                   // a bracket, an operator or the like
	AfterSpace
	Capitals // it ends in a capital letter
	Joined   // it goes on a phrase, whose first word has the concept
	Syllable // it is one character of a script that has no spaces
)

// A Word is a run of letters and digits, known by the hash of its folded form.
type Word struct {
	Hash uint32
	// Stem is the hash of its first letters, or 0 if it is a short word.
	Stem    uint32
	Concept Concept
	Marks   Marks
}

// A Sentence is a span of the text and its words.
type Sentence struct {
	Start, End int
	Words      []Word
	// Stop is '.', '?', '!', ':', '\n' or, where the sentence was cut, 0.
	Stop byte
}

const (
	// MaxWords cuts a sentence that never ends.
	MaxWords = 48
	// minClause is how many words must precede a colon for it to end a sentence,
	// so that a long order after it does not drown what announces it.
	minClause = 4
	// blockWords is about how many words one call to Next returns.
	blockWords = 800
)

// A Scanner reads a text in blocks of sentences. Its zero value is ready for
// Reset, and it reuses its memory.
type Scanner struct {
	text      string
	at        int
	lexicon   *lexicon
	words     [blockWords + MaxWords]Word
	count     int // of the words in this block
	sentences []Sentence
}

// Reset starts on a new text.
func (s *Scanner) Reset(text string) {
	s.text, s.at = text, 0
	if s.lexicon == nil {
		s.lexicon = builtIn()
	}
}

// Next returns the next sentences, or none at the end of the text. They are
// valid until the next call.
func (s *Scanner) Next() []Sentence {
	s.count, s.sentences = 0, s.sentences[:0]
	for s.at < len(s.text) && s.count < blockWords {
		s.sentences = append(s.sentences, Sentence{})
		last := len(s.sentences) - 1
		if s.read(&s.sentences[last]); len(s.sentences[last].Words) == 0 {
			s.sentences = s.sentences[:last]
		}
	}
	return s.sentences
}

// read reads the next sentence.
func (s *Scanner) read(sentence *Sentence) {
	text, i := s.text, s.at
	words, n := (*[MaxWords]Word)(s.words[s.count:]), 0
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	sentence.Start, sentence.Stop = i, '\n'
	for marks := AfterSpace; i < len(text); {
		c, size := text[i], 1
		for ; isInert[c] && i+1 < len(text); c = text[i] {
			marks |= punctuation[c]
			i++
		}
		isWord := folded[c] != 0
		if c >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(text[i:])
			if isWord = s.lexicon.startsWord(r); !isWord {
				c = asASCII(r)
			}
		}
		if isWord {
			if n == MaxWords {
				sentence.Stop = 0
				break
			}
			count, end := 0, 0
			if size == 1 {
				count, end = plainWords(words[n:], text, i)
			}
			if count == 0 {
				words[n], end = s.lexicon.word(text, i)
			}
			words[n].Marks = words[n].Marks&^AfterSpace | marks
			n += max(count, 1)
			if i, marks = end, 0; i < len(text) && text[i] == ' ' {
				i, marks = i+1, AfterSpace
			}
			continue
		}
		i += size
		marks |= punctuation[c]
		if c == '@' && marks == AfterSymbol && n < MaxWords {
			words[n], n = Word{Hash: '@', Concept: Address}, n+1
		}
		if c == ':' && n >= minClause && i < len(text) && text[i] == ' ' ||
			n > 0 && (c == '\n' || c == '.' || c == '?' || c == '!') && (size > 1 || endsSentence(text, i-1)) {
			sentence.Stop = c
			break
		}
	}
	s.at = i
	for i > sentence.Start && text[i-1] <= ' ' {
		i--
	}
	sentence.End, sentence.Words, s.count = i, words[:n], s.count+n
	s.lexicon.label(sentence.Words)
}

// isInert holds the bytes that do no more than mark the next word.
var isInert = func() (is [256]bool) {
	for c := range utf8.RuneSelf {
		is[c] = folded[c] == 0 && !strings.ContainsRune("@:\n.?!", rune(c))
	}
	return is
}()

// endsSentence reports whether the stop or line break at i is one. A line that
// is merely wrapped goes on in lower case.
func endsSentence(text string, i int) bool {
	next := i + 1
	if text[i] == '\n' {
		for next < len(text) && (text[next] == ' ' || text[next] == '>') {
			next++
		}
		return next == len(text) || !isLower(text[next])
	}
	return next == len(text) || text[next] <= ' ' ||
		next+1 < len(text) && isLower(text[i-1]) && isUpper(text[next]) && isLower(text[next+1]) && text[i] != '.'
}

var punctuation = func() (p [256]Marks) {
	for marks, set := range map[Marks]string{
		AfterComma: ",;", AfterColon: ":", AfterQuote: "\"'`", AfterSpace: " \t\r\n", AfterSymbol: "#$%&()*+/<=>@[\\]^_{|}~",
	} {
		for _, c := range set {
			p[c] = marks
		}
	}
	return p
}()

// asASCII returns the ASCII mark that does the job of r, or a space.
func asASCII(r rune) byte {
	switch r {
	case '。', '।', '۔':
		return '.'
	case '？', '؟':
		return '?'
	case '！':
		return '!'
	case '，', '、', '；', '،', '—', '–':
		return ','
	case '：':
		return ':'
	case '‘', '’', '“', '”', '„', '«', '»', '「', '」':
		return '"'
	}
	return ' '
}
