package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"belay/inspect/wire/jsondoc"
)

// MalformedNotice takes the place of a malformed call that the guard let pass.
const MalformedNotice = "belay removed a tool call because its arguments were cut off or were not valid JSON."

// A Ruling is what became of a reply's calls, when at least one was refused.
type Ruling struct {
	// ID is the reply's.
	ID string
	// Continued means that the model was asked again, and its new reply follows.
	Continued bool
	// Blocks are the model's turn as it was.
	Blocks []Block

	silent bool
	lanes  map[int]lane
	// firstSlot is that of the first call; emptied are those of the refused.
	firstSlot int
	emptied   []int
}

// A lane is what became of one alternative.
type lane struct {
	opening *jsondoc.Node
	notices []string
	kept    int
	spoke   bool
}

// rule completes a reply and puts it to the guard. The ruling is nil if every call
// that the protocol has is delivered. Those in the text are dealt with there.
func rule(reply Reply, text *prose, calls []*proposal, maxDepth int) (*Ruling, error) {
	reply.Text = text.close()
	var owners []*proposal
	for _, call := range calls {
		for _, reading := range call.readings(maxDepth) {
			reply.Calls, owners = append(reply.Calls, reading), append(owners, call)
		}
	}
	reply.Calls = append(reply.Calls, text.written()...)
	refusals := make([]string, len(reply.Calls))
	for i, refusal := range text.guard.Rule(reply) {
		if refusals[i] = refusal; reply.Calls[i].Malformed {
			refusals[i] = cmp.Or(refusal, MalformedNotice)
		}
	}
	for i, owner := range owners {
		owner.refusal = cmp.Or(owner.refusal, refusals[i])
	}
	if err := text.refuse(refusals[len(owners):]); err != nil || cmp.Or(refusals[:len(owners)]...) == "" {
		return nil, err
	}
	r := &Ruling{ID: reply.ID, lanes: map[int]lane{}, firstSlot: calls[0].slot}
	for _, call := range calls {
		l := r.lanes[call.lane]
		l.opening, l.spoke = cmp.Or(l.opening, call.opening), text.lanes[call.lane] != nil && !strings.HasSuffix(text.lanes[call.lane].String(), "\n\n")
		if call.refusal == "" {
			call.rank = l.kept
			l.kept++
		} else {
			l.notices, r.emptied = append(l.notices, call.refusal), append(r.emptied, call.slot)
		}
		r.lanes[call.lane] = l
	}
	r.emptied = slices.DeleteFunc(r.emptied, func(slot int) bool { return slot == AnySlot })
	slices.Sort(r.emptied)
	return r, nil
}

// Notice returns the text that stands for a lane's refused calls, if it has any.
func (r *Ruling) Notice(lane int) string {
	if r.silent {
		return ""
	}
	notice := strings.Join(r.lanes[lane].notices, "\n\n")
	if notice != "" && r.Continued {
		notice += " " + GoesOn + "\n\n"
	}
	if notice != "" && r.lanes[lane].spoke {
		return "\n\n" + notice
	}
	return notice
}

// Refuses reports whether a lane has lost a call.
func (r *Ruling) Refuses(lane int) bool { return len(r.lanes[lane].notices) > 0 }

// Keeps reports whether a lane still has a call.
func (r *Ruling) Keeps(lane int) bool { return r.lanes[lane].kept > 0 }

// Opening returns where a lane's first piece stood, in whichever event.
func (r *Ruling) Opening(lane int) *jsondoc.Node { return r.lanes[lane].opening }

// Renumber corrects an event's block number, in a dialect that numbers text
// and calls together. The notice is a block in the first call's place.
func (r *Ruling) Renumber(e *Event, number *jsondoc.Node) {
	if old := number.Int(); r.firstSlot != AnySlot && old >= r.firstSlot {
		gone, _ := slices.BinarySearch(r.emptied, old)
		if r.silent {
			gone++
		}
		e.Patch.Set(number, strconv.Itoa(old+1-gone))
	}
}

// NextNumber returns the number of a block that would come after all the others, once they are renumbered.
func (r *Ruling) NextNumber() int { return len(r.Blocks) + 1 - len(r.emptied) }

// apply takes the refused calls out of an event.
func (r *Ruling) apply(d Dialect, e *Event) {
	for _, p := range e.Pieces {
		if p.Refused() {
			e.Patch.Remove(p.At)
			e.dropped = e.dropped || p.At == nil
		}
	}
	for _, s := range e.stops {
		if r.Refuses(s.lane) && !r.Keeps(s.lane) {
			e.Patch.Set(s.node, jsondoc.Quote(s.otherwise))
		}
	}
	if e.Root != nil {
		d.Amend(e, r)
	}
}
