package wire

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A Listener is a [Guard] that hears what the provider's own tools did during a reply.
type Listener interface {
	// Hear takes calls and their results, before the guard is asked about anything that follows them.
	Hear([]Part)
}

// hosted follows the provider's own tools through a reply.
type hosted struct {
	listener Listener
	// calls wait for a result. The arguments of the last may still be streaming.
	calls []Part
	args  strings.Builder
	// known has what was heard, since a stream may state an item twice.
	known map[[sha256.Size]byte]bool
	size  int
}

// note takes in an event whose pieces have been filed.
func (h *hosted) note(e *Event) {
	for _, p := range e.Pieces {
		if p.call == nil && len(h.calls) > 0 {
			h.args.WriteString(p.Args)
			h.size += len(p.Args)
		}
	}
	if h.listener == nil || e.hosted == nil || e.err() != nil {
		return
	}
	for _, part := range e.hosted.Parts {
		// The parts outlive the event.
		kept := Part{Role: part.Role, Text: strings.Clone(part.Text), CallID: strings.Clone(part.CallID)}
		if c := part.Call; c != nil {
			kept.Call = &Call{ID: strings.Clone(c.ID), Name: strings.Clone(c.Name), Args: strings.Clone(c.Args), Kind: strings.Clone(c.Kind)}
		}
		if (kept.Call != nil || kept.Role.Untrusted() && kept.Text != "") && h.isNew(kept) {
			h.add(kept)
		}
	}
}

func (h *hosted) isNew(p Part) bool {
	statement := fmt.Append(nil, p.CallID, "\x00", p.Text, p.Call)
	digest := sha256.Sum256(statement)
	if h.known[digest] {
		return false
	}
	if h.known == nil {
		h.known = map[[sha256.Size]byte]bool{}
	}
	h.known[digest] = true
	h.size += len(statement)
	return true
}

func (h *hosted) add(p Part) {
	if h.args.Len() > 0 {
		h.calls[len(h.calls)-1].Call.Args = h.args.String()
		h.args.Reset()
	}
	if h.calls = append(h.calls, p); p.Call == nil {
		h.listener.Hear(h.calls)
		h.calls = nil
	}
}
