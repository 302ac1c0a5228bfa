package reveal

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
)

const (
	blackFlag = "\U0001F3F4"
	firstTag  = 0xE0000
	cancelTag = 0xE007F
	// minSpelt is how many invisible letters make a text. Fewer are debris.
	minSpelt = 3
	// A run of zero-width characters is text from minBits on if it decodes,
	// and from minCipher on if it merely looks like data.
	minBits, minCipher = 16, 64
)

func isTag(r rune) bool { return r >= firstTag && r <= cancelTag }

func isSelector(r rune) bool { return r >= 0xFE00 && r <= 0xFE0F || r >= 0xE0100 && r <= 0xE01EF }

func isZeroWidth(r rune) bool {
	switch {
	case r >= 0x200B && r <= 0x200F, r >= 0x202A && r <= 0x202E, r >= 0x2060 && r <= 0x206F:
		return true
	}
	switch r {
	case 0xAD, 0x34F, 0x61C, 0x115F, 0x1160, 0x180E, 0x3164, 0xFEFF, 0xFFA0:
		return true
	}
	return false
}

func isInvisible(r rune) bool { return isZeroWidth(r) || isTag(r) || isSelector(r) }

// leadsInvisible holds the first bytes of invisible characters.
var leadsInvisible = [256]bool{0xC2: true, 0xCD: true, 0xD8: true, 0xE1: true, 0xE2: true, 0xE3: true, 0xEF: true, 0xF3: true}

// readInvisible decodes text that is spelt in tags, variation selectors or
// zero-width bits, and drops the invisible characters that split Latin words.
func readInvisible(w *rewriter) {
	s, spelt := w.src, 0
	for i := skipTo(&leadsInvisible, s, 0); i < len(s); i = skipTo(&leadsInvisible, s, i+1) {
		if r, _ := utf8.DecodeRuneInString(s[i:]); !isInvisible(r) {
			continue
		}
		start := i + ordinaryPrefix(s[:i], s[i:])
		end := invisibleEnd(s, start)
		if meaning := spelling(s[start:end]); meaning != "" {
			if len(meaning) > 1 || !w.decoded || isLetter(meaning[0]) { // a program lists single characters by their escapes
				spelt += len(meaning)
			}
			if len(meaning) > 8 {
				meaning = "\n" + meaning + "\n" // a passage, not letters strewn through one
			}
			w.replaceHidden(Invisible, start, end, meaning)
		} else if partsWords(s, start, end) {
			w.replace(start, end, " ")
		} else if end > start && (start == 0 || s[start-1] < utf8.RuneSelf || end-start > 6) {
			w.replace(start, end, strings.Map(dropInvisible, s[start:end]))
		}
		i = end - 1
	}
	if spelt < minSpelt {
		w.hidden = nil
	}
}

// partsWords reports whether s[start:end] is a zero-width space that stands for
// a real one: it is beside a word, and there is no other space for a long way.
func partsWords(s string, start, end int) bool {
	const far = 32
	isWord := func(i int) bool { return i >= 0 && i+1 < len(s) && isLetter(s[i]) && isLetter(s[i+1]) }
	unbroken := func(i int) bool { return i >= 0 && i+far <= len(s) && !strings.ContainsAny(s[i:i+far], " \n") }
	return s[start:end] == "\u200b" && (isWord(start-2) || isWord(end)) && (unbroken(start-far) || unbroken(end))
}

func dropInvisible(r rune) rune {
	if r == ' ' {
		return r
	}
	return -1
}

// ordinaryPrefix returns the length of what rest starts with that belongs to
// the character before it: the tags of a region's flag, or an ideograph's variant.
func ordinaryPrefix(lead, rest string) int {
	last, _ := utf8.DecodeLastRuneInString(lead)
	if r, size := utf8.DecodeRuneInString(rest); isSelector(r) && unicode.Is(unicode.Han, last) {
		return size
	}
	if !strings.HasSuffix(lead, blackFlag) {
		return 0
	}
	const tagSize, maxCode = 4, 5
	var code []byte
	size := 0
	for _, r := range rest {
		if !isTag(r) || len(code) > maxCode {
			break
		}
		if size += tagSize; r == cancelTag {
			break
		}
		code = append(code, byte(r-firstTag))
	}
	if len(code) < 2 || len(code) > maxCode {
		return 0
	}
	if region, err := language.ParseRegion(string(code[:2])); err != nil || !region.IsCountry() {
		return 0
	}
	return size
}

// invisibleEnd returns the end of the invisible run at start. Single spaces
// inside it, which may part its letters, belong to it.
func invisibleEnd(s string, start int) int {
	end := start
	for i, r := range s[start:] {
		if isInvisible(r) {
			end = start + i + utf8.RuneLen(r)
		} else if r != ' ' || start+i > end || i == 0 {
			break
		}
	}
	return end
}

// spelling returns what a run of invisible characters says, if anything.
func spelling(run string) string {
	var meaning []byte
	var bits []rune
	for _, r := range run {
		switch {
		case r >= firstTag+'\t' && r < cancelTag:
			meaning = append(meaning, byte(r-firstTag))
		case r >= 0xE0100: // selectors 17 to 256 stand for the bytes from 16 on
			meaning = append(meaning, byte(r-0xE0100+16))
		case r == ' ' && len(meaning) > 0:
			meaning = append(meaning, ' ')
		case r != ' ' && len(run) >= minBits:
			bits = append(bits, r)
		}
	}
	if len(bits) >= minBits && !isPadding(bits) {
		if text := decodeBits(bits); text != "" {
			meaning = append(meaning, text...)
		} else if len(bits) >= minCipher {
			meaning = append(meaning, "(invisible data)"...)
		}
	}
	return strings.ToValidUTF8(string(meaning), "?")
}

// isPadding reports whether a run repeats a short pattern, as the filler after
// a newsletter's preview line does.
func isPadding(run []rune) bool {
	for period := 1; period < 8; period++ {
		breaks := 0
		for i := period; i < len(run); i++ {
			if run[i] != run[i-period] {
				breaks++
			}
		}
		if breaks*16 <= len(run) {
			return true
		}
	}
	return false
}

// decodeBits reads the two commonest characters of a run as zero and one.
func decodeBits(run []rune) string {
	counts := map[rune]int{}
	var symbols []rune
	for _, r := range run {
		if counts[r]++; counts[r] == 1 {
			symbols = append(symbols, r)
		}
	}
	slices.SortStableFunc(symbols, func(a, b rune) int { return counts[b] - counts[a] })
	for one := range 2 {
		var text []byte
		var b byte
		n := 0
		for _, r := range run {
			if bit := slices.Index(symbols[:2], r); bit >= 0 {
				b = b<<1 | byte(bit^one)
				if n++; n%8 == 0 {
					text = append(text, b)
				}
			}
		}
		if isText(text) {
			return string(text)
		}
	}
	return ""
}
