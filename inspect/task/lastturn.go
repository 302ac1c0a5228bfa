package task

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"belay/inspect/digest"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

const (
	// lastTurnsBytes bounds the last turns of all conversations. Most of it is text that the screener keeps too.
	lastTurnsBytes = 8 << 20
	// Of one turn, only so many parts and so much text are remembered.
	maxKnownParts, maxKnownText = 4000, 3 << 20
	// knownPartBytes is what a part and its keys take beyond its text.
	knownPartBytes = 400
)

// A lastTurn has the parts of a conversation's previous request, and the digests that were made
// of them. Comparing a part with its copy is many times faster than digesting it again.
// One turn at a time has it: from [Tracker.Identify] to [Tracker.Remember].
type lastTurn struct {
	// slot only says where to look. Each part is compared in full.
	slot  uint64
	parts []knownPart
}

type knownPart struct {
	// role is zero until the part has been copied.
	role         wire.Role
	text, callID string
	call         *wire.Call
	before, upTo digest.Sum

	// replyKey is the key of a point, for a part that opens the model's reply.
	at       point
	replyKey string
	passage  passageKeys
}

// passageKeys are the keys of a passage, and what they depend on besides the history.
type passageKeys struct {
	start, size      int
	answer           digest.Sum
	key, answeredKey string
}

// takeLastTurn finds a conversation by its credential and its first message.
func (tr *Tracker) takeLastTurn(parts []wire.Part, credential string) lastTurn {
	opening := [2]string{credential}
	if i := slices.IndexFunc(parts, inHistory); i >= 0 {
		opening[1] = parts[i].Text
	}
	slot := maphash.Comparable(tr.seed, opening)
	known, n := tr.lastTurns.Take(slot), min(len(parts), maxKnownParts)
	if len(known) > n {
		return lastTurn{slot, slices.Clone(known[:n])}
	}
	return lastTurn{slot, append(known, make([]knownPart, n-len(known))...)}
}

// part returns what is known of a part, or else a blank that is not kept.
func (l lastTurn) part(i int) *knownPart {
	if i < len(l.parts) {
		return &l.parts[i]
	}
	return new(knownPart)
}

// digest is [WithPart]. It gives an unchanged part the copy of its text, which later steps then compare at no cost.
func (k *knownPart) digest(before digest.Sum, p *wire.Part) digest.Sum {
	if k.before == before && k.is(p) {
		p.Text = k.text
	} else {
		*k = knownPart{before: before, upTo: WithPart(before, *p)}
	}
	return k.upTo
}

func (k *knownPart) is(p *wire.Part) bool {
	if k.role == 0 || k.role != p.Role || p.File != nil || k.callID != p.CallID || k.text != p.Text {
		return false
	}
	if k.call == nil || p.Call == nil {
		return k.call == p.Call
	}
	return k.call.ID == p.Call.ID && k.call.Name == p.Call.Name && k.call.Args == p.Call.Args
}

// keyOf returns the key of the point at which the model wrote the part.
func (k *knownPart) keyOf(at point) string {
	if k.replyKey == "" || k.at != at {
		k.at, k.replyKey = at, at.key("")
	}
	return k.replyKey
}

// PassageKeys names a passage by the history up to it. answeredKey has the model's
// answer too, and is empty while there is none.
func (id *Identity) PassageKeys(p *Passage) (key, answeredKey string) {
	var answer digest.Sum
	if !id.Fresh(p.Part) {
		answer = id.UpTo[id.Answer[p.Part]]
	}
	k := &id.last.part(p.Part).passage
	if k.key == "" || k.start != p.Start || k.size != len(p.Text) || k.answer != answer {
		at := id.UpTo[p.Part].With(strconv.Itoa(p.Start), strconv.Itoa(len(p.Text)))
		if *k = (passageKeys{start: p.Start, size: len(p.Text), answer: answer, key: at.String()}); !id.Fresh(p.Part) {
			k.answeredKey = at.With(string(answer[:])).String()
		}
	}
	return k.key, k.answeredKey
}

// Remember spares the conversation's next turn the digests of these parts. The passages have been screened.
func (tr *Tracker) Remember(id *Identity, parts []wire.Part, passages []Passage) {
	last, bytes := id.last, 0
	id.last = lastTurn{}
	for i := range last.parts {
		k, p := &last.parts[i], &parts[i]
		for len(passages) > 0 && passages[0].Part < i {
			passages = passages[1:]
		}
		size := len(p.Text) + len(p.CallID)
		if p.Call != nil {
			size += len(p.Call.ID) + len(p.Call.Name) + len(p.Call.Args)
		}
		if p.File != nil || size > screen.MaxCopied || bytes+size > maxKnownText {
			*k = knownPart{}
			continue
		}
		if bytes += size; k.role == 0 {
			k.copy(p, passages)
		}
	}
	tr.lastTurns.Put(last.slot, last.parts, bytes+knownPartBytes*cap(last.parts))
}

// copy keeps no request alive. If the part is the next of the passages, it shares the screener's copy.
func (k *knownPart) copy(p *wire.Part, next []Passage) {
	if len(next) > 0 && next[0].Screen.Verdict != "" && next[0].Text == p.Text {
		k.text = next[0].Text
	} else {
		k.text = strings.Clone(p.Text)
	}
	if k.role, k.callID = p.Role, strings.Clone(p.CallID); p.Call != nil {
		k.call = &wire.Call{ID: strings.Clone(p.Call.ID), Name: strings.Clone(p.Call.Name), Args: strings.Clone(p.Call.Args)}
	}
}
