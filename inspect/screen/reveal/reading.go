// Package reveal rewrites text as a model reads it, and says which parts of it
// a person would not see. Start at [Reader].
package reveal

import (
	"math"
	"slices"
)

// A Way is how a text was kept from a person's eyes.
type Way uint8

// The ways of hiding text.
const (
	Invisible Way = iota + 1 // spelt in characters that have no glyph
	Unshown                  // in markup that is not displayed, or displayed backwards
	Encoded                  // in base64 or the like
)

// A Hidden is a span that a model reads and a person does not.
type Hidden struct {
	Way Way
	// Start and End are offsets in the source.
	Start, End int
	// From and To are offsets in the reading's text.
	From, To int
}

// A Reading is a text with its markup, encodings and disguises undone.
type Reading struct {
	Text   string
	Hidden []Hidden
	layers []layer
}

// maxNesting is how many encodings inside one another are undone.
const maxNesting = 3

// A Reader reads one text, whole or piece by piece. Its zero value is ready.
type Reader struct{ page page }

// Read returns the next piece as a model reads it, in time linear in its length.
// The caller may name spans, by Start and End, that it knows to be hidden.
func (rd *Reader) Read(text string, known ...Hidden) Reading {
	r := Reading{Text: text}
	for _, h := range known {
		r.Hidden = append(r.Hidden, Hidden{h.Way, h.Start, h.End, h.Start, h.End})
	}
	w := rewriters.Get().(*rewriter)
	w.holds = kindsIn(text)
	if w.holds&hasEquals != 0 && isQuoted(text) {
		r.apply(w, markAsWritten, hasAngle)
		r.apply(w, readQuoted, hasEquals)
		w.holds = kindsIn(r.Text)
	}
	r.apply(w, readUnshown, hasWide|hasBracket)
	r.apply(w, readInvisible, hasWide)
	if rd.page.depth > 0 || rd.page.inComment {
		w.holds |= hasAngle
	}
	r.apply(w, rd.page.read, hasAngle)
	for range maxNesting {
		escaped, encoded := r.apply(w, readEscapes, hasEscape), r.apply(w, readEncoded, hasAnything)
		if escaped || encoded {
			w.holds, w.decoded = kindsIn(r.Text), true
			r.apply(w, readInvisible, hasWide)
		}
		if !encoded {
			break
		}
	}
	r.apply(w, readRotated, hasAnything)
	r.apply(w, readLookalikes, hasWide)
	r.apply(w, readSpaced, hasAnything)
	r.apply(w, readChained, hasAnything)
	*w = rewriter{}
	rewriters.Put(w)
	return r
}

// The kinds of byte that the passes start from.
const (
	hasAnything = 1 << iota
	hasWide
	hasBracket
	hasAngle
	hasEscape
	hasEquals
)

var byteKinds = func() (kinds [256]uint8) {
	for c := 0x80; c < len(kinds); c++ {
		kinds[c] = hasWide
	}
	kinds['['], kinds['<'], kinds['='] = hasBracket, hasAngle, hasEquals
	kinds['\\'], kinds['&'], kinds['%'] = hasEscape, hasEscape, hasEscape
	return kinds
}()

// kindsIn returns the kinds of byte that s may hold, so that most passes can be
// skipped. In a long text, each is quicker to look for itself.
func kindsIn(s string) uint8 {
	const long = 128
	if len(s) >= long {
		return math.MaxUint8
	}
	kinds := uint8(hasAnything)
	for i := range len(s) {
		kinds |= byteKinds[s[i]]
	}
	return kinds
}

// Source returns the span of the source that Text[from:to] was read from.
func (r *Reading) Source(from, to int) (start, end int) {
	for i := len(r.layers) - 1; i >= 0; i-- {
		from, to = r.layers[i].carry(from, to, after, before)
	}
	return from, to
}

// Size returns about how many bytes the reading takes.
func (r *Reading) Size() int {
	const overhead, perShift = 128, 16
	size := overhead + len(r.Text)
	for _, l := range r.layers {
		size += perShift * cap(l)
	}
	return size
}

// apply runs one pass over the text, if that holds a kind of byte that the pass
// needs, and reports whether it changed anything.
func (r *Reading) apply(w *rewriter, pass func(*rewriter), needs uint8) bool {
	if w.holds&needs == 0 {
		return false
	}
	w.src = r.Text
	if pass(w); len(w.shifts) == 0 && len(w.hidden) == 0 {
		return false
	}
	defer func() { *w = rewriter{holds: w.holds} }()
	for i := range r.Hidden {
		h := &r.Hidden[i]
		h.From, h.To = w.shifts.carry(h.From, h.To, before, after)
	}
	r.Hidden = slices.Grow(r.Hidden, len(w.hidden))
	for _, h := range w.hidden {
		h.Start, h.End = r.Source(h.Start, h.End)
		r.Hidden = append(r.Hidden, h)
	}
	if len(w.shifts) == 0 {
		return false
	}
	r.Text = w.result()
	r.layers = append(r.layers, w.shifts)
	return true
}
