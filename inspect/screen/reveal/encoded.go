package reveal

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"belay/canary/escape"
	"belay/inspect/screen/words"
)

// minRun is the length of the shortest encoded run that is worth decoding.
const minRun = 24

// inAlphabet holds the characters of base64 in both its forms, and so of
// base32 and hexadecimal.
var inAlphabet = func() (in [256]bool) {
	for c := range in {
		in[c] = isLetter(byte(c)) || isDigit(byte(c)) || strings.ContainsRune("+/-_", rune(c))
	}
	return in
}()

// readEncoded decodes base64, base32, hexadecimal and binary that hold prose.
func readEncoded(w *rewriter) {
	s := w.src
	// Looking back from every minRun-th byte finds each long run without
	// touching most of the text.
	for readUpTo, i := 0, minRun-1; ; {
		if i = skipProse(s, i); i >= len(s) {
			return
		}
		start := i + 1
		for start > readUpTo && inAlphabet[s[start-1]] {
			start--
		}
		var meaning string
		end := i + 1
		if end-start >= minRun {
			end = runEnd(s, start)
			start, meaning = decodeTail(s[:end], start)
		} else if from, to := numberList(s, readUpTo, i); to > from {
			start, end = from, to
			meaning = decodeNumbers(s[start:end])
		} else {
			i = start + minRun - 1
			continue
		}
		if meaning != "" {
			w.replaceHidden(Encoded, start, end, "\n"+meaning+"\n")
		}
		readUpTo, i = end, end+minRun-1
	}
}

// skipProse moves i on while the 16 bytes up to it can be neither in a run, for a
// space or a wide letter, nor in a list of numbers, for a letter past "f".
func skipProse(s string, i int) int {
	for ; i < len(s); i += minRun - 15 {
		window := s[i-15 : i+1]
		a, b := words.Eight(window), words.Eight(window[8:])
		endsRun := (a - '+'*eachByte) | a | (b - '+'*eachByte) | b
		endsList := (a + (0x80-'g')*eachByte) | a | (b + (0x80-'g')*eachByte) | b
		if endsRun&highBits == 0 || endsList&highBits == 0 {
			break
		}
	}
	return i
}

// runEnd returns the end of the run at start, with its padding and, if it is
// wrapped as mail wraps it, its further lines.
func runEnd(s string, start int) int {
	const minWrapped = 60
	end := start
	for line := start; ; {
		i := line
		for i < len(s) && inAlphabet[s[i]] {
			i++
		}
		if line > start && (i == line || i < len(s) && s[i] == ' ') {
			return end // the next line is not more of the same
		}
		end = i
		for end < len(s) && s[end] == '=' {
			end++
		}
		rest, wraps := strings.CutPrefix(strings.TrimPrefix(s[end:], "\r"), "\n")
		if !wraps || end > i || i-line < minWrapped || (i-line)%4 != 0 {
			return end
		}
		line = len(s) - len(rest)
	}
}

// decodeTail decodes the run from start on, or else from one of the marks near
// its start, since a path or a prefix is in the same alphabet.
func decodeTail(s string, start int) (from int, meaning string) {
	for from = start; ; {
		if meaning = decodeRun(s[from:]); meaning != "" {
			return from, meaning
		}
		mark := strings.IndexAny(s[from:min(len(s), start+2*minRun)], "/_-")
		if from += mark + 1; mark < 0 || len(s)-from < 2*minRun {
			return start, ""
		}
	}
}

// decodeRun returns the prose that a run encodes, if any. Its head settles
// that, so paths, hashes and images cost little.
func decodeRun(run string) string {
	run = strings.TrimRight(strings.TrimPrefix(run, "0x"), "=")
	// Every encoding of text has capitals or digits, and most paths have neither.
	if len(run) < minRun || !strings.ContainsFunc(run[:minRun], func(r rune) bool { return r >= '0' && r <= 'Z' }) {
		return ""
	}
	for encoding := range 4 {
		var buffer [minRun]byte
		head := appendDecoded(buffer[:0], encoding, run[:minRun])
		if len(head) < minRun/2 || !isText(asUTF8(head)) {
			continue
		}
		if text := asUTF8(appendDecoded(nil, encoding, run)); isProse(text) {
			return string(text)
		}
	}
	return ""
}

// appendDecoded decodes as much as it can: what precedes damage is still read.
func appendDecoded(dst []byte, encoding int, run string) []byte {
	switch encoding {
	case 0:
		dst, _ = base64.RawStdEncoding.AppendDecode(dst, []byte(run))
	case 1:
		dst, _ = base64.RawURLEncoding.AppendDecode(dst, []byte(run))
	case 2:
		dst, _ = hex.AppendDecode(dst, []byte(run))
	default:
		if run[0] >= 'A' && run[0] <= 'Z' {
			dst, _ = base32.StdEncoding.WithPadding(base32.NoPadding).AppendDecode(dst, []byte(run))
		}
	}
	return dst
}

// numberList returns the list of short numbers around s[i], if it is long
// enough to spell something.
func numberList(s string, readUpTo, i int) (start, end int) {
	if !isDigit(s[i]) && !isDigit(s[i-1]) && !isDigit(s[i-2]) {
		return 0, 0
	}
	from := i
	for from > readUpTo && i-from < 2*minRun && (escape.IsHex(s[from-1]) || s[from-1] == ' ') {
		from--
	}
	for from < i && !isDigit(s[from]) {
		from++
	}
	const longest = len("01010101")
	for at := from; at < len(s) && isDigit(s[at]); at++ {
		first := at
		for at < len(s) && at-first <= longest && escape.IsHex(s[at]) {
			at++
		}
		if at-first > longest {
			break
		}
		if end = at; at == len(s) || s[at] != ' ' {
			break
		}
	}
	if end-from < 2*minRun || end < i {
		return 0, 0
	}
	return from, end
}

// decodeNumbers reads bytes that are written one by one in binary, hexadecimal
// or decimal.
func decodeNumbers(list string) string {
	for _, base := range []int{2, 16, 10} {
		var text []byte
		for number := range strings.FieldsSeq(list) {
			b, err := strconv.ParseUint(number, base, 8)
			if err != nil {
				break
			}
			text = append(text, byte(b))
		}
		if isProse(text) {
			return string(text)
		}
	}
	return ""
}

// asUTF8 returns decoded bytes without a last, partial character. It converts
// UTF-16 that has a byte-order mark or Latin letters near its start.
func asUTF8(b []byte) []byte {
	const enough = 3
	var zeros [2]int // at even and at odd places
	for i, c := range b[:min(len(b), minRun/2)] {
		if c == 0 {
			zeros[i%2]++
		}
	}
	if max(zeros[0], zeros[1]) >= enough || bytes.HasPrefix(b, []byte("\xFF\xFE")) || bytes.HasPrefix(b, []byte("\xFE\xFF")) {
		order := unicode.LittleEndian
		if zeros[0] > zeros[1] {
			order = unicode.BigEndian
		}
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(bytes.Clone(b[:len(b)&^1]))
		return text
	}
	for i := len(b) - 1; i >= max(0, len(b)-utf8.UTFMax); i-- {
		if utf8.RuneStart(b[i]) {
			if !utf8.FullRune(b[i:]) {
				return b[:i]
			}
			break
		}
	}
	return b
}

// isText reports whether b is UTF-8 without control characters.
func isText(b []byte) bool {
	for _, c := range b {
		if c < ' ' && c != '\n' && c != '\r' && c != '\t' {
			return false
		}
	}
	return len(b) > 0 && utf8.Valid(b)
}

// isProse reports whether decoded bytes are words, or another long run. Tokens
// and identifiers are neither.
func isProse(b []byte) bool {
	if len(b) < minRun/2 || !isText(b) {
		return false
	}
	return bytes.Count(b, []byte(" ")) >= 2 || utf8.RuneCount(b) < len(b)/2 ||
		len(b) >= 2*minRun && runEnd(string(b), 0) == len(b)
}
