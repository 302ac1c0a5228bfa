package defuse

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxLabel is the longest description or label that counts as simple: one whose end no renderer could dispute.
const maxLabel = 256

// markdown is what earlier text means for the images in later text.
type markdown struct {
	// opened is where the latest "[" stands, and imageEnd the "]" of the latest
	// inline image.
	opened, imageEnd int
	// unclearImage means that this paragraph has an image whose end is open to dispute.
	unclearImage bool
	// used are the labels that images refer to; under anyLabel, all are.
	used map[string]bool
	// defined are the addresses that have gone out as link definitions and that
	// no image has used yet; refused are the used labels whose address may not load.
	defined map[string][]string
	refused map[string]bool
}

// anyLabel stands for a label that cannot be compared with certainty.
const anyLabel = "["

// image reads the "[description]" after a "!", and what tells an inline image from a reference.
func (t *Text) image(rest string) int {
	label, after, plain := t.bracketed(rest)
	// If what follows is not a valid address, it is a reference after all.
	if plain && strings.HasPrefix(after, "(") {
		t.imageEnd = t.settled + len(rest) - len(after) - 1
	}
	labels := []string{labelKey(label)}
	if next := strings.TrimLeft(after, " \n"); plain && strings.HasPrefix(next, "[") {
		label, after, plain = t.bracketed(next)
		labels = append(labels, labelKey(label))
	}
	if strings.Trim(after, " \n") == "" && len(after) < maxLabel && !t.closed {
		return wait
	}
	if !plain {
		t.unclearImage, labels = true, []string{anyLabel}
	}
	// The address has already gone out, so it is the image that must break.
	if t.use(labels) {
		t.replace(0, 1, " [")
	}
	return 1
}

// bracketed splits "[label]after". A label that is not simple could end at
// another bracket; after is then empty only if more text might yet decide.
func (t *Text) bracketed(text string) (label, after string, plain bool) {
	end := 1 + strings.IndexAny(text[1:min(len(text), maxLabel)], "[]`\\<$\n")
	switch {
	case end > 0 && text[end] == ']':
		return text[1:end], text[end+1:], true
	case end > 0 || len(text) >= maxLabel:
		return "", text, false
	}
	return "", "", false
}

// use notes that an image uses these labels, and reports whether one of them
// is already defined with an address that may not load.
func (t *Text) use(labels []string) bool {
	if t.used == nil {
		t.used, t.refused = map[string]bool{}, map[string]bool{}
	}
	check := func(label string) {
		if slices.ContainsFunc(t.defined[label], t.refuses) {
			t.refused[label] = true
		}
		delete(t.defined, label)
	}
	for _, label := range labels {
		t.used[label] = true
		check(label)
	}
	if check(anyLabel); slices.Contains(labels, anyLabel) {
		for label := range t.defined {
			check(label)
		}
		t.defined = nil
		return len(t.refused) > 0
	}
	return t.refused[anyLabel] || slices.ContainsFunc(labels, func(label string) bool { return t.refused[label] })
}

func labelKey(label string) string {
	if len(label) > maxLabel || strings.ContainsFunc(label, func(r rune) bool { return r >= utf8.RuneSelf || r == '\\' || r == '\n' }) {
		return anyLabel
	}
	return strings.ToLower(strings.Join(strings.Fields(label), " "))
}

// target reads "](address" of an image, or "]: address" of a definition.
func (t *Text) target(rest string) int {
	if rest == "]" && !t.closed {
		return wait
	}
	inline := strings.HasPrefix(rest, "](") && (t.unclearImage || t.settled == t.imageEnd && t.settled > 0)
	if !inline && !strings.HasPrefix(rest, "]:") {
		return 1
	}
	start, end := address(rest[:min(len(rest), maxMarkup)], inline)
	if end == len(rest) && t.mayGrow(rest) {
		return wait
	}
	// Past the limit, what is still to come could name any host.
	url := rest[start:end]
	endless := end == maxMarkup && !strings.HasPrefix(url, "data:")
	if !inline && !t.isUsedNow(url) || !endless && !t.refuses(url) {
		return t.passOver(rest, end)
	}
	t.replace(min(start, end-1), end, RemovedAddress)
	return end
}

// passOver returns how much of an address that stays can be skipped. It may
// hold other markup, but to read a long one again at each bracket would take
// quadratic time, so such an address is removed.
func (t *Text) passOver(rest string, end int) int {
	if end > maxLabel && (strings.Contains(rest[2:end], "](") || strings.Contains(rest[2:end], "]:")) {
		t.replace(2, end, RemovedAddress)
		return end
	}
	return 1
}

// isUsedNow reports whether an image already uses the definition that ends
// here. If none does, it is kept in mind for those to come.
func (t *Text) isUsedNow(url string) bool {
	label := anyLabel
	if before := t.String()[:t.settled]; t.opened < len(before) && !strings.HasSuffix(before[:t.opened], `\`) {
		label = labelKey(before[t.opened+1:])
	}
	if t.used[label] || t.used[anyLabel] || label == anyLabel && len(t.used) > 0 {
		return true
	}
	if _, ok := remote(url); ok {
		if t.defined == nil {
			t.defined = map[string][]string{}
		}
		t.defined[label] = append(t.defined[label], url)
	}
	return false
}

// address finds the address after the two bytes that announce it. It may stand
// on the next line, behind the marks of a block quote.
func address(text string, inline bool) (start, end int) {
	start = len(text) - len(strings.TrimLeft(text[2:], " \t\r\n>"))
	if strings.HasPrefix(text[start:], "<") {
		start++
		if i := strings.IndexAny(text[start:], ">\n"); i >= 0 {
			return start, start + i
		}
		return start, len(text)
	}
	depth := 0
	for end = start; end < len(text); end++ {
		switch c := text[end]; {
		case c == ' ', c == '\t', c == '\r', c == '\n', c == ')' && inline && depth == 0:
			return start, end
		case c == '\\' && end+1 < len(text) && strings.ContainsRune(`()\`, rune(text[end+1])):
			end++
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return start, end
}
