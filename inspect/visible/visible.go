// Package visible makes untrusted text safe for a person to read: whatever a
// screen would hide or obey is spelt out. Start at [Line] or [Text].
//
// It does not escape for any markup, which remains the job of whatever writes
// the page or the message.
package visible

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text returns s with each invisible or control character spelt out, as in
// ⟦U+202E⟧. It keeps line feeds and tabs, and what emoji and joined scripts are spelt with.
func Text(s string) string { return reveal(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

// Line is [Text] for a value that must stay on one line or in one column.
func Line(s string) string { return reveal(s, "") }

// The tag characters mirror printable ASCII at this offset.
const tagOffset = 0xE0000

func reveal(s, keep string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for last := rune(0); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		next, _ := utf8.DecodeRuneInString(s[size:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, "⟦0x%02X⟧", s[0])
		case isTag(r):
			size = len(s) - len(strings.TrimLeftFunc(s, isTag))
			fmt.Fprintf(&out, "⟦hidden: %s⟧", strings.Map(func(r rune) rune { return r - tagOffset }, s[:size]))
		case hidden(r) && !strings.ContainsRune(keep, r) && (keep == "" || !spells(last, r, next)):
			fmt.Fprintf(&out, "⟦%U⟧", r)
		default:
			out.WriteString(s[:size])
		}
		s, last = s[size:], r
	}
	return out.String()
}

// spells reports whether an invisible character is part of ordinary writing between its neighbours.
func spells(last, r, next rune) bool {
	const nonJoiner, joiner, leftToRight, rightToLeft, asText, asEmoji, keycap = '\u200c', '\u200d', '\u200e', '\u200f', '\ufe0e', '\ufe0f', '\u20e3'
	emoji := func(r rune) bool { return r >= utf8.RuneSelf && unicode.In(r, unicode.So, unicode.Sk, unicode.Sm) }
	switch r {
	case asText, asEmoji:
		return emoji(last) || next == keycap || strings.ContainsRune("‼⁉ℹ〰〽", last)
	case joiner, nonJoiner:
		return r == joiner && (emoji(last) || last == asEmoji) && emoji(next) || unicode.In(last, unicode.Arabic, unicode.Syriac, unicode.Devanagari,
			unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala)
	case leftToRight, rightToLeft:
		return unicode.In(last, unicode.Arabic, unicode.Hebrew)
	}
	return false
}

func isTag(r rune) bool { return r >= tagOffset+' ' && r <= tagOffset+'~' }

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r > '~'
	}
	const brailleBlank = '\u2800'
	return !unicode.IsGraphic(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// WriteJSON writes a value as one line of JSON in which each invisible
// character is an escape.
func WriteJSON(w io.Writer, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	out, copied := make([]byte, 0, len(data)+1), 0
	for at, r := range string(data) {
		if r <= '~' || !hidden(r) { // JSON has escaped the controls
			continue
		}
		out, copied = append(out, data[copied:at]...), at+utf8.RuneLen(r)
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	_, err = w.Write(append(append(out, data[copied:]...), '\n'))
	return err
}
