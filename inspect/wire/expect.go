package wire

import "cmp"

// An Expecter is a [Guard] that starts work on a streamed call while the rest of the reply is on its way.
type Expecter interface {
	// Expect takes a call whose arguments look whole, at most once and before Rule.
	// It is a hint: Rule may get the call with other arguments, or without Expect. It must not wait.
	Expect(Call)
}

// expect tells the guard of the calls that an event has finished, or has moved on from.
func (r *relay) expect(e *Event) {
	g, ok := r.prose.guard.(Expecter)
	if !ok {
		return
	}
	for _, p := range e.Pieces {
		if p.call == nil {
			continue
		}
		if r.streaming != nil && r.streaming != p.call {
			r.streaming.announce(g, r.limits.Depth)
		}
		if r.streaming = p.call; p.Form == Whole || p.Form == Fragment && p.Args == "" {
			p.call.announce(g, r.limits.Depth)
		}
	}
}

func (c *proposal) announce(g Expecter, maxDepth int) {
	if c.announced || c.unfinished || c.Malformed || c.fragments.Len()+len(c.wholes) == 0 {
		return
	}
	c.announced = true
	call := Call{Name: c.Name, Args: c.fragments.String(), Kind: c.Kind}
	if len(c.wholes) > 0 {
		call.Name, call.Args = c.wholes[0].Name, c.wholes[0].Args
	} else if c.join != nil {
		call.Args = c.join(call.Args)
	}
	if c.free || isJSON(call.Args, maxDepth) {
		call.ID = cmp.Or(c.ID, madeID(call))
		g.Expect(call)
	}
}
