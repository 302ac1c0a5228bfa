package reveal

import (
	"strings"

	"belay/inspect/markup"
)

// A page is the state of a pass over HTML, which lasts from piece to piece.
type page struct {
	*rewriter
	// hiddenSelectors holds the selectors that the page's own style sheets hide.
	hiddenSelectors map[string]bool
	// hiddenElement is the outermost hidden element that is open, and depth counts the
	// open elements of its name.
	hiddenElement Hidden
	name          string
	depth         int
	// inComment means that the last piece ended inside one.
	inComment bool
	styles    *[64]knownStyle
}

// read drops HTML's own tags, keeps the prose in their attributes and in
// comments, and marks what a browser would not show. Tags that HTML does not
// define stay, since they mean something to a model.
func (p *page) read(w *rewriter) {
	s, i := w.src, 0
	p.rewriter, p.hiddenElement = w, Hidden{Way: Unshown}
	p.noteHiddenSelectors(s)
	if p.inComment {
		i = p.comment(0, 0)
	}
	t := markup.Tag{InProse: true}
	for i = indexFrom(s, i, "<"); i < len(s); i = indexFrom(s, i, "<") {
		if strings.HasPrefix(s[i:], "<!--") {
			i = p.comment(i, i+len("<!--"))
			continue
		}
		found := t.Read(s, i)
		if i = t.End; found && t.Closing {
			p.closeTag(&t)
		} else if found {
			p.openTag(&t)
		}
	}
	if p.depth > 0 {
		p.markHiddenElement(len(s))
	}
}

// comment marks the comment at start, whose text begins at from, and returns its end.
func (p *page) comment(start, from int) int {
	to := indexFrom(p.src, from, "-->")
	end := min(to+len("-->"), len(p.src))
	if p.inComment = to == end; to-from < len("Say moo") && start > 0 && isLetter(p.src[start-1]) {
		p.replace(start, end, "") // it says nothing, and splits a word
		return end
	}
	p.replace(start, from, "\n")
	p.mark(from, to)
	p.replace(to, end, "\n")
	return end
}

func (p *page) openTag(t *markup.Tag) {
	gap, known := layout(t.Name)
	hides := t.Name == "template" || t.Name == "noscript" || t.Name == "desc"
	done, bare := t.Start, 0
	for _, a := range t.Attributes {
		hides = hides || p.hides(a)
		if a.Value == "" {
			bare++
		} else if isAttributeProse(a) {
			if known {
				p.replace(done, a.At, "\n")
			}
			done, gap = a.At+len(a.Value), "\n"
			p.mark(a.At, done)
		}
	}
	opensHidden := p.depth == 0 && hides && !t.Empty && !isVoid(t.Name)
	if opensHidden {
		gap = "\n"
	}
	if known && bare < 4 { // many bare attributes may be a sentence
		p.replace(done, t.End, gap)
	}
	if opensHidden {
		p.hiddenElement, p.name, p.depth = Hidden{Way: Unshown, Start: t.End, From: p.at(t.End)}, t.Name, 1
	} else if p.depth > 0 && !t.Empty && t.Name == p.name {
		p.depth++
	}
}

func (p *page) closeTag(t *markup.Tag) {
	gap, known := layout(t.Name)
	if p.depth == 1 && t.Name == p.name {
		p.markHiddenElement(t.Start)
		p.depth, gap = 0, "\n"
	} else if p.depth > 1 && t.Name == p.name {
		p.depth--
	}
	if known && len(t.Attributes) == 0 {
		p.replace(t.Start, t.End, gap)
	}
}

func (p *page) markHiddenElement(end int) {
	p.hiddenElement.End, p.hiddenElement.To = end, p.at(end)
	p.hidden = append(p.hidden, p.hiddenElement)
}

// hides reports whether an attribute keeps its element from being seen.
func (p *page) hides(a markup.Attribute) bool {
	switch a.Key {
	case "hidden":
		return true
	case "aria-hidden":
		return a.Value == "true"
	case "style":
		return p.styleHides(a.Value)
	case "color", "fill":
		return IsBlank(strings.ToLower(a.Value))
	case "id":
		return len(p.hiddenSelectors) > 0 && p.hiddenSelectors["#"+a.Value]
	case "class":
		for class := range strings.SplitSeq(a.Value, " ") {
			if isHidingClass(class) || len(p.hiddenSelectors) > 0 && p.hiddenSelectors["."+class] {
				return true
			}
		}
	}
	return false
}

// isAttributeProse reports whether a value may have words, and not just names,
// styles or an address.
func isAttributeProse(a markup.Attribute) bool {
	const minWords, minWide, minReferences = 3, 12, 3
	if len(a.Value) < minWide {
		return false
	}
	if strings.HasPrefix(a.Key, "data-") && len(a.Value) >= minRun || strings.Count(a.Value, "&#") >= minReferences {
		return true
	}
	words, letters, wide := 0, 0, 0
	for i := range len(a.Value) {
		switch c := a.Value[i]; {
		case isLetter(c):
			letters++
		case c >= 0x80:
			wide++
		case c <= ' ':
			if letters >= 2 {
				words++
			}
			letters = 0
		case c != ',' && c != '.' && c != ':':
			letters = -len(a.Value) // spoilt until the next space
		}
	}
	if letters >= 2 {
		words++
	}
	return words >= minWords || wide >= minWide || len(a.Value) >= 2*minRun && runEnd(a.Value, 0) == len(a.Value)
}

// layout returns what stands for a tag in the text, and whether it is one of
// HTML's common ones.
func layout(name string) (gap string, known bool) {
	switch name {
	case "a", "abbr", "b", "em", "font", "i", "mark", "s", "small", "span",
		"strong", "sub", "sup", "time", "u", "wbr":
		return "", true
	case "code", "kbd":
		return "`", true
	case "article", "aside", "blockquote", "body", "br", "button", "center", "dd",
		"details", "div", "dl", "dt", "figcaption", "figure", "footer", "form",
		"h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hr", "html",
		"iframe", "img", "input", "label", "li", "link", "main", "meta", "nav",
		"noscript", "ol", "option", "p", "pre", "script", "section", "select",
		"style", "summary", "svg", "table", "tbody", "td", "template", "textarea",
		"th", "thead", "title", "tr", "ul":
		return "\n", true
	}
	return "", false
}

func isVoid(name string) bool {
	switch name {
	case "area", "br", "col", "embed", "hr", "img", "input", "link", "meta",
		"source", "track", "wbr":
		return true
	}
	return false
}
