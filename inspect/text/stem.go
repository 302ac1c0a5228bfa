package text

import "strings"

// stemLength is the most letters that a stem keeps. The cut also removes most endings of other languages.
const stemLength = 6

// Stem returns what the forms of a folded word share: "delete", "deletes", "deleting" and "deletion" all give "delet".
func Stem(word string) string {
	if len(word) <= 3 || strings.ContainsAny(word, "0123456789") {
		return word
	}
	return string(stem([]byte(word)))
}

// stem overwrites b, which has at least four bytes.
func stem(b []byte) []byte {
	b = singular(b)
	switch n := len(b); {
	case n > 4 && ends(b, "ied"):
		b = append(b[:n-3], 'y')
	case n > 4 && ends(b, "ing"):
		b = verb(b, n-3)
	case n > 3 && ends(b, "ed") && b[n-3] != 'e':
		b = verb(b, n-2)
	case n > 6 && ends(b, "ion"):
		b = b[:n-3]
	case n > 7 && ends(b, "ment"):
		b = b[:n-4]
	}
	if n := len(b); n > 4 && b[n-1] == 'e' {
		b = b[:n-1]
	}
	return prefix(b, stemLength)
}

func singular(b []byte) []byte {
	switch n := len(b); {
	case b[n-1] != 's' || b[n-2] == 's' || b[n-2] == 'u':
		return b
	case n > 4 && ends(b, "ies"):
		return append(b[:n-3], 'y')
	case ends(b, "xes"):
		return b[:n-2]
	default:
		return b[:n-1]
	}
}

// verb cuts an ending at n, and undoes what it did to the spelling: "stopp" gives "stop", and "mov" gives "move".
func verb(b []byte, n int) []byte {
	switch last := b[n-1]; {
	case !strings.ContainsAny(string(b[:n]), "aeiouy"): // "bring" and "shred" have no ending
		return b
	case n > 3 && last == b[n-2] && strings.IndexByte("flsz", last) < 0:
		return b[:n-1]
	case n <= 3 && isVowel(b[n-2]) && (n == 2 || !isVowel(b[0])) && strings.IndexByte("aeiouwxy", last) < 0:
		return append(b[:n], 'e')
	}
	return b[:n]
}

func isVowel(c byte) bool { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' }

func ends(b []byte, suffix string) bool { return string(b[len(b)-len(suffix):]) == suffix }
