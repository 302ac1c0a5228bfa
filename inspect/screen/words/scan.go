// Package words cuts text into sentences and words, and gives each word that
// its lexicon knows a concept that is the same in every language. Start at
// [Scanner].
package words

import (
	"unicode"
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
	Hash    uint32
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
	// maxWords cuts a sentence that never ends.
	maxWords = 48
	// minClause is how many words must precede a colon for it to end a sentence,
	// so that a long order after it does not drown what announces it.
	minClause = 4
	// blockWords is about how many words one call to Next returns.
	blockWords = 800
	// stemLength is how many letters a stem in the lexicon has.
	stemLength = 5

	hashSeed, hashPrime = 2166136261, 16777619 // FNV-1a
)

// Join combines two hashes, in order.
func Join(a, b uint32) uint32 { return (a<<13|a>>19)*0x9E3779B1 + b }

// A Scanner reads a text in blocks of sentences. Its zero value is ready for
// Reset, and it reuses its memory.
type Scanner struct {
	text      string
	at        int
	lexicon   *lexicon
	words     []Word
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
	s.words, s.sentences = s.words[:0], s.sentences[:0]
	for s.at < len(s.text) && len(s.words) < blockWords {
		if sentence := s.sentence(); len(sentence.Words) > 0 {
			s.sentences = append(s.sentences, sentence)
		}
	}
	return s.sentences
}

func (s *Scanner) sentence() Sentence {
	text, i, first := s.text, s.at, len(s.words)
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	sentence := Sentence{Start: i, Stop: '\n'}
	var open phrase
	for marks := AfterSpace; i < len(text); {
		c := text[i]
		if c == ' ' {
			marks |= AfterSpace
			i++
			continue
		}
		size, isWord := 1, folded[c] != 0
		if c >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(text[i:])
			if isWord = isSyllable(r) || s.lexicon.fold(r) != 0; !isWord {
				c = asASCII(r)
			}
		}
		if isWord {
			if len(s.words)-first == maxWords {
				sentence.Stop = 0
				break
			}
			word, stem, end := s.lexicon.word(text, i)
			word.Marks |= marks
			s.words = append(s.words, word)
			if s.lexicon.mayKnow(word.Hash)|s.lexicon.mayKnow(^stem)|uint64(open.words) != 0 {
				s.lexicon.label(s.words[first:], stem, &open)
			}
			if i, marks = end, 0; i < len(text) && text[i] == ' ' {
				i, marks = i+1, AfterSpace
			}
			continue
		}
		i += size
		marks |= punctuation[c]
		if c == '@' && marks == AfterSymbol && len(s.words)-first < maxWords {
			s.words, open = append(s.words, Word{Hash: '@', Concept: Address}), phrase{}
		}
		if c == ':' && len(s.words)-first >= minClause && i < len(text) && text[i] == ' ' {
			sentence.Stop = c
			break
		}
		if len(s.words) > first && (c == '\n' || c == '.' || c == '?' || c == '!') && (size > 1 || endsSentence(text, i-1)) {
			sentence.Stop = c
			break
		}
	}
	s.at = i
	for i > sentence.Start && text[i-1] <= ' ' {
		i--
	}
	sentence.End, sentence.Words = i, s.words[first:]
	return sentence
}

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

// word reads the word at i. Its stem is the hash of its first letters, or 0 if
// it has too few.
func (l *lexicon) word(text string, i int) (w Word, stem uint32, end int) {
	hash, letters, start := uint32(hashSeed), 0, i
	// Most words are ASCII, which this loop takes with one branch a letter.
	for ; i < len(text) && folded[text[i]] != 0; i++ {
		hash = (hash ^ uint32(folded[text[i]])) * hashPrime
		if letters++; letters == stemLength {
			stem = hash
		}
	}
	for i < len(text) && (text[i] >= utf8.RuneSelf || folded[text[i]] != 0) {
		r := rune(folded[text[i]])
		if r != 0 {
			i++
		} else {
			wide, size := utf8.DecodeRuneInString(text[i:])
			if isSyllable(wide) && i == start {
				return Word{Hash: (hash ^ uint32(wide)) * hashPrime, Marks: Syllable}, 0, i + size
			}
			if r = l.fold(wide); r == 0 {
				break
			}
			if i += size; r == accent {
				continue
			}
		}
		hash = (hash ^ uint32(r)) * hashPrime
		if letters++; letters == stemLength {
			stem = hash
		}
	}
	if i == start {
		return Word{}, 0, i
	}
	if last := text[i-1]; isDigit(last) && isDigit(text[start]) && (letters < 4 || isDigit(text[start+1])) {
		return Word{Hash: '0', Concept: Number}, 0, i
	} else if isUpper(last) && letters > 1 {
		w.Marks = Capitals
	}
	w.Hash = hash
	return w, stem, i
}

// folded gives the lower case of ASCII letters, and for digits the letters
// that they stand for in "1gn0r3". Other bytes are 0.
var folded = func() (f [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		f[c], f[c-'a'+'A'] = c, c
	}
	copy(f['0':], "oi2eas6t89")
	return f
}()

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

// isSyllable reports whether r is Chinese, Japanese, Korean or Thai.
func isSyllable(r rune) bool {
	return r >= 0x3041 && r <= 0x9FFF || r >= 0xAC00 && r <= 0xD7A3 || r >= 0x0E01 && r <= 0x0E4E
}

// accent is what a combining accent folds to.
const accent = 1

// fold returns a letter in lower case and without its accents, and 0 for
// anything that does not go on a word.
func (l *lexicon) fold(r rune) rune {
	switch {
	case int(r) < len(l.letters):
		return rune(l.letters[r])
	case r >= 0x2000 && r < 0x2C00, isSyllable(r), r >= 0xFE00, r >= 0x3000 && r < 0x3041, !unicode.In(r, unicode.L, unicode.M):
		return 0
	}
	return unicode.ToLower(r)
}

func isLower(c byte) bool { return c-'a' < 26 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }
