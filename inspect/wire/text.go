package wire

import (
	"maps"
	"slices"
	"strings"

	"belay/inspect/wire/defuse"
	"belay/inspect/wire/jsondoc"
)

// A text is one string of a reply.
type text struct {
	lane  int
	node  *jsondoc.Node
	aside bool
	// in is the text that the string is part of, from start on.
	in    *defuse.Text
	start int
}

// prose is the text of a reply, watched for images as it grows.
type prose struct {
	guard Guard
	lanes map[int]*defuse.Text
	// loads remembers the guard's answers, so that repeated text is edited
	// alike and recorded once.
	loads map[string]bool
	size  int
}

func (p *prose) add(t *text) {
	if t.aside {
		t.in = defuse.New(p.mayLoad)
		t.in.Write(t.node.Text())
		t.in.Close()
		return
	}
	if t.in = p.lanes[t.lane]; t.in == nil {
		t.in = defuse.New(p.mayLoad)
		p.lanes[t.lane] = t.in
	}
	t.start = len(t.in.String())
	t.in.Write(t.node.Text())
	p.size += len(t.node.Text())
}

func (p *prose) mayLoad(url string) bool {
	allowed, known := p.loads[url]
	if !known {
		allowed = p.guard.Image(url)
		p.loads[url] = allowed
	}
	return allowed
}

// close settles every lane and returns all their text.
func (p *prose) close() string {
	var all []string
	for _, lane := range slices.Sorted(maps.Keys(p.lanes)) {
		p.lanes[lane].Close()
		all = append(all, p.lanes[lane].String())
	}
	return strings.Join(all, "\n\n")
}

// settled reports whether none of the string can still turn out to be part of
// an image's address.
func (t *text) settled() bool { return t.start+len(t.node.Text()) <= t.in.Settled() }

func (t *text) defuse(patch *jsondoc.Patch) {
	if safe := t.in.Slice(t.start, t.start+len(t.node.Text())); safe != t.node.Text() {
		patch.SetText(t.node, safe)
	}
}
