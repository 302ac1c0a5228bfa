// Package text is belay's one tokeniser, stemmer and lexicon format. Start at
// [Words]. [Name] splits an identifier, [Sentences] cuts prose, and a [Lexicon]
// sorts words into classes.
package text

import (
	"iter"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Word is a run of letters and digits, or one character of a script that has
// no spaces. Its hashes ignore case, accents and invisible characters.
type Word struct {
	// Text is the word as it is written.
	Text string
	// Start and End are byte offsets in the text.
	Start, End int
	// Hash is that of the whole word, and Stem that of its [Stem].
	Hash, Stem uint32
	// Digits is how many digits it has.
	Digits int32
}

// Words returns the words of s in order. It does not allocate for words of up to 64 bytes.
func Words(s string) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		var buf [64]byte
		for i := 0; i < len(s); {
			if c := s[i]; c < utf8.RuneSelf && lower[c] == 0 {
				i++
				continue
			}
			folded, end, digits := scan(buf[:0], s, i)
			if len(folded) > 0 {
				w := Word{Text: s[i:end], Start: i, End: end, Hash: hash(folded), Digits: digits}
				if w.Stem = w.Hash; digits == 0 && len(folded) > 3 {
					w.Stem = hash(stem(folded))
				}
				if !yield(w) {
					return
				}
			}
			i = end
		}
	}
}

// AppendWords appends the words of s to words.
func AppendWords(words []Word, s string) []Word {
	for w := range Words(s) {
		words = append(words, w)
	}
	return words
}

// scan appends the folded form of the word at start. If none starts there, it skips one character.
func scan(folded []byte, s string, start int) (_ []byte, end int, digits int32) {
	for end = start; end < len(s); {
		if c := s[end]; c < utf8.RuneSelf {
			if lower[c] == 0 {
				break
			}
			if c <= '9' {
				digits++
			}
			folded, end = append(folded, lower[c]), end+1
			continue
		}
		r, size := utf8.DecodeRuneInString(s[end:])
		letter := Fold(r)
		if alone := StandsAlone(r); alone || letter == NoLetter {
			if len(folded) > 0 {
				break
			}
			if letter > 0 {
				folded = utf8.AppendRune(folded, r)
			}
			return folded, end + size, 0
		}
		if end += size; letter != Silent {
			folded = utf8.AppendRune(folded, letter)
		}
	}
	return folded, end, digits
}

// What [Fold] returns for other characters.
const (
	NoLetter = -1
	Silent   = 0 // an accent or an invisible character
)

// Fold returns a letter outside ASCII in lower case and without its accents.
func Fold(r rune) rune {
	if uint32(r) < twoByteRunes {
		return twoByteFolds()[r]
	}
	return fold(r)
}

const twoByteRunes = 0x800

var twoByteFolds = sync.OnceValue(func() []rune {
	folds := make([]rune, twoByteRunes)
	for r := range folds {
		folds[r] = fold(rune(r))
	}
	return folds
})

func fold(r rune) rune {
	switch {
	case r >= 0x300 && r < 0x370, r >= 0x64B && r <= 0x652:
		return Silent
	case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && r < 0xFE00:
		if base := norm.NFKD.PropertiesString(string(r)).Decomposition(); base != nil && !StandsAlone(r) {
			r, _ = utf8.DecodeRune(base)
		}
		return unicode.ToLower(r)
	case unicode.Is(unicode.Cf, r):
		return Silent
	}
	return NoLetter
}

// StandsAlone reports whether r is Thai, Chinese, Japanese or Korean, where spaces do not mark off a verb or a name.
func StandsAlone(r rune) bool { return r >= 0x0E01 && r <= 0x0E4E || r >= 0x3041 && r <= 0xD7A3 }

// lower holds the lower case of ASCII letters, the digits, and 0 for every other byte.
var lower = func() (t [utf8.RuneSelf]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		t[c], t[c-'a'+'A'] = c, c
	}
	copy(t['0':], "0123456789")
	return t
}()

// hash is FNV-1a, which is quick on short words and the same in every process.
func hash(b []byte) uint32 {
	h := uint32(2166136261)
	for _, c := range b {
		h = hashOn(h, c)
	}
	return h
}

func hashOn(h uint32, c byte) uint32 { return (h ^ uint32(c)) * 16777619 }

// prefix returns the first n characters of b.
func prefix(b []byte, n int) []byte {
	for i, c := range b {
		if utf8.RuneStart(c) {
			if n--; n < 0 {
				return b[:i]
			}
		}
	}
	return b
}

// Join combines two hashes, in order.
func Join(a, b uint32) uint32 { return (a<<13|a>>19)*0x9E3779B1 + b }

// Fields returns the words of s in their folded form: "Café-Bar" gives "cafe" and "bar".
func Fields(s string) (fields []string) {
	for w := range Words(s) {
		folded, _, _ := scan(nil, s, w.Start)
		fields = append(fields, string(folded))
	}
	return fields
}

// Name is [Fields] for an identifier, which it also splits where the case changes:
// "mail.getHTTPStatus_v2" gives "mail", "get", "http", "status" and "v2".
func Name(s string) []string {
	spaced := make([]byte, 0, len(s)+8)
	for i := range len(s) {
		if i > 0 && isUpper(s[i]) && (isLower(s[i-1]) || isUpper(s[i-1]) && i+2 < len(s) && isLower(s[i+1]) && isLower(s[i+2])) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, s[i])
	}
	return Fields(string(spaced))
}

func isLower(c byte) bool { return c-'a' < 26 }
func isUpper(c byte) bool { return c-'A' < 26 }

// Hash returns a hash of s as it is. For a folded word it equals that of its [Word].
func Hash(s string) uint32 { return hash([]byte(s)) }

// Same reports whether two words have one folded form. Unlike equal hashes, that cannot be forged.
func Same(a, b string) bool {
	var bufA, bufB [64]byte
	x, _, _ := scan(bufA[:0], a, 0)
	y, _, _ := scan(bufB[:0], b, 0)
	return string(x) == string(y)
}
