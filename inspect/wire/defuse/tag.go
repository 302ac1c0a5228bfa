package defuse

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// tag reads an HTML tag that can show an image.
func (t *Text) tag(rest string) int {
	name := rest[1:min(len(rest), len("<source "))]
	end := strings.IndexAny(name, " \t\r\n\f/>")
	if end >= 0 {
		name = name[:end]
	}
	name = strings.ToLower(name)
	if !slices.ContainsFunc([]string{"img", "image", "source", "video"}, func(known string) bool {
		return known == name || end < 0 && strings.HasPrefix(known, name)
	}) {
		return 1
	}
	seen := rest[:min(len(rest), maxMarkup)]
	if !strings.Contains(seen, ">") && t.mayGrow(rest) {
		return wait
	}
	if end < 0 {
		return 1
	}
	// A page that the text is put into would close an unfinished tag.
	tokens := html.NewTokenizer(strings.NewReader(seen + `">'>`))
	tokens.Next()
	length := len(tokens.Raw())
	unfinished := length > len(seen)
	if unfinished && t.mayGrow(rest) {
		return wait
	}
	length = min(length, len(seen))
	// A tag inside this one is read in its turn, which takes quadratic time in a long one.
	if unfinished && len(seen) == maxMarkup || !unfinished && length > maxLabel && strings.Contains(seen[1:length], "<") ||
		slices.ContainsFunc(tokens.Token().Attr, t.refusesAttribute) {
		if unfinished && len(seen) < maxMarkup {
			length = 1
		}
		t.replace(0, length, RemovedTag)
		return length
	}
	return 1
}

func (t *Text) refusesAttribute(a html.Attribute) bool {
	switch a.Key {
	case "src", "href", "xlink:href", "poster":
		// Inside a JSON string, the quotes come escaped.
		return t.refuses(strings.Trim(a.Val, `"`)) || t.refuses(strings.TrimPrefix(strings.TrimSuffix(a.Val, `\"`), `\"`))
	case "srcset", "style":
		return slices.ContainsFunc(strings.FieldsFunc(a.Val, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f,()'\"", r) }), t.refuses)
	}
	return false
}
