package wire

import (
	"io"
	"strings"

	"belay/inspect/wire/jsondoc"
)

// An Asker is a [Guard] that can ask the model again. The new reply is put to
// the guard like the first, and the client gets the two as one.
type Asker interface {
	// AskAgain is called when Rule has left a reply no call. It returns the new
	// reply, decoded and streamed if the first was, or nil to end the turn.
	AskAgain(*Said) io.Reader
	// Approved is called after the turn's last Rule. It returns calls to add to
	// the reply: those refused earlier that a person has approved since.
	Approved() []Call
	// Joined takes the last of several replies, before its end is delivered.
	Joined(last *Said)
}

const (
	// GoesOn ends the notice in a reply that the model then went on with.
	GoesOn = "The work goes on without that call."
	// Advice ends the error that the model gets.
	Advice = "Do not repeat this call, and do not try to get the same result in another way. " +
		"Go on with the rest of the user's request, and tell the user what was not done."
)

// Again returns the request that follows body, which was answered with said:
// the same request, with that turn and the errors of its calls at its end. It
// returns nil where the API has no way to say so. items are for a [Detour], and
// empty if the turn cannot have one.
func Again(d Dialect, urlPath string, body []byte, said *Said) (again []byte, items string) {
	next := &Next{Path: urlPath, Root: jsondoc.Parse(body)}
	if d.Again(next, said); !next.Patch.Changed() || next.Root.Err() != nil {
		return nil, ""
	}
	return next.Patch.Apply(body), next.Items
}

// A Next is a request that is being made into the one after it.
type Next struct {
	Path  string
	Root  *jsondoc.Node
	Patch jsondoc.Patch
	// Items were added to the history.
	Items string
}

// Append adds items to the end of the request's history. They are formatted by [jsondoc.Format].
func (n *Next) Append(history *jsondoc.Node, format string, args ...any) {
	if !history.IsArray() {
		return
	}
	n.Items = jsondoc.Format(format, args...)
	n.Patch.Append(history, n.Items)
	// A later request would not show where this turn began.
	if all := elementsUpTo(history, Span{Start: spanOf(history).End}); len(all) > 0 && isModels(all[len(all)-1]) {
		n.Items = ""
	}
}

// mayGrow reports whether more can follow the reply, or be added to it.
func (r *relay) mayGrow() bool {
	return r.asker != nil && !r.failed && !r.prose.wrote && len(r.calls.lanes) <= 1 && len(r.prose.lanes) <= 1
}

// mayAsk reports whether the reply is one that the model can go on from.
func (r *relay) mayAsk() bool {
	return r.mayGrow() && r.said != nil && r.ruling != nil && r.ruling.Refuses(0) && !r.ruling.Keeps(0)
}

// ask asks the model again, if the guard will. Otherwise the turn ends with this reply.
func (r *relay) ask() {
	if r.ruling != nil && r.said != nil {
		r.ruling.Blocks = r.said.Blocks
	}
	if r.undecided = false; r.mayAsk() {
		r.said.ID = r.id
		for _, c := range r.calls.all {
			r.said.Calls = append(r.said.Calls, Refused{Refusal{c.wholes[0], c.refusal + " " + Advice}, c.slot, c.free, c.opening})
		}
		r.next = r.asker.AskAgain(r.said)
	}
	if r.next == nil && r.mayGrow() {
		r.end()
	}
	if r.seam == nil && (r.next != nil || r.approved != nil) {
		r.seam = &Seam{ID: r.id, next: r.numbered}
	}
	if r.next != nil {
		r.seam.Continues, r.ruling.Continued, r.ruling.silent = true, true, r.said.Structured
	}
}

func (r *relay) end() {
	// With nothing after its notice, a joined message is better sent back as it is.
	if r.seam != nil && r.said != nil && (len(r.calls.all) > 0 || strings.TrimSpace(r.prose.lanes[0].String()[r.prose.resumed:]) != "") {
		r.asker.Joined(r.said)
	}
	r.approved = r.asker.Approved()
}

// addApproved puts the approved calls into a reply, or into the event that ends it.
func (r *relay) addApproved(e *Event) {
	r.dialect.Add(e, Addition{Calls: r.approved, Number: r.seam.next, First: len(r.calls.all) == 0 || r.ruling != nil && !r.ruling.Keeps(0)})
	r.approved = nil
}

// An Addition is calls with JSON arguments that belay adds to a reply.
type Addition struct {
	Calls []Call
	// Number is the next one that [Event.Number] would mark.
	Number int
	// First means that the reply has no other call.
	First bool
}

// following returns the relay of the reply that continues this one.
func (r *relay) following() *relay {
	next := newRelay(r.dialect, r.prose.guard, r.limits)
	next.pipe, next.idle, next.seam = r.pipe, r.idle, r.seam.after(r.usage)
	// A client shows the texts as one, so markup may begin in one and end in the next.
	next.prose.loads = r.prose.loads
	next.prose.resume(r.prose.close() + r.ruling.Notice(0))
	return next
}

// NoSignature is what Gemini takes as the signature of a call that it did not make.
const NoSignature = "skip_thought_signature_validator"
