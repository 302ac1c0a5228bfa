package inspect

import (
	"slices"
	"strings"

	"belay/inspect/wire"
	"belay/inspect/wire/written"
)

// A parkedPassage is what it takes to find a passage again in its part.
type parkedPassage struct {
	size int
	// whole means that the passage has its part's call and file.
	whole bool
}

// Park lets go of the request's text, and keeps what was found in it. Call it after
// [Turn.Settle], and not once [Turn.Wake] has been called. [Turn.Resume] undoes it.
func (t *Turn) Park() {
	t.parked = make([]parkedPassage, len(t.passages))
	for i := range t.passages {
		p, part := &t.passages[i], t.parts[t.passages[i].Part]
		t.parked[i] = parkedPassage{len(p.Text), p.Call == part.Call && p.File == part.File && p.CallID == part.CallID}
		if p.Sum = 0; p.File == nil { // a file's text is not the request's
			p.Text = ""
		}
		if t.parked[i].whole {
			p.Call, p.File, p.CallID = nil, nil, ""
		} else if p.Call != nil {
			p.Call = &wire.Call{Name: strings.Clone(p.Call.Name), Args: strings.Clone(p.Call.Args)}
		}
	}
	// A verdict holds its text, and one that is settled has no more to say.
	t.texts = slices.DeleteFunc(t.texts, func(x text) bool {
		settled := x.verdict.Settled()
		t.passages[x.passage].Screen = x.cover(x.verdict.Now())
		return settled
	})
	r := t.request
	t.flat, t.earlier.parts = nil, nil
	r.Parts, r.Tools, r.Hosted, r.Continues, t.parts, t.task = nil, nil, nil, strings.Clone(r.Continues), nil, nil
}

// Resume gives a parked turn its request, read again from the same bytes. With nil, the
// reply is ruled on with no conversation, so nothing binds its calls.
func (t *Turn) Resume(again *wire.Request) {
	if t.earlier.parts = t.load(t.earlier.Keys); again == nil || len(t.earlier.parts) < len(t.earlier.Keys) {
		t.passages, t.texts, t.earlier.lost = nil, nil, true
		t.request.Stored, t.request.Appends = false, false
		t.task = t.id.Task(nil, nil)
		return
	}
	written.Read(again, t.goesOn)
	t.request.Parts, t.request.Tools, t.request.Hosted = again.Parts, again.Tools, again.Hosted
	t.parts = t.earlier.before(t.request)
	for i, parked := range t.parked {
		p, part := &t.passages[i], t.parts[t.passages[i].Part]
		if part.File == nil {
			p.Text = part.Text[p.Start : p.Start+parked.size]
		}
		if parked.whole {
			p.Call, p.File, p.CallID = part.Call, part.File, part.CallID
		}
	}
	t.task, t.parked = t.id.Task(t.request.Tools, t.passages), nil
}

// wake comes before any use of the conversation during the reply.
func (t *Turn) wake() {
	if t.Wake != nil {
		t.Wake()
	}
}
