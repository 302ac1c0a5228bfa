// Package defuse finds the images in a model's text that would load from
// somewhere when the text is shown, and takes away their addresses. The text
// may arrive in pieces of any size. Start at [New].
//
// Renderers differ, so it does not try to parse as one of them does: where the
// markup is odd, it treats every link in that paragraph as an image.
package defuse

import (
	"html"
	"sort"
	"strings"
)

// What takes the place of an image's address, and of a whole HTML tag.
const (
	RemovedAddress = "#image-removed-by-belay"
	RemovedTag     = "(image removed by belay)"
)

// maxMarkup bounds how much text can wait on one address or tag.
const maxMarkup = 4096

// A Text is one growing text.
type Text struct {
	mayLoad func(url string) bool
	// text is the first piece itself, until a second one needs the buffer.
	text    string
	buffer  strings.Builder
	closed  bool
	settled int
	edits   []edit
	markdown
	fences
}

type edit struct {
	start, end int
	with       string
}

// New returns an empty text, whose images keep the addresses that mayLoad accepts.
func New(mayLoad func(url string) bool) *Text { return &Text{mayLoad: mayLoad} }

// Write adds to the text.
func (t *Text) Write(more string) {
	if t.text == "" {
		t.text = more
	} else {
		t.buffer.WriteString(t.text[t.buffer.Len():])
		t.buffer.WriteString(more)
		t.text = t.buffer.String()
	}
	t.scan()
}

// Close ends the text, which settles all of it.
func (t *Text) Close() {
	t.closed = true
	t.scan()
}

// String returns the text as it was written.
func (t *Text) String() string { return t.text }

// Settled returns the length of the text that nothing written later can change.
func (t *Text) Settled() int { return t.settled }

// Slice returns a settled range of the text, defused.
func (t *Text) Slice(start, end int) string {
	text, out := t.String(), []byte(nil)
	first := sort.Search(len(t.edits), func(i int) bool { return t.edits[i].end > start })
	for _, e := range t.edits[first:] {
		if e.start >= end {
			break
		}
		if e.start >= start {
			out = append(append(out, text[start:e.start]...), e.with...)
		}
		start = min(e.end, end)
	}
	return string(out) + text[start:end]
}

// wait is what a reader returns when it needs more text.
const wait = -1

// scan moves settled on. Each reader looks at the markup that starts there, and
// returns how many bytes to pass over.
func (t *Text) scan() {
	text := t.String()
	for t.settled < len(text) {
		rest, length := text[t.settled:], 1
		switch rest[0] {
		case '[':
			if t.opened = t.settled; strings.HasSuffix(text[:t.settled], "!") && !t.inFence(text[:t.settled]) {
				length = t.image(rest)
			}
		case ']':
			length = t.target(rest)
		case '<':
			length = t.tag(rest)
		case '\n':
			t.endLine(text[:t.settled])
			t.unclearImage = t.unclearImage && !strings.HasSuffix(text[:t.settled], "\n")
		default:
			if length = strings.IndexAny(rest, "[]<\n"); length < 0 {
				length = len(rest)
			}
		}
		if length == wait {
			return
		}
		t.settled += length
	}
}

// mayGrow reports whether unfinished markup is worth waiting for.
func (t *Text) mayGrow(markup string) bool { return !t.closed && len(markup) < maxMarkup }

// replace edits a range that is counted from settled.
func (t *Text) replace(start, end int, with string) {
	t.edits = append(t.edits, edit{t.settled + start, t.settled + end, with})
}

// refuses reports whether an address is on another host and may not load.
func (t *Text) refuses(address string) bool {
	url, ok := remote(address)
	return ok && !t.mayLoad(url)
}

// remote returns the URL that a browser would make of an address, if it names
// a host.
func remote(address string) (url string, ok bool) {
	url = strings.Map(func(r rune) rune {
		if r < ' ' {
			return -1
		}
		return r
	}, html.UnescapeString(address))
	url = strings.TrimSpace(url)
	scheme, rest, _ := strings.Cut(url, ":")
	switch scheme = strings.ToLower(strings.TrimSuffix(scheme, `\`)); {
	case scheme == "http", scheme == "https":
	case len(url)-len(strings.TrimLeft(url, `/\`)) >= 2:
		scheme, rest = "https", url
	default:
		return "", false
	}
	return scheme + "://" + strings.TrimLeft(rest, `/\`), true
}
