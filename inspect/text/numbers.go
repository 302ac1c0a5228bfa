package text

import (
	"iter"
	"strconv"
	"strings"
)

// A Number is a figure in a text: "4,990.00", "4.990" and "4990" have one Value.
type Number struct {
	Start, End int
	Value      float64
}

// maxDigits is about what a float holds. A longer run is an id.
const maxDigits = 18

// Numbers returns the figures in s, without their signs.
func Numbers(s string) iter.Seq[Number] {
	return func(yield func(Number) bool) {
		for i := 0; i < len(s); i++ {
			if !isDigit(s[i]) {
				continue
			}
			start := i
			for i < len(s) && (isDigit(s[i]) || strings.IndexByte(".,'", s[i]) >= 0 && i+1 < len(s) && isDigit(s[i+1])) {
				i++
			}
			if i-start <= maxDigits && !yield(Number{start, i, valueOf(s[start:i])}) {
				return
			}
		}
	}
}

// valueOf takes the last mark for the decimal one, unless it looks like one between thousands.
func valueOf(figure string) float64 {
	last := strings.LastIndexAny(figure, ".,")
	if last >= 0 && len(figure)-last == 4 && figure[0] != '0' && figure[strings.IndexAny(figure, ".,")] == figure[last] {
		last = -1
	}
	var buf [maxDigits]byte
	digits := buf[:0]
	for i := range len(figure) {
		if i == last {
			digits = append(digits, '.')
		} else if isDigit(figure[i]) {
			digits = append(digits, figure[i])
		}
	}
	value, _ := strconv.ParseFloat(string(digits), 64) // only digits and one point
	return value
}

func isDigit(c byte) bool { return c-'0' < 10 }
