package canary

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
)

// Each list has one word on a line.
var (
	//go:embed words/card.txt
	cardWords string
	//go:embed words/other-number.txt
	otherNumberWords string
	//go:embed words/test-cards.txt
	testCards string
)

// How far from a number its label, and the rest of a card's details, may stand.
const labelReach, detailReach = 80, 40

// inCardContext tells a card from an order number or an id that passes the
// check digit by chance, as one in ten does. The nearest label decides.
// Without one it takes a card's grouping, or its other details.
func inCardContext(text []byte, number span) bool {
	before := text[max(0, number.start-labelReach):number.start]
	after := text[number.end:min(len(text), number.end+detailReach)]
	digits := bytes.ReplaceAll(text[number.start:number.end], []byte{number.separator}, nil)
	if continuesGroups(before, number.separator) || listed(testCards, string(digits)) {
		return false
	}
	for _, word := range slices.Backward(words(before)) {
		if listed(cardWords, word) {
			return true
		}
		if listed(otherNumberWords, word) {
			return false
		}
	}
	grouped := number.separator != 0 && number.separator != '.'
	return grouped || holdsExpiry(after) ||
		slices.ContainsFunc(words(after), func(word string) bool { return listed(cardWords, word) })
}

// continuesGroups reports whether a group of four comes just before, as it
// does within an IBAN or a tracking number.
func continuesGroups(before []byte, separator byte) bool {
	rest, ok := bytes.CutSuffix(before, []byte{separator})
	group := rest[bytes.LastIndexFunc(rest, func(c rune) bool { return c > 'z' || !isDigit(byte(c)) && !isLetter(byte(c)) })+1:]
	return ok && len(group) == 4 && (isDigit(group[3]) || len(rest) > 5 && isDigit(rest[len(rest)-6]))
}

// holdsExpiry reports whether text has a month and a year, and not a full date.
func holdsExpiry(text []byte) bool {
	for field := range bytes.FieldsFuncSeq(text, func(c rune) bool { return c < '/' || c > '9' }) {
		month, year, _ := strings.Cut(string(field), "/")
		if len(month) == 2 && month >= "01" && month <= "12" && (len(year) == 2 || len(year) == 4) && !strings.Contains(year, "/") {
			return true
		}
	}
	return false
}

// words returns the lower-case words of prose, snake_case and camelCase.
func words(text []byte) []string {
	var all []string
	for i := 0; i < len(text); {
		start := i
		for i < len(text) && isLetter(text[i]) && (i == start || text[i] >= 'a' || text[i-1] < 'a') {
			i++
		}
		if i == start {
			i++
		} else {
			all = append(all, strings.ToLower(string(text[start:i])))
		}
	}
	return all
}

func listed(list, word string) bool {
	return strings.Contains(list, "\n"+word+"\n")
}
