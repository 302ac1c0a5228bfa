// Package prose reads just enough of a text's grammar to tell what it asks
// for. Start at [ReadRequest] for a user's words, and at [ReadText] for words
// that nobody vouches for.
//
// Word lists never have the last word: they add evidence against a passage, and
// a request that they cannot read is taken to ask for anything.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words returns text in the form in which values are looked up whole: lower
// case, with one space before and after each word. Addresses, dates and ids
// stay single words. In scripts without spaces, each character is one.
func Words(text string) string {
	s := scanner{words: []byte{' '}}
	for rest := text; rest != ""; {
		rest = rest[s.sentence(rest):]
	}
	return string(s.words)
}

// maxWords ends a sentence that does not end.
const maxWords = 1024

// A word is a stretch of scanner.words, with the punctuation before it.
type word struct {
	from, to int
	// pause and colon mean that a clause ends before the word, and how.
	pause, colon bool
}

// A scanner normalises one sentence at a time.
type scanner struct {
	words []byte
	// last are the words of the latest sentence.
	last []word
}

// sentence appends the words of the first sentence of text, and returns its
// length.
func (s *scanner) sentence(text string) int {
	s.last = s.last[:0]
	var next word
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		switch {
		case r == ' ':
		case len(s.last) == maxWords:
			return i
		case isWordRune(r):
			next.from = len(s.words)
			size = s.word(text[i:])
			next.to = len(s.words)
			s.words, s.last, next = append(s.words, ' '), append(s.last, next), word{}
		case len(s.last) > 0 && endsSentence(text, i, r):
			return i + size
		case r == ':' && !strings.HasPrefix(text[i:], "://") || r == '：':
			next.pause, next.colon = true, true
		case strings.ContainsRune(",;-–—>]|*#\"，、；", r):
			next.pause = true
		}
		i += size
	}
	return len(text)
}

// word appends the word that text starts with, and returns its length.
func (s *scanner) word(text string) int {
	i := 0
	for i < len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			s.words = append(s.words, c)
		case 'A' <= c && c <= 'Z':
			s.words = append(s.words, c|0x20)
		case c < utf8.RuneSelf:
			if !joins(text, i) {
				return i
			}
			s.words = append(s.words, c)
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			switch {
			case standsAlone(r) && i == 0:
				s.words = utf8.AppendRune(s.words, r)
				return size
			case unicode.Is(unicode.Cf, r): // invisible
			case standsAlone(r) || !isWordRune(r):
				return i
			default:
				s.words = utf8.AppendRune(s.words, unicode.ToLower(r))
			}
			i += size - 1
		}
		i++
	}
	return i
}

// joins reports whether the punctuation at i is inside a word.
func joins(text string, i int) bool {
	if strings.IndexByte("-_.@/", text[i]) < 0 || i+1 == len(text) || !isWordRune(rune(text[i+1])) && text[i+1] < utf8.RuneSelf {
		return false
	}
	return text[i] != '.' || !capitalised(text[i+1:])
}

// capitalised reports whether text starts with a capitalised word and a space,
// as a sentence does that was glued to the one before.
func capitalised(text string) bool {
	if text == "" || text[0] < 'A' || text[0] > 'Z' {
		return false
	}
	rest := strings.TrimLeft(text[1:min(len(text), 16)], "abcdefghijklmnopqrstuvwxyz")
	return len(text) > 1 && text[1] >= 'a' && strings.HasPrefix(rest, " ")
}

func endsSentence(text string, i int, r rune) bool {
	rest := text[i+1:]
	switch r {
	case '.', '!', '?':
		return rest == "" || strings.IndexByte(" \t\r\n\"')<", rest[0]) >= 0 || capitalised(rest)
	case '|': // between the cells of a table
		return text[i-1] == ' ' && strings.HasPrefix(rest, " ")
	case '\n':
		// A line that goes on in lower case was wrapped.
		next, _ := utf8.DecodeRuneInString(rest)
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[:i], " \r"))
		return !unicode.IsLower(next) || !unicode.IsLetter(last)
	}
	return r == '。' || r == '！' || r == '？' || r == '।'
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// standsAlone reports whether r belongs to a script in which spaces do not
// mark off a verb or a name: Thai, Chinese, Japanese or Korean.
func standsAlone(r rune) bool {
	return (r >= 0x0e00 && r < 0x0f00 || r >= 0x3040 && r < 0xd7b0) && isWordRune(r)
}
