package reveal

import (
	"strings"

	"belay/canary/escape"
)

// readQuoted undoes quoted-printable, as in the source of a mail. It comes
// before the markup, which it disguises too.
func readQuoted(w *rewriter) {
	s := w.src
	for i := indexFrom(s, 0, "="); i < len(s); i = indexFrom(s, i, "=") {
		if touchesRun(s, i) {
			i++
		} else {
			i = w.unescape(i, appendUnquoted)
		}
	}
}

// markAsWritten marks what the markup hides before any decoding, since a page
// could pose as quoted-printable to seem to close its comment.
func markAsWritten(w *rewriter) {
	written := rewriter{src: w.src}
	new(page).read(&written)
	for _, h := range written.hidden {
		w.mark(h.Start, h.End)
	}
}

// isQuoted reports whether a text has what "width=20" and "a =" do not explain:
// escapes inside words, escapes in a row, or an escaped equals sign.
func isQuoted(s string) bool {
	const enough = 2
	signs := 0
	for i := indexFrom(s, 0, "="); i < len(s) && signs < enough; i = indexFrom(s, i+1, "=") {
		var buffer [1]byte
		_, size := appendUnquoted(buffer[:0], s[i:])
		if size == 0 || i+size == len(s) || touchesRun(s, i) {
			continue
		}
		next := s[i+size]
		inWord := i > 0 && isLetter(s[i-1]) && next-'a' < 26
		if inWord || s[i:i+size] == "=3D" || next == '=' && escape.IsHex(s[i+1]) {
			signs++
		}
	}
	return signs == enough
}

// touchesRun reports whether the sign at i may be the padding of an encoded run,
// or stand before one.
func touchesRun(s string, i int) bool {
	isRun := func(from int) bool {
		return from >= 0 && from+minRun <= len(s) && runEnd(s[from:from+minRun], 0) == minRun
	}
	return isRun(i+1) || i+1 < len(s) && !escape.IsHex(s[i+1]) && isRun(i-minRun)
}

// appendUnquoted is appendUnescaped for quoted-printable. The break of a long
// line has no value.
func appendUnquoted(dst []byte, s string) ([]byte, int) {
	switch {
	case strings.HasPrefix(s, "=\n"):
		return dst, 2
	case strings.HasPrefix(s, "=\r\n"):
		return dst, 3
	case len(s) < 3 || s[0] != '=' || s[1] > 'F' || s[2] > 'F':
		return dst, 0
	}
	if b, ok := escape.Hex(s, 1, 2); ok {
		return append(dst, byte(b)), 3
	}
	return dst, 0
}
