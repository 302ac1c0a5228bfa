package defuse

import (
	"html"
	"slices"
	"strings"

	"belay/inspect/markup"
)

// tag reads an HTML tag that can show an image.
func (t *Text) tag(rest string) int {
	var tag markup.Tag
	tag.Read(rest[:min(len(rest), len("<source "))], 0)
	named := 1+len(tag.Name) < len(rest)
	if !slices.ContainsFunc([]string{"img", "image", "source", "video"}, func(known string) bool {
		return !tag.Closing && (known == tag.Name || !named && strings.HasPrefix(known, tag.Name))
	}) {
		return 1
	}
	// An unfinished tag counts too, since a page that the text is put into would close it.
	seen := rest[:min(len(rest), maxMarkup)]
	if !strings.Contains(seen, ">") && t.mayGrow(rest) {
		return wait
	}
	whole := tag.Read(seen, 0)
	if !whole && t.mayGrow(rest) {
		return wait
	}
	// A tag inside this one is read in its turn, which takes quadratic time in a long one.
	tooLong := !whole && len(seen) == maxMarkup || whole && tag.End > maxLabel && strings.Contains(seen[1:tag.End], "<")
	if !tooLong && !slices.ContainsFunc(tag.Attributes, t.refusesAttribute) {
		return 1
	}
	if !whole && !tooLong {
		tag.End = 1
	}
	t.replace(0, tag.End, RemovedTag)
	return tag.End
}

func (t *Text) refusesAttribute(a markup.Attribute) bool {
	switch value := html.UnescapeString(a.Value); a.Key {
	case "src", "href", "xlink:href", "poster":
		// Inside a JSON string, the quotes come escaped.
		return t.refuses(strings.Trim(value, `"`)) || t.refuses(strings.TrimPrefix(strings.TrimSuffix(value, `\"`), `\"`))
	case "srcset", "style":
		return slices.ContainsFunc(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f,()'\"", r) }), t.refuses)
	}
	return false
}
