package wire

import (
	"cmp"
	"slices"
	"strings"

	"belay/inspect/wire/jsondoc"
)

// A proposal is a call being put together from its pieces.
type proposal struct {
	Call
	lane, slot int
	free       bool
	unfinished bool
	// announced means that an [Expecter] has had its chance.
	announced bool
	// opening is where the first piece stood.
	opening   *jsondoc.Node
	join      func(string) string
	fragments strings.Builder
	// wholes are the complete statements of the call. Clients differ in which
	// they act on, so each distinct one is checked.
	wholes []Call

	refusal string
	rank    int
}

// maxWholes bounds the distinct statements of one call. An honest stream has one.
const maxWholes = 4

// proposals are the calls of one reply, in order.
type proposals struct {
	all    []*proposal
	bySlot map[[2]int]*proposal
	byID   map[string]*proposal
	lanes  map[int]bool
}

// add files a piece under its call, if it has one.
func (ps *proposals) add(p *Piece) {
	call := ps.bySlot[[2]int{p.Lane, p.Slot}]
	if p.Slot == AnySlot {
		call = ps.byID[p.ID]
	}
	if call == nil && p.IfOpen {
		return
	}
	// Some servers give every call the same slot, and tell them apart by id.
	if call == nil || p.Opens || p.Form == Fragment && p.Name != "" && p.ID != "" && call.ID != "" && p.ID != call.ID {
		call = ps.open(p)
	}
	p.call = call
	call.take(p)
	if p.ID != "" {
		ps.byID[p.ID] = call
	}
}

func (ps *proposals) open(p *Piece) *proposal {
	if ps.all == nil {
		ps.bySlot, ps.byID, ps.lanes = map[[2]int]*proposal{}, map[string]*proposal{}, map[int]bool{}
	}
	call := &proposal{lane: p.Lane, slot: p.Slot, opening: p.At}
	p.first, ps.lanes[p.Lane] = !ps.lanes[p.Lane], true
	ps.all, ps.bySlot[[2]int{p.Lane, p.Slot}] = append(ps.all, call), call
	return call
}

func (c *proposal) take(p *Piece) {
	c.ID, c.Kind, c.free = cmp.Or(c.ID, p.ID), cmp.Or(c.Kind, p.Kind), c.free || p.Free
	c.Malformed, c.unfinished = c.Malformed || p.Malformed, p.Unfinished
	if p.Join != nil {
		c.join = p.Join
	}
	// A name may come in fragments, or again with each one.
	if c.Name == "" || p.Form == Fragment && p.Name != c.Name && len(c.Name) < maxName {
		c.Name += p.Name
	}
	switch p.Form {
	case Fragment:
		c.fragments.WriteString(p.Args)
	case Draft:
		c.Args = p.Args
	case Whole:
		c.state(cmp.Or(p.Name, c.Name), p.Args)
	}
}

// maxName is longer than any API lets a tool's name be.
const maxName = 1024

func (c *proposal) state(name, args string) {
	if !c.free && strings.TrimSpace(args) == "" {
		args = "{}"
	}
	switch whole := (Call{Name: name, Args: args}); {
	case slices.Contains(c.wholes, whole):
	case len(c.wholes) == maxWholes:
		c.Malformed = true
	default:
		c.wholes = append(c.wholes, whole)
	}
}

func isJSON(text string, maxDepth int) bool {
	_, err := jsondoc.CheckText(text, maxDepth)
	return err == nil
}

// readings returns each way in which a client could understand the call.
func (c *proposal) readings(maxDepth int) []Call {
	switch joined := c.fragments.String(); {
	case joined != "" && c.join != nil:
		c.state(c.Name, c.join(joined))
	case joined != "":
		c.state(c.Name, joined)
	case len(c.wholes) == 0:
		c.state(c.Name, c.Args)
	}
	for i := range c.wholes {
		w := &c.wholes[i]
		w.ID, w.Kind = c.ID, c.Kind
		w.Malformed = c.Malformed || c.unfinished || !c.free && !isJSON(w.Args, maxDepth)
		if w.ID == "" {
			w.ID = madeID(*w)
		}
	}
	return c.wholes
}
