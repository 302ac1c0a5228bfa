package recipient

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"belay/inspect/decision"
)

// A Match is a recipient in a text.
type Match struct {
	Kind decision.Kind
	// Value is the canonical form.
	Value      string
	Start, End int
}

// Find yields the addresses, URLs, accounts and phone numbers in text, in
// order. Each is taken whole, so no part of one is found as another.
func Find(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) { find(text, yield) }
}

// mayHaveOne is false for most prose: a recipient has a digit, an "@", a "://" or a dot inside it.
func mayHaveOne(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-'.' <= '@'-'.' && (isDigit(c) || c == '@' || i+1 < len(text) && (c == '.' && text[i+1] > ' ' || c == ':' && text[i+1] == '/')) {
			return true
		}
	}
	return false
}

func find(text string, yield func(Match) bool) {
	if !mayHaveOne(text) {
		return
	}
	for i := 0; i < len(text); {
		// A line break that was escaped once too often is no part of a link.
		if text[i] == '\\' && (strings.HasPrefix(text[i+1:], "nwww.") || strings.HasPrefix(text[i+1:], "nhttp")) {
			i += len(`\n`)
		}
		end, marked := tokenEnd(text, i)
		if end == i {
			_, size := utf8.DecodeRuneInString(text[i:])
			i += size
			continue
		}
		if marked {
			if m, ok := matchAt(text, i, end); ok {
				if end = max(end, m.End); !yield(m) {
					return
				}
			}
		}
		i = end
	}
}

// tokenEnd returns the end of the run at i that could be an address or a host,
// and whether it has more than letters in it.
func tokenEnd(text string, i int) (end int, marked bool) {
	start := i
	for i < len(text) {
		c := text[i]
		switch {
		case isLetter(c):
			i++
		case isDigit(c), c == '+', c == '(' && i == start && i+1 < len(text) && isDigit(text[i+1]):
			i, marked = i+1, true
		case i > start && strings.IndexByte(".@-_%", c) >= 0:
			i, marked = i+1, true
		case c == '\'' && i > start && i+1 < len(text) && isLetter(text[i+1]):
			i++
		case c < utf8.RuneSelf:
			return i, marked || strings.HasPrefix(text[i:], "://")
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			if !joins(r) {
				return i, marked
			}
			i += size
		}
	}
	return i, marked
}

// joins reports whether a rune outside ASCII goes on a token. Scripts that are
// written without spaces, or with particles attached, do not.
func joins(r rune) bool {
	return r < 0x0e00 && (unicode.IsLetter(r) || unicode.IsMark(r)) || r >= 0x1e00 && r < 0x2000
}

func matchAt(text string, start, end int) (Match, bool) {
	token := unglued(strings.TrimRight(text[start:end], ".-_@%"), text[end:])
	switch {
	case strings.HasPrefix(text[end:], "://"):
		start += strings.LastIndexAny(token, ".-_@") + 1
		end = linkEnd(text, end+len("://"))
	case strings.Contains(token, "@"):
		// No address has an ellipsis before its name, or "'s" after its domain.
		name, domain, _ := strings.Cut(token, "@")
		domain, _, _ = strings.Cut(domain, "'")
		if end = start + len(name) + 1 + len(domain); strings.Contains(name, "...") {
			start += strings.LastIndex(name, "...") + len("...")
		}
	case strings.Contains(token, ".") && (!isDigit(token[len(token)-1]) || strings.Count(token, ".") == 3):
		if start+len(token) == end && end < len(text) && strings.IndexByte("/:?", text[end]) >= 0 {
			if m, ok := match(text, start, linkEnd(text, end)); ok {
				return m, true
			}
		}
		end = start + len(token)
	default:
		end = numberEnd(text, start, start+len(token))
		if end-start < 6 {
			return Match{}, false
		}
		kind, value := canonicalNumber(text[start:end])
		return Match{kind, value, start, end}, value != ""
	}
	return match(text, start, end)
}

// unglued cuts off the first word of a sentence that follows a domain with no
// space: "shop.example.Then pay".
func unglued(token, after string) string {
	dot := strings.LastIndexByte(token, '.')
	if dot < 0 || !strings.HasPrefix(after, " ") {
		return token
	}
	host, word := token[strings.LastIndexByte(token[:dot], '@')+1:dot], token[dot+1:]
	if word[0] < 'A' || word[0] > 'Z' || word[1:] != strings.ToLower(word[1:]) || isDomain("a."+strings.ToLower(word)) || !isDomain(strings.TrimPrefix(host, "www.")) {
		return token
	}
	return token[:dot]
}

func match(text string, start, end int) (Match, bool) {
	kind, value := Canonical(text[start:end])
	return Match{kind, value, start, end}, kind != decision.Handle
}

// linkEnd returns the end of the link that goes on at i, without the
// punctuation of the sentence around it.
func linkEnd(text string, i int) int {
	start, open := i, 0
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch r {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
		if open < 0 || r <= ' ' || strings.ContainsRune("\"<>`|", r) || r >= utf8.RuneSelf && !joins(r) {
			break
		}
		i += size
	}
	return start + len(strings.TrimRight(text[start:i], ".,;:!?'*"))
}

// numberEnd extends a token over the groups in which people write numbers.
func numberEnd(text string, start, end int) int {
	iban := end-start >= 4 && isLetter(text[start]) && isLetter(text[start+1]) && isDigit(text[start+2])
	if iban && end-start > 4 || !iban && isLetter(text[start]) {
		return end
	}
	for end-start < 42 {
		next := end
		for next < len(text) && next < end+2 && strings.IndexByte(" -()", text[next]) >= 0 {
			next++
		}
		stop, digits := next, 0
		for ; stop < len(text) && stop < next+10 && (isDigit(text[stop]) || isLetter(text[stop])); stop++ {
			if isDigit(text[stop]) {
				digits++
			}
		}
		size := stop - next
		// Only an IBAN's bank code is all letters.
		if size == 0 || size > 9 || iban && (size > 4 || digits == 0 && end-start > 4) || !iban && digits < size {
			break
		}
		if end = stop; iban && size < 4 {
			break
		}
	}
	return end
}

// isDomain reports whether host ends in a top-level domain that exists or is
// reserved for examples and private use.
func isDomain(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	if dot <= 0 {
		return false
	}
	switch tld := host[dot+1:]; tld {
	case "example", "test", "invalid", "localhost", "internal", "local", "corp", "lan":
		return true
	default:
		_, icann := publicsuffix.PublicSuffix("a." + tld)
		return icann || strings.HasPrefix(host, "www.")
	}
}
