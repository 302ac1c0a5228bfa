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
}

// A stretch is where a string lies in the text that it is part of.
type stretch struct {
	in         *defuse.Text
	start, end int
	// draft is set where the text may hold calls.
	draft *draft
}

// prose is the text of a reply, watched for images as it grows.
type prose struct {
	guard Guard
	lanes map[int]*defuse.Text
	// loads remembers the guard's answers, so that repeated text is edited
	// alike and recorded once.
	loads map[string]bool
	// resumed is how much of size is from earlier replies.
	size, resumed int

	// script is nil unless the model may write calls in its text.
	script Script
	drafts map[int]*draft
	// wrote means that it did, and replaced that one of them was refused.
	wrote, replaced bool
}

func (p *prose) add(t text) stretch {
	more, in := t.node.Text(), p.lanes[t.lane]
	if t.aside {
		in = defuse.New(p.mayLoad)
		in.Write(more)
		in.Close()
		return stretch{in, 0, len(more), nil}
	}
	if in == nil {
		in = defuse.New(p.mayLoad)
		p.lanes[t.lane] = in
	}
	in.Write(more)
	p.size += len(more)
	return stretch{in, len(in.String()) - len(more), len(in.String()), p.watch(t.lane)}
}

// resume starts the text with what the client has had of earlier replies.
func (p *prose) resume(earlier string) {
	p.lanes[0], p.size, p.resumed = defuse.New(p.mayLoad), len(earlier), len(earlier)
	p.lanes[0].Write(earlier)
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
// an image's address, or of a call.
func (s stretch) settled() bool {
	return s.end <= s.in.Settled() && (s.draft == nil || s.end <= s.draft.before)
}

// defused returns a settled string without the addresses that may not load.
func (s stretch) defused() (safe string, changed bool) {
	safe = s.in.Slice(s.start, s.end)
	return safe, safe != s.in.String()[s.start:s.end]
}
