package wire

import (
	"bytes"
	"strings"

	"belay/inspect/wire/jsondoc"
)

// A Change gives a part new text.
type Change struct {
	Part Part
	Text string
}

// Rewrite returns the body that the parts were read from, with their new text
// and every other byte as it was. A file becomes a block of text. Inline JSON
// stays the kind of value that it was.
func Rewrite(body []byte, changes []Change) []byte {
	var patch jsondoc.Patch
	for _, c := range changes {
		if p := c.Part; p.Within != "" {
			c.Text = p.Within[:p.Offset] + c.Text + p.Within[p.Offset+len(p.Text):]
		}
		if c.Part.Sealed {
			continue
		}
		at := c.Part.At
		raw := c.encode(body[at.Start])
		// A lone file that stands for a list of files leaves an empty list.
		if raw == "" && bytes.HasSuffix(bytes.TrimSpace(body[:at.Start]), []byte(":")) {
			raw = "[]"
		}
		patch.Splice(at.Start, at.End, raw)
	}
	return patch.Apply(body)
}

// encode returns the JSON that replaces a value whose first byte is given.
func (c Change) encode(first byte) string {
	switch {
	case c.Part.Inline && strings.HasPrefix(c.Text, string(first)) && jsondoc.Valid(c.Text):
		return c.Text
	case c.Part.TextBlock != "":
		return jsondoc.Format(c.Part.TextBlock, c.Text)
	case c.Part.File != nil:
		return ""
	case first == '{' && c.Part.Role == Definition:
		return jsondoc.Format(`{"type":"object","description":%s}`, c.Text)
	case first == '{':
		return jsondoc.Format(`{"text":%s}`, c.Text)
	case first == '[':
		return jsondoc.Format(`[%s]`, c.Text)
	}
	return jsondoc.Quote(c.Text)
}
