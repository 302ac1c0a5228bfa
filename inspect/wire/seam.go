package wire

import (
	"slices"
	"strconv"

	"belay/inspect/wire/jsondoc"
)

// A Seam is how one reply is joined to those around it, when the model was asked again.
type Seam struct {
	// ID is that of the first reply.
	ID string
	// Follows means that a reply came before this one, so it loses its opening.
	// Continues means that one comes after, so it loses its ending.
	Follows, Continues bool
	// Earlier is the last event that the reply before this one kept, by [Seam.Keep].
	Earlier *jsondoc.Node
	// Sequence is for a dialect that numbers its events.
	Sequence int

	kept *jsondoc.Node
	// offset is the number of this reply's first block, and next that of the next reply's.
	offset, next int
	omitted      []int
	spent        map[string]any
}

// after returns the seam of the next reply.
func (s *Seam) after(used usage) *Seam {
	return &Seam{ID: s.ID, Follows: true, Earlier: s.kept, Sequence: s.Sequence, offset: s.next, next: s.next, spent: used.addedTo(s.spent)}
}

// Number marks the place of an event's block among those of the reply.
func (e *Event) Number(n *jsondoc.Node) {
	if n != nil {
		e.numbers = append(e.numbers, n)
	}
}

// Drop keeps the event from the client.
func (e *Event) Drop() { e.dropped = true }

// Omit drops the event, and every later one of its block.
func (s *Seam) Omit(e *Event) {
	for _, n := range e.numbers {
		if at, found := slices.BinarySearch(s.omitted, n.Int()); !found {
			s.omitted = slices.Insert(s.omitted, at, n.Int())
		}
	}
}

// Keep holds back an event that sums the reply up, as the next reply's Earlier.
func (*Seam) Keep(e *Event) { e.dropped, e.kept = true, true }

// Carry puts the items of an earlier reply's list at the start of this one's.
func (e *Event) Carry(earlier, list *jsondoc.Node) {
	if raw := earlier.Raw(); earlier.Len() > 0 && list.IsArray() {
		e.Patch.Prepend(list, raw[1:len(raw)-1])
	}
}

// join returns the data of an event that has been read, as part of the joined reply.
func (s *Seam) join(d Dialect, e *Event, used usage) []byte {
	if e.Root == nil {
		e.dropped = s.Continues && e.Last
		return e.Data
	}
	d.Join(e, s)
	for _, n := range e.numbers {
		gone, omitted := slices.BinarySearch(s.omitted, n.Int())
		if e.dropped = e.dropped || omitted; !omitted {
			number := s.offset + n.Int() - gone
			e.Patch.Set(n, strconv.Itoa(number))
			s.next = max(s.next, number+1)
		}
	}
	for _, u := range e.usages {
		if s.Continues {
			e.Patch.Remove(u.node)
		} else {
			e.Patch.Set(u.node, used.total(u, s.spent))
		}
	}
	data := e.Patch.Apply(e.Data)
	if e.kept {
		s.kept = jsondoc.Parse(data)
	}
	return data
}
