package canary

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// A span is where a card number stands in a text.
type span struct {
	start, end int
	// separator is what stands between its groups of digits, or zero.
	separator byte
}

const shortestCard, longestCard = 13, 19

// cardNumbers yields each number that has the layout, issuer prefix, length
// and check digit of a payment card.
func cardNumbers(text []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		// Any card begins with four digits, so most bytes need no look.
		for i := 3; i < len(text); i += 4 {
			if !isDigit(text[i]) {
				continue
			}
			for i > 0 && isDigit(text[i-1]) {
				i--
			}
			number, ok := cardAt(text, i)
			if ok && !yield(number) {
				return
			}
			i = number.end
		}
	}
}

// cardAt reads the card number whose first digit is at start. If there is
// none, the span covers the digits there.
func cardAt(text []byte, start int) (span, bool) {
	first := span{start: start, end: digitsEnd(text, start)}
	if start > 0 && isLetter(text[start-1]) && first.end < len(text) && isLetter(text[first.end]) ||
		start > 1 && text[start-1] == '.' && isDigit(text[start-2]) {
		return first, false // part of a hash or of a fraction
	}
	if first.end-start != 4 {
		return first, isCard(text[start:first.end])
	}
	if first.end == len(text) || strings.IndexByte(" -.+", text[first.end]) < 0 {
		return first, false
	}
	number := span{start: start, end: first.end, separator: text[first.end]}
	digits := append(make([]byte, 0, 32), text[start:first.end]...)
	for len(digits) < longestCard && number.end < len(text) && text[number.end] == number.separator {
		end := digitsEnd(text, number.end+1)
		if size := end - number.end - 1; size < 3 || size > 6 {
			break
		}
		digits, number.end = append(digits, text[number.end+1:end]...), end
		if isCard(digits) {
			return number, true
		}
	}
	return first, false
}

func digitsEnd(text []byte, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func isCard(digits []byte) bool {
	last := len(digits) - 1
	return len(digits) >= shortestCard && len(digits) <= longestCard &&
		isIssued(digits) && checkDigit(digits[:last]) == digits[last]
}

// isIssued reports whether a network issues numbers of this prefix and length.
func isIssued(digits []byte) bool {
	in := func(low, high string, lengths ...int) bool {
		prefix := digits[:len(low)]
		return string(prefix) >= low && string(prefix) <= high && slices.Contains(lengths, len(digits))
	}
	return in("4", "4", 13, 16, 19) || // Visa
		in("51", "55", 16) || in("2221", "2720", 16) || // Mastercard
		in("34", "34", 15) || in("37", "37", 15) || // American Express
		in("6011", "6011", 16, 19) || in("644", "659", 16, 19) || // Discover
		in("3528", "3589", 16, 19) || // JCB
		in("300", "305", 14, 16) || in("36", "36", 14, 16) || in("38", "39", 14, 16) || // Diners Club
		in("62", "62", 16, 17, 18, 19) || // UnionPay
		in("6759", "6763", 16, 18, 19) || in("2200", "2204", 16) // Maestro, Mir
}

// checkDigit returns the Luhn digit that completes a number.
func checkDigit(digits []byte) byte {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 1 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return '0' + byte((10-sum%10)%10)
}

// MaskCards stars all but the last four digits of each card number in text.
// It asks for no context, since a log may hold a number without its label.
func MaskCards(text string) string {
	if len(text) < shortestCard {
		return text
	}
	source := []byte(text)
	var masked []byte
	for number := range cardNumbers(source) {
		if masked == nil {
			masked = bytes.Clone(source)
		}
		for i := number.start; i < number.end-4; i++ {
			if isDigit(masked[i]) {
				masked[i] = '*'
			}
		}
	}
	if masked == nil {
		return text
	}
	return string(masked)
}
