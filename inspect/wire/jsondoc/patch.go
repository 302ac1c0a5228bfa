package jsondoc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const space = " \t\r\n"

// A Patch is a set of edits to one document, applied together in one pass.
// An edit inside a range that another replaces is dropped.
type Patch struct{ edits []edit }

type edit struct {
	start, end int
	raw        string
}

// Quote returns text as a JSON string.
func Quote(text string) string { return View(AppendQuote(nil, text)) }

// AppendQuote is [Quote] onto the end of out.
func AppendQuote(out []byte, text string) []byte {
	// Prose has about this many escapes, and a long text should not be moved for them.
	out = slices.Grow(out, len(text)+len(text)/8+2)
	out, _ = jsontext.AppendQuote(out, text) // the only error is for invalid UTF-8, which has then been replaced
	return out
}

// Format is [fmt.Sprintf] for JSON: it quotes each string argument. Pass JSON
// that is already encoded as a []byte.
func Format(format string, args ...any) string {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = Quote(text)
		}
	}
	return fmt.Sprintf(format, args...)
}

// Splice puts raw in place of a range of bytes. Replacing an element or a
// member with nothing removes its comma too.
func (p *Patch) Splice(start, end int, raw string) {
	p.edits = append(p.edits, edit{start, end, raw})
}

// Set replaces a value, if it is there.
func (p *Patch) Set(n *Node, raw string) {
	if n != nil {
		start, end := n.Span()
		p.Splice(start, end, raw)
	}
}

// Remove takes an element out of its array, or a member out of its object.
func (p *Patch) Remove(n *Node) {
	if n != nil {
		start, end := n.keySpan()
		p.Splice(start, end, "")
	}
}

// Insert puts an element before n. It spoils the document if n is not in a list.
func (p *Patch) Insert(n *Node, raw string) {
	if n.keyAt != n.at {
		n.doc.spoil(errors.New("a single value stands where a list is due, so it cannot be edited"))
	}
	start, _ := n.Span()
	p.Splice(start, start, raw+",")
}

// Prepend puts an element or a member first in a container.
func (p *Patch) Prepend(container *Node, raw string) {
	if !container.Empty() {
		raw += ","
	}
	start, _ := container.Span()
	p.Splice(start+1, start+1, raw)
}

// Append puts an element or a member last in a container.
func (p *Patch) Append(container *Node, raw string) {
	if !container.Empty() {
		raw = "," + raw
	}
	_, end := container.Span()
	p.Splice(end-1, end-1, raw)
}

// Extend puts elements last in the list that object has at key, or makes it.
func (p *Patch) Extend(object *Node, key, raw string) {
	if list := object.Get(key); list.IsArray() {
		p.Append(list, raw)
	} else if object.IsObject() {
		p.Put(object, key, "["+raw+"]")
	}
}

// Put gives object a value at key, whether or not it has one.
func (p *Patch) Put(object *Node, key, raw string) {
	if old := object.Readings(key); old != nil {
		p.Set(old[0], raw)
	} else {
		p.Prepend(object, Quote(key)+":"+raw)
	}
}

// SetText replaces the content of a string. It can be combined with
// [Patch.AppendText].
func (p *Patch) SetText(n *Node, text string) {
	quoted := Quote(text)
	start, end := n.Span()
	p.Splice(start, end-1, quoted[:len(quoted)-1])
}

// AppendText adds text to the string that object has at key, or makes it.
func (p *Patch) AppendText(object *Node, key, text string) {
	switch old := object.Readings(key); {
	case old == nil:
		p.Prepend(object, Quote(key)+":"+Quote(text))
	case old[0].IsString():
		_, end := old[0].Span()
		p.Splice(end-1, end, Quote(text)[1:])
	default:
		p.Set(old[0], Quote(text))
	}
}

// Changed reports whether there is anything to apply.
func (p *Patch) Changed() bool { return len(p.edits) > 0 }

// Apply returns the edited document, or body itself if there are no edits.
func (p *Patch) Apply(body []byte) []byte {
	if !p.Changed() {
		return body
	}
	// At one place, insertions come first and then the widest replacement.
	slices.SortStableFunc(p.edits, func(a, b edit) int {
		return cmp.Or(a.start-b.start, min(a.end-a.start, 1)-min(b.end-b.start, 1), b.end-a.end)
	})
	size, done := len(body), 0
	for _, e := range p.edits {
		if e.start >= done {
			size, done = size+len(e.raw)-(e.end-e.start), e.end
		}
	}
	out, done := make([]byte, 0, size), 0
	for _, e := range p.edits {
		if e.start < done {
			continue
		}
		out, done = append(append(out, body[done:e.start]...), e.raw...), e.end
		if e.raw != "" {
			continue
		}
		if rest, ok := bytes.CutPrefix(bytes.TrimLeft(body[done:], space), []byte(",")); ok {
			done = len(body) - len(rest)
		} else {
			out = bytes.TrimSuffix(bytes.TrimRight(out, space), []byte(","))
		}
	}
	return append(out, body[done:]...)
}
