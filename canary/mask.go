package canary

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// Mask returns text with stars over each secret, in any spelling that a search finds.
// The length stays the same, so offsets into the text still hold.
func (w *Watch) Mask(text string) string {
	if len(text) < window {
		return text
	}
	s := w.newSearch()
	defer w.release(&s)
	s.secretsOnly = true
	masked := []byte(text)
	if !s.holdsSecret(masked) {
		return text
	}
	formats().find(masked, func(_ *TokenFormat, start, end int) {
		starOut(masked[start : end+len(furtherLabels.Find(masked[end:]))])
	})
	for rest := masked; ; {
		// Passing over clean blocks keeps each bisection short.
		for len(rest) > maskBlock && !s.holdsSecret(rest[:maskBlock]) {
			rest = rest[maskBlock/2:]
		}
		start, end := s.firstSecret(rest)
		if end == 0 {
			return string(masked)
		}
		// A format is recognised before its end, and an encoding has bits left over.
		for end < len(rest) && (isAlphanumeric(rest[end]) || strings.IndexByte("_-+/=", rest[end]) >= 0 || !utf8.RuneStart(rest[end])) {
			end++
		}
		starOut(rest[start:end])
		rest = rest[end:]
	}
}

const maskBlock = 64 << 10

// furtherLabels is the rest of a token that was cut up to fit in a host name.
var furtherLabels = regexp.MustCompile(`^(\.[\w-]{20,})+`)

func starOut(secret []byte) {
	for i := range secret {
		secret[i] = '*'
	}
	copy(secret, "[secret]")
}

// firstSecret returns the shortest stretch that holds the first secret. It doubles and then
// halves a window, since only a search can tell where an encoded value is.
func (s *search) firstSecret(text []byte) (start, end int) {
	shortest := func(most int, holds func(size int) bool) int {
		for size := 64; size/2 < most || size == 64; size *= 2 {
			if holds(min(size, most)) {
				return sort.Search(min(size, most), holds)
			}
		}
		return 0
	}
	end = shortest(len(text), func(size int) bool { return s.holdsSecret(text[:size]) })
	size := shortest(end, func(size int) bool { return s.holdsSecret(text[end-size : end]) })
	if size == 0 {
		return 0, end // the allowance for unpacking ran out
	}
	return end - size, end
}

func (s *search) holdsSecret(text []byte) bool {
	s.hits, s.seen = nil, nil
	s.scan(text, 0)
	return slices.ContainsFunc(s.hits, func(h Hit) bool { return h.Kind != KindCanary })
}
