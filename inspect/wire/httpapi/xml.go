package httpapi

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// xml adds a document's elements and attributes as nested fields. What cannot
// be read to its end is added as text too.
func (a *arguments) xml(body []byte) {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.Strict, decoder.AutoClose, decoder.Entity = false, xml.HTMLAutoClose, xml.HTMLEntity
	// The body is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	m := &markup{limits: a.limits, decoder: decoder, out: make([]byte, 0, len(body))}
	m.element(nil, 0)
	if errors.Is(m.err, wire.ErrTooDeep) {
		a.fail(m.err)
	}
	if a.add("xml", jsondoc.View(m.out)); !errors.Is(m.err, io.EOF) {
		a.addText("body", jsondoc.View(body))
	}
}

// markup turns XML into JSON as it is read.
type markup struct {
	limits  wire.Limits
	decoder *xml.Decoder
	out     []byte
	err     error
}

// element writes the rest of an element: its text if that is all it has, and
// otherwise an object with the text as "value".
func (m *markup) element(attributes []xml.Attr, depth int) {
	if depth > m.limits.Depth {
		m.err = fmt.Errorf("%w: the limit is %d levels", wire.ErrTooDeep, m.limits.Depth)
	}
	separator := byte('{')
	member := func(key string) {
		m.out, separator = append(jsondoc.AppendQuote(append(m.out, separator), key), ':'), ','
	}
	for _, attribute := range attributes {
		if name := attribute.Name; name.Space != "xmlns" && name.Local != "xmlns" {
			member(name.Local)
			m.out = jsondoc.AppendQuote(m.out, attribute.Value)
		}
	}
	var text []byte
	for ended := false; !ended && m.err == nil; {
		var token xml.Token
		switch token, m.err = m.decoder.Token(); t := token.(type) {
		case xml.CharData:
			text = append(text, t...)
		case xml.StartElement:
			member(t.Name.Local)
			m.element(t.Attr, depth+1)
		case xml.EndElement:
			ended = true
		}
	}
	if text = bytes.TrimSpace(text); separator == '{' {
		m.out = jsondoc.AppendQuote(m.out, jsondoc.View(text))
		return
	}
	if len(text) > 0 {
		member("value")
		m.out = jsondoc.AppendQuote(m.out, jsondoc.View(text))
	}
	m.out = append(m.out, '}')
}
