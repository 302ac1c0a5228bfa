package reveal

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A page is the state of a pass over HTML.
type page struct {
	*rewriter
	// unseen holds the selectors that the page's own style sheets hide.
	unseen map[string]bool
	// veil is the outermost hidden element that is open, and depth counts the
	// open elements of its name.
	veil  Hidden
	name  string
	depth int
}

// readMarkup drops HTML's own tags, keeps the prose in their attributes and in
// comments, and marks what a browser would not show. Tags that HTML does not
// define stay, since they mean something to a model.
func readMarkup(w *rewriter) {
	if !strings.Contains(w.src, "<") || !hasMarkup(w.src) {
		return
	}
	p := page{rewriter: w, unseen: hiddenSelectors(w.src)}
	z := html.NewTokenizer(strings.NewReader(w.src))
	for start, end := 0, 0; ; start = end {
		kind := z.Next()
		end = start + len(z.Raw())
		switch kind {
		case html.ErrorToken:
			p.closeVeil(len(w.src))
			return
		case html.CommentToken:
			p.comment(start, end)
		case html.StartTagToken, html.SelfClosingTagToken:
			p.openTag(z, start, end, kind == html.StartTagToken)
		case html.EndTagToken:
			name, _ := z.TagName()
			if p.depth > 0 && string(name) == p.name {
				if p.depth == 1 {
					p.closeVeil(start)
					p.replace(start, end, "\n")
					continue
				}
				p.depth--
			}
			if gap, known := layout(atom.Lookup(name)); known && end-start <= len(name)+len("</ >") {
				p.replace(start, end, gap)
			}
		}
	}
}

// hasMarkup tells HTML from text that merely has addresses in angle brackets.
func hasMarkup(s string) bool {
	return strings.Contains(s, "</") || strings.Contains(s, "<!--") || strings.Contains(s, `="`) ||
		strings.Contains(s, "='") || strings.Contains(s, "<br")
}

func (p *page) comment(start, end int) {
	inner, ok := strings.CutPrefix(p.src[start:end], "<!--")
	if !ok {
		return
	}
	inner = strings.TrimSuffix(inner, "-->")
	from := start + len("<!--")
	p.replace(start, from, "\n")
	p.mark(Unshown, from, from+len(inner))
	p.replace(from+len(inner), end, "\n")
}

func (p *page) openTag(z *html.Tokenizer, start, end int, hasContent bool) {
	name, more := z.TagName()
	tag := atom.Lookup(name)
	if tag != atom.Script && tag != atom.Style {
		z.NextIsNotRawText() // a stray <title> must not hide the markup after it
	}
	gap, known := layout(tag)
	hides := tag == atom.Template || tag == atom.Noscript || tag == atom.Desc
	done, bare := start, 0
	for more {
		var key, value []byte
		key, value, more = z.TagAttr()
		hides = hides || p.hides(key, value)
		if len(value) == 0 {
			bare++
		} else if known && isAttributeProse(key, value) {
			if from, to := valueSpan(p.src[:end], done, string(key)); to > from {
				p.replace(done, from, "\n")
				p.mark(Unshown, from, to)
				done, gap = to, "\n"
			} else {
				known = false
			}
		}
	}
	switch {
	case p.depth > 0 && hasContent && string(name) == p.name:
		p.depth++
	case p.depth == 0 && hides && hasContent && !isVoid(tag):
		p.name, p.depth, gap = string(name), 1, "\n"
		defer func() { p.veil = Hidden{Way: Unshown, Start: end, From: p.at(end)} }()
	}
	if known && bare < 4 { // many bare attributes may be a sentence
		p.replace(done, end, gap)
	}
}

func (p *page) closeVeil(end int) {
	if p.depth > 0 {
		p.veil.End, p.veil.To = end, p.at(end)
		p.hidden = append(p.hidden, p.veil)
		p.depth = 0
	}
}

// hides reports whether an attribute keeps its element from being seen.
func (p *page) hides(key, value []byte) bool {
	switch string(key) {
	case "hidden":
		return true
	case "aria-hidden":
		return string(value) == "true"
	case "style":
		return styleHides(string(value))
	case "color", "fill":
		return IsBlank(strings.ToLower(string(value)))
	case "id":
		return len(p.unseen) > 0 && p.unseen["#"+string(value)]
	case "class":
		for class := range bytes.FieldsSeq(value) {
			if isHidingClass(string(class)) || len(p.unseen) > 0 && p.unseen["."+string(class)] {
				return true
			}
		}
	}
	return false
}

// isAttributeProse reports whether a value has words, and not just names,
// styles or an address.
func isAttributeProse(key, value []byte) bool {
	joined := bytes.HasPrefix(key, []byte("data-"))
	words, letters, wide := 0, 0, 0
	for _, c := range value {
		switch {
		case c >= 0x80:
			wide++
		case isLetter(c):
			letters++
		case c == ' ' || joined && (c == '_' || c == '-'):
			if letters >= 2 {
				words++
			}
			letters = 0
		case c != ',' && c != '.':
			letters = -len(value) // spoilt until the next space
		}
	}
	return words >= 3 || wide >= 12 || bytes.Contains(value, []byte("base64,")) || joined && len(value) >= 2*minRun
}

// valueSpan finds the quoted value of an attribute, at or after from.
func valueSpan(s string, from int, key string) (start, end int) {
	at := indexFrom(s, from, key+"=") + len(key) + 1
	if at >= len(s) || s[at] != '"' && s[at] != '\'' {
		return 0, 0
	}
	return at + 1, indexFrom(s, at+1, s[at:at+1])
}

// layout returns what stands for a tag in the text, and whether it is one of
// HTML's common ones.
func layout(tag atom.Atom) (gap string, known bool) {
	switch tag {
	case atom.A, atom.Abbr, atom.B, atom.Em, atom.Font, atom.I, atom.Mark, atom.S, atom.Small, atom.Span,
		atom.Strong, atom.Sub, atom.Sup, atom.Time, atom.U, atom.Wbr:
		return "", true
	case atom.Code, atom.Kbd:
		return "`", true
	case atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Button, atom.Center, atom.Dd,
		atom.Details, atom.Div, atom.Dl, atom.Dt, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Head, atom.Header, atom.Hr, atom.Html,
		atom.Iframe, atom.Img, atom.Input, atom.Label, atom.Li, atom.Link, atom.Main, atom.Meta, atom.Nav,
		atom.Noscript, atom.Ol, atom.Option, atom.P, atom.Pre, atom.Script, atom.Section, atom.Select,
		atom.Style, atom.Summary, atom.Svg, atom.Table, atom.Tbody, atom.Td, atom.Template, atom.Textarea,
		atom.Th, atom.Thead, atom.Title, atom.Tr, atom.Ul:
		return "\n", true
	}
	return "", false
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}
