package wire

import (
	"iter"
	"slices"
	"strings"
	"unsafe"

	"belay/inspect/digest"
	"belay/inspect/wire/jsondoc"
)

// A knownItem is what one message or tool added to a request. Its spans count from the
// item's start. It never changes, and its strings are its own.
type knownItem struct {
	parts []Part
	tools []Tool
	// rest is nil for the many that have nothing else.
	rest *Builder
}

// Each ranges over a request's messages or tools as [jsondoc.Node.Each] does, but for those that an
// earlier request had: what they added then is added again. So the loop must only add to the
// builder, and only by what is in its item.
func (b *Builder) Each(list *jsondoc.Node) iter.Seq[*jsondoc.Node] {
	b.Parts = slices.Grow(b.Parts, min(list.Count()*9/8, maxParts))
	return func(yield func(*jsondoc.Node) bool) {
		for node, item := range list.Recall(b.Dialect) {
			if item == nil {
				if !yield(node) {
					return
				}
				continue
			}
			if item.Value == nil {
				outer := *b
				*b = Builder{Dialect: b.Dialect, TextBlock: b.TextBlock}
				more := yield(node)
				known, bytes := b.known(item.At())
				if *b, item.Value, item.Bytes = outer, known, int32(bytes); !more {
					return
				}
			}
			b.addKnown(item.Value.(*knownItem), item.At())
		}
	}
}

// EachTool is [Builder.Each] for definitions, most of which have two parts.
func (b *Builder) EachTool(list *jsondoc.Node) iter.Seq[*jsondoc.Node] {
	n := min(list.Count(), maxParts/2)
	b.Tools, b.Parts = slices.Grow(b.Tools, n), slices.Grow(b.Parts, 2*n)
	return b.Each(list)
}

func (b *Builder) addKnown(k *knownItem, at int) {
	if r := k.rest; r != nil {
		for _, s := range r.Signed {
			b.Signed = append(b.Signed, s.moved(at))
		}
		if r.sealed > 0 {
			b.sealed = len(b.Parts) + r.sealed
		}
		b.Hosted, b.Retained, b.Unseen = append(b.Hosted, r.Hosted...), b.Retained || r.Retained, b.Unseen || r.Unseen
	}
	b.Tools = append(b.Tools, k.tools...)
	for i := range k.parts {
		p := b.add(k.parts[i])
		p.At = p.At.moved(at)
	}
}

func (s Span) moved(by int) Span { return Span{s.Start + by, s.End + by} }

// known returns what the builder has of an item that starts at a place, and the bytes that it takes.
func (b *Builder) known(at int) (*knownItem, int) {
	k, c := &knownItem{parts: slices.Clone(b.Parts), tools: slices.Clone(b.Tools)}, copier(unsafe.Sizeof(knownItem{}))
	for i := range k.parts {
		p := &k.parts[i]
		c.own(unsafe.Sizeof(*p), &p.Text, &p.CallID, &p.tool)
		// A list inside the item may have shared these already.
		if p.Call != nil {
			p.Call = new(*p.Call)
			c.ownCall(p.Call)
		}
		if p.File != nil {
			p.File = new(*p.File)
			c.own(unsafe.Sizeof(File{})+uintptr(cap(p.File.Data)), &p.File.Name, &p.File.MediaType, &p.File.URL)
		}
		p.At, p.sum = p.At.moved(-at), p.Sum()
	}
	for i := range k.tools {
		t := &k.tools[i]
		c.own(unsafe.Sizeof(*t), &t.Name, &t.Description, &t.Schema)
		t.sum = t.Sum()
	}
	if len(b.Hosted)+len(b.Signed)+b.sealed > 0 || b.Retained || b.Unseen {
		k.rest = &Builder{Request: Request{Hosted: b.Hosted, Signed: b.Signed, Retained: b.Retained, Unseen: b.Unseen}, sealed: b.sealed}
		c.own(unsafe.Sizeof(*b) + uintptr(cap(b.Signed))*unsafe.Sizeof(Span{}))
		for i := range b.Hosted {
			c.ownCall(&b.Hosted[i])
		}
		for i, s := range b.Signed {
			b.Signed[i] = s.moved(-at)
		}
	}
	return k, int(c)
}

// A copier counts the bytes of what it copies out of a body.
type copier uintptr

func (c *copier) own(size uintptr, texts ...*string) {
	*c += copier(size)
	for _, text := range texts {
		// The allocator rounds up by a sixteenth on average.
		*text, *c = strings.Clone(*text), *c+copier(len(*text)+len(*text)/16)
	}
}

func (c *copier) ownCall(call *Call) {
	c.own(unsafe.Sizeof(*call), &call.ID, &call.Name, &call.Args, &call.URL, &call.Kind)
}

// Kept reports whether the part's strings are copies, which keep no body alive. Its [Part.Sum] is then free.
func (p *Part) Kept() bool { return p.sum != 0 && p.Within == "" }

// Sum is the [digest.Quick] of the part's text, or else stands for its call or its file.
func (p *Part) Sum() uint64 {
	switch {
	case p.Kept():
		return p.sum
	case p.Call != nil:
		return digest.QuickOf([...]uint64{digest.Quick(p.Call.ID), digest.Quick(p.Call.Name), digest.Quick(p.Call.Args)})
	case p.File != nil:
		return p.File.Sum()
	}
	return digest.Quick(p.Text)
}

// Sum is as [digest.Quick].
func (f *File) Sum() uint64 {
	return digest.QuickOf([...]uint64{digest.Quick(f.Name), digest.Quick(f.MediaType), digest.Quick(f.URL), digest.Quick(jsondoc.View(f.Data))})
}

// Kept is as [Part.Kept].
func (t *Tool) Kept() bool { return t.sum != 0 }

// Sum is as [digest.Quick].
func (t *Tool) Sum() uint64 {
	if t.Kept() {
		return t.sum
	}
	return digest.QuickOf([...]uint64{digest.Quick(t.Name), digest.Quick(t.Description), digest.Quick(t.Schema)})
}
