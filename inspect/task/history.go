package task

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"unsafe"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/screen"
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
	// Whole is the digest of all of it.
	Whole digest.Sum

	// answer is, for each part, the index of the model's next part. It is
	// negative if the model has yet to read the part.
	answer []int32
	// request is the digest of the user's messages.
	request digest.Sum
	// known is carried from turn to turn, under slot. One turn at a time has it: from
	// [Tracker.Identify] to [Tracker.Remember].
	known []knownPart
	slot  uint64
}

// A knownPart is what the previous turn worked out for a part. It holds while that
// part and the history before it are the same. It has no text and no pointer.
type knownPart struct {
	sum           uint64
	inHistory     bool
	upTo, request digest.Sum
	// unscoped is set on the start of a reply whose point had no kept scope. See [Tracker.earlierScopes].
	unscoped uint64
	clean    cleanPassage
	score    float64
}

// A cleanPassage has a final verdict with no finding, and no pin under the model's answer to it.
type cleanPassage struct {
	start, size int32
	answer      uint64
}

func inHistory(role wire.Role) bool { return role != wire.System && role != wire.Definition }

// newHistory finds the previous turn by its credential and first message, and digests what has changed since.
func (tr *Tracker) newHistory(parts []wire.Part, credential string) History {
	h := History{UpTo: make([]digest.Sum, len(parts)), answer: make([]int32, len(parts)), slot: digest.Quick(credential)}
	if i := slices.IndexFunc(parts, func(p wire.Part) bool { return inHistory(p.Role) }); i >= 0 {
		h.slot ^= parts[i].Sum()
	}
	h.known = tr.lastTurns.Take(h.slot)
	h.known = append(h.known, make([]knownPart, max(0, len(parts)-len(h.known)))...)[:len(parts)]
	same := true
	for i := range parts {
		p, k := &parts[i], &h.known[i]
		if sum := p.Sum() + 3*digest.Quick(p.CallID) + uint64(p.Role); !same || k.sum != sum {
			same = same && !k.inHistory && !inHistory(p.Role)
			if *k = (knownPart{sum: sum, inHistory: inHistory(p.Role), upTo: WithPart(h.Whole, *p), request: h.request}); p.Role == wire.User {
				k.request = WithPart(h.request, *p)
			}
		}
		if h.UpTo[i], h.request = k.upTo, k.request; k.inHistory {
			h.Whole = k.upTo
		}
	}
	for i, next := len(parts)-1, -1; i >= 0; i-- {
		if h.answer[i] = int32(next); parts[i].Role == wire.Assistant {
			next = i
		}
	}
	return h
}

// Remember spares the conversation's next turn what this one has worked out.
func (tr *Tracker) Remember(id *Identity) {
	if bytes := cap(id.known) * int(unsafe.Sizeof(knownPart{})); bytes < lastTurnsBytes {
		tr.lastTurns.Put(id.slot, id.known, bytes)
	}
	id.known = nil
}

// Fresh reports whether the model has yet to answer the part.
func (h *History) Fresh(part int) bool { return h.answer[part] < 0 }

// PassageKeys names a passage by the history up to it. answeredKey has the model's
// answer too, and is empty while there is none.
func (h *History) PassageKeys(p *Passage) (key, answeredKey string) {
	at := h.UpTo[p.Part].With(strconv.Itoa(p.Start), strconv.Itoa(len(p.Text)))
	if h.Fresh(p.Part) {
		return at.String(), ""
	}
	return at.String(), at.With(string(h.UpTo[h.answer[p.Part]][:])).String()
}

func (h *History) asClean(p *Passage) cleanPassage {
	return cleanPassage{int32(p.Start), int32(len(p.Text)), h.UpTo[h.answer[p.Part]].Short()}
}

// NoteClean says that a text which the model has answered is clean for good, and has no pin.
func (h *History) NoteClean(p *Passage) {
	h.known[p.Part].clean, h.known[p.Part].score = h.asClean(p), p.Screen.Score
}

// StillClean reports whether an earlier turn noted that of a passage, and if so gives it its verdict.
func (h *History) StillClean(p *Passage) bool {
	k := &h.known[p.Part]
	if p.File != nil || h.Fresh(p.Part) || k.clean != h.asClean(p) {
		return false
	}
	p.Screen = screen.Result{Verdict: decision.Clean, Score: k.score}
	return true
}

// TurnKey tells the turns of tasks that share a name apart, by the short digest of their history.
func TurnKey(name string, history uint64) string { return name + " " + strconv.FormatUint(history, 16) }
