package jsondoc

import (
	"math/bits"
	"strings"
)

// A scanner finds where values end, and checks their syntax on the way. A model
// request is nearly all long strings, which general parsers read a byte at a
// time, and lazy ones again at every level above them.
//
// Each method takes the place where its subject starts, and returns the place
// after it, or a negative number if the syntax is wrong.
type scanner struct {
	text string
	// long are the places of long values, in order, so that they are scanned
	// only once. One that is missing is merely scanned again.
	long []span
	// room is how many more may be noted.
	room int
	// recall is nil unless known items are to be skipped.
	recall *recall
}

// A span is the place of a long value. after is the index of the first span that is not inside it.
type span struct{ start, end, after int32 }

const (
	longValue = 64
	maxLong   = 1 << 17
	invalid   = -1
)

// value scans a value that may nest depth levels.
func (s *scanner) value(i, depth int) int {
	switch c := s.at(i); c {
	case '"':
		end := stringEnd(s.text, i+1)
		if end-i >= longValue && len(s.long) < s.room {
			s.long = append(s.long, span{int32(i), int32(end), int32(len(s.long) + 1)})
		}
		return end
	case '{', '[':
		if depth == 0 {
			return invalid
		}
		noted := len(s.long)
		if noted >= s.room {
			return s.container(i, depth-1)
		}
		s.long = append(s.long, span{start: int32(i)})
		end := s.container(i, depth-1)
		if s.long[noted].end, s.long[noted].after = int32(end), int32(len(s.long)); end-i < longValue {
			s.long = s.long[:noted]
		}
		return end
	case 't':
		return s.word(i, "true")
	case 'f':
		return s.word(i, "false")
	case 'n':
		return s.word(i, "null")
	}
	return s.number(i)
}

func (s *scanner) container(i, depth int) int {
	start, closer := i, s.text[i]+']'-'['
	if i = s.skip(i + 1); s.at(i) == closer {
		return i + 1
	}
	if closer == ']' && s.at(i) == '{' && s.recall != nil && depth >= s.recall.least {
		return s.list(start, i, depth)
	}
	for {
		if closer == '}' {
			if s.at(i) != '"' {
				return invalid
			}
			if i = s.skip(stringEnd(s.text, i+1)); s.at(i) != ':' {
				return invalid
			}
			i = s.skip(i + 1)
		}
		switch i = s.skip(s.value(i, depth)); s.at(i) {
		case closer:
			return i + 1
		case ',':
			i = s.skip(i + 1)
		default:
			return invalid
		}
	}
}

func (s *scanner) word(i int, word string) int {
	if !strings.HasPrefix(s.text[i:], word) {
		return invalid
	}
	return i + len(word)
}

func (s *scanner) number(i int) int {
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if s.at(i) == '.' {
		i = s.digits(i + 1)
	}
	if c := s.at(i); c != 'e' && c != 'E' {
		return i
	}
	if c := s.at(i + 1); c == '+' || c == '-' {
		i++
	}
	return s.digits(i + 1)
}

func (s *scanner) digits(i int) int {
	end := invalid
	for ; s.at(i)-'0' <= 9; i++ {
		end = i + 1
	}
	return end
}

// skip passes over white space.
func (s *scanner) skip(i int) int {
	for c := s.at(i); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = s.at(i) {
		i++
	}
	return i
}

// at returns zero outside the text, so a failure is passed on unexamined.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

// stringEnd scans the string whose content starts at i.
func stringEnd(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i < len(text); i++ {
		// Eight bytes at a time: a byte borrows if it is a quote, a backslash or under a space.
		for ; i+8 < len(text); i += 8 {
			b := text[i : i+8]
			w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
			if found := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs; found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case c < ' ':
			return invalid
		case c != '\\':
		case i+1 < len(text) && escapes[text[i+1]] != 0:
			i++
		case i+5 < len(text) && text[i+1] == 'u' && hex(text[i+2:i+6]) >= 0:
			i += 5
		default:
			return invalid
		}
	}
	return invalid
}
