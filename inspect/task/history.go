package task

import (
	"crypto/sha256"
	"strconv"

	"belay/inspect/digest"
	"belay/inspect/wire"
)

// WithPart returns the digest of a conversation that goes on with a part.
func WithPart(d digest.Sum, p wire.Part) digest.Sum {
	switch {
	case p.Call != nil:
		return d.With("call", p.Call.ID, p.Call.Name, p.Call.Args)
	case p.File != nil:
		data := sha256.Sum256(p.File.Data)
		return d.With("file", p.CallID, p.File.URL, string(data[:]))
	}
	return d.With(string(rune(p.Role)), p.CallID, p.Text)
}

// A History has a digest of a conversation at each of its parts. System prompts and
// tool definitions are left out of it, since agents change them from turn to turn.
type History struct {
	// UpTo is, for each part, the digest of the conversation up to and with it.
	UpTo []digest.Sum
	// Answer is, for each part, the index of the model's next part. It is
	// negative if the model has yet to read the part.
	Answer []int
	// Whole is the digest of all of it.
	Whole digest.Sum
}

func inHistory(p wire.Part) bool { return p.Role != wire.System && p.Role != wire.Definition }

func newHistory(parts []wire.Part, last lastTurn) History {
	h := History{UpTo: make([]digest.Sum, len(parts)), Answer: make([]int, len(parts))}
	for i := range parts {
		h.UpTo[i] = last.part(i).digest(h.Whole, &parts[i])
		if inHistory(parts[i]) {
			h.Whole = h.UpTo[i]
		}
	}
	for i, next := len(parts)-1, -1; i >= 0; i-- {
		if h.Answer[i] = next; parts[i].Role == wire.Assistant {
			next = i
		}
	}
	return h
}

// TurnKey tells the turns of tasks that share a name apart, by the short digest of their history.
func TurnKey(name string, history uint64) string { return name + " " + strconv.FormatUint(history, 16) }

// Fresh reports whether the model has yet to answer the part.
func (h *History) Fresh(part int) bool { return h.Answer[part] < 0 }
