package field

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

// maxXML bounds the bytes of a text that [XML] reads.
const maxXML = 256 << 10

// XML returns the values of a document of data: one root, in which each element has either
// text or more elements. For anything else, such as a page, it returns nil. The fields are for
// reading, and cannot be encoded.
func XML(text string) []Field {
	if len(text) > maxXML || !strings.HasPrefix(strings.TrimLeft(text, "\ufeff \r\n"), "<") {
		return nil
	}
	r, body := xmlReader{}, strings.TrimPrefix(text, "\ufeff")
	shift := len(text) - len(body)
	for d := xml.NewDecoder(strings.NewReader(body)); ; {
		start := int(d.InputOffset()) + shift
		token, err := d.Token()
		if errors.Is(err, io.EOF) && len(r.fields) > 1 {
			return r.fields
		}
		if err != nil || len(r.open) > maxDepth || !r.read(token, start, int(d.InputOffset())+shift) {
			return nil
		}
	}
}

type xmlReader struct {
	fields []Field
	open   []element
	rooted bool
}

// An element is one that has not been closed.
type element struct {
	node *Node
	// child is the name of its latest child, and text what it says so far.
	child string
	text  Field
}

func (r *xmlReader) read(token xml.Token, start, end int) bool {
	var top *element
	if len(r.open) > 0 {
		top = &r.open[len(r.open)-1]
	}
	switch t := token.(type) {
	case xml.StartElement:
		return r.enter(top, t, start, end)
	case xml.EndElement:
		if top.text.Text != "" {
			top.text.Text, top.text.Key, top.text.In = strings.TrimSpace(top.text.Text), top.node.Key, top.node.Parent
			r.fields = append(r.fields, top.text)
		}
		r.open = r.open[:len(r.open)-1]
		return top.text.Text == "" || top.node.Parent != nil
	case xml.CharData:
		if strings.TrimSpace(string(t)) == "" {
			return true
		}
		// Text beside elements is a page's, and text in pieces could hide a word.
		if top == nil || top.child != "" || top.text.Text != "" {
			return false
		}
		top.text = Field{Text: string(t), Start: start, End: end}
		return true
	case xml.ProcInst:
		return t.Target == "xml" && !r.rooted && end-start < 80
	}
	return false // a comment says something that no field would have
}

func (r *xmlReader) enter(top *element, t xml.StartElement, start, end int) bool {
	n := &Node{Key: t.Name.Local}
	if top == nil && r.rooted || top != nil && top.text.Text != "" || isMarkup(n.Key) {
		return false
	}
	if r.rooted = true; top != nil {
		n.Parent, top.node.List, top.child = top.node, top.child == n.Key, n.Key
	}
	for _, a := range t.Attr {
		r.fields = append(r.fields, Field{Text: a.Value, Key: a.Name.Local, Start: start, End: end, In: n})
	}
	r.open = append(r.open, element{node: n})
	return true
}

// isMarkup reports whether an element is one of HTML's that data does not use.
func isMarkup(name string) bool {
	return slices.Contains([]string{"html", "div", "span", "p", "a", "b", "i", "em", "strong", "li", "ul", "ol", "td", "tr", "h1", "h2", "h3", "br"}, strings.ToLower(name))
}
