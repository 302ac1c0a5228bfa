// Package reveal rewrites text as a model reads it, and says which parts of it
// a person would not see. Start at [Read].
package reveal

import (
	"sort"
	"strings"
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

// Read returns text as a model reads it, in time linear in its length. The
// caller may name spans, by Start and End, that it knows to be hidden.
func Read(text string, known ...Hidden) Reading {
	r := Reading{Text: text}
	for _, h := range known {
		r.Hidden = append(r.Hidden, Hidden{h.Way, h.Start, h.End, h.Start, h.End})
	}
	r.apply(readUnshown)
	r.apply(readInvisible)
	r.apply(readMarkup)
	for range maxNesting {
		escaped, encoded := r.apply(readEscapes), r.apply(readEncoded)
		if escaped || encoded {
			r.apply(readInvisible)
		}
		if !encoded {
			break
		}
	}
	r.apply(readLookalikes)
	r.apply(readSpaced)
	return r
}

// Source returns the span of the source that Text[from:to] was read from.
func (r *Reading) Source(from, to int) (start, end int) {
	for i := len(r.layers) - 1; i >= 0; i-- {
		from, to = r.layers[i].carry(from, to, after, before)
	}
	return from, to
}

// apply runs one pass over the text and reports whether it changed anything.
func (r *Reading) apply(pass func(*rewriter)) bool {
	w := rewriter{src: r.Text}
	pass(&w)
	for i := range r.Hidden {
		h := &r.Hidden[i]
		h.From, h.To = w.shifts.carry(h.From, h.To, before, after)
	}
	for _, h := range w.hidden {
		h.Start, h.End = r.Source(h.Start, h.End)
		r.Hidden = append(r.Hidden, h)
	}
	if len(w.shifts) == 0 {
		return false
	}
	r.Text = string(append(w.out, w.src[w.done:]...))
	r.layers = append(r.layers, w.shifts)
	return true
}

// The two sides of a shift.
const (
	before = iota
	after
)

// A shift is one replacement: its span before, and its span after.
type shift [2]struct{ start, end int32 }

// A layer is the replacements of one pass, in order.
type layer []shift

// carry moves a span from one side of the layer to the other. A span that
// reaches into a replacement grows to cover it.
func (l layer) carry(start, end, from, to int) (int, int) {
	if i := sort.Search(len(l), func(i int) bool { return int(l[i][from].start) > start }) - 1; i >= 0 {
		if past := start - int(l[i][from].end); past >= 0 {
			start = int(l[i][to].end) + past
		} else {
			start = int(l[i][to].start)
		}
	}
	if i := sort.Search(len(l), func(i int) bool { return int(l[i][from].start) >= end }) - 1; i >= 0 {
		end = int(l[i][to].end) + max(0, end-int(l[i][from].end))
	}
	return start, max(start, end)
}

// A rewriter collects the replacements of one pass, from left to right.
type rewriter struct {
	src    string
	out    []byte
	done   int // src[:done] is accounted for in out
	shifts layer
	hidden []Hidden
}

// at returns the offset in the output of src[i], where i is at least done.
func (w *rewriter) at(i int) int { return len(w.out) + i - w.done }

func (w *rewriter) replace(start, end int, with string) {
	if w.out == nil {
		w.out = make([]byte, 0, len(w.src))
	}
	from := w.at(start)
	w.out = append(append(w.out, w.src[w.done:start]...), with...)
	w.done = end
	w.shifts = append(w.shifts, shift{{int32(start), int32(end)}, {int32(from), int32(len(w.out))}})
}

// uncover replaces a hidden span by what it says.
func (w *rewriter) uncover(way Way, start, end int, says string) {
	w.hidden = append(w.hidden, Hidden{way, start, end, w.at(start), w.at(start) + len(says)})
	w.replace(start, end, says)
}

// mark notes a hidden span that needs no rewriting.
func (w *rewriter) mark(way Way, start, end int) {
	w.hidden = append(w.hidden, Hidden{way, start, end, w.at(start), w.at(end)})
}

// indexFrom returns the offset of the first sub in s at or after from, or len(s).
func indexFrom(s string, from int, sub string) int {
	if i := strings.Index(s[from:], sub); i >= 0 {
		return from + i
	}
	return len(s)
}

// skipASCII returns the offset of the first byte outside ASCII at or after i,
// or len(s).
func skipASCII(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		if b := s[i : i+8]; b[0]|b[1]|b[2]|b[3]|b[4]|b[5]|b[6]|b[7] >= 0x80 {
			break
		}
	}
	for i < len(s) && s[i] < 0x80 {
		i++
	}
	return i
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
