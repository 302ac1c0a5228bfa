package wire

import (
	"maps"
	"slices"
	"strings"

	"belay/inspect/wire/jsondoc"
)

// Said is the model's own turn, put together again so that it can be sent back
// with the errors of its calls.
type Said struct {
	// ID is the reply's.
	ID string
	// Blocks are in the order in which they opened.
	Blocks []Block
	Calls  []Refused
	// Structured is set by [Dialect.Again] if the client parses the reply's
	// text as JSON. It then gets no notice, unless the turn ends in one.
	Structured bool

	bySlot map[int]Block
	size   int
}

// A Refused is one of the calls in [Said].
type Refused struct {
	Refusal
	Slot int
	// Free means that the tool takes free text, not JSON.
	Free bool
	// Opening is where its first piece stood, if that was not a whole event.
	Opening *jsondoc.Node
}

// Args returns arguments that a provider accepts back.
func (r Refused) Args() string {
	if r.Call.Malformed {
		return "{}"
	}
	return r.Call.Args
}

// A Block is a JSON object whose members may arrive a little at a time.
type Block map[string][]byte

// JSON returns the object.
func (b Block) JSON() string {
	return "{" + List(slices.Sorted(maps.Keys(b)), func(key string) string { return jsondoc.Quote(key) + ":" + string(b[key]) }) + "}"
}

// Text returns the content of a member that is a string.
func (b Block) Text(key string) string {
	if b[key] == nil {
		return ""
	}
	return jsondoc.Parse(b[key]).Text()
}

// List joins the JSON of each item with commas, leaving out those that have none.
func List[T any](items []T, write func(T) string) string {
	var all []string
	for _, item := range items {
		if json := write(item); json != "" {
			all = append(all, json)
		}
	}
	return strings.Join(all, ",")
}

// A growth adds to a block. With no key, its node is the block so far.
type growth struct {
	slot int
	key  string
	node *jsondoc.Node
}

// Block marks a block of the model's turn: all of it, or its start. With
// [AnySlot] it is always a new one.
func (e *Event) Block(slot int, n *jsondoc.Node) { e.Grow(slot, "", n) }

// Grow marks more of a block's member: the rest of a string or of a list, or one element of a list.
func (e *Event) Grow(slot int, key string, n *jsondoc.Node) {
	if n != nil {
		e.growths = append(e.growths, growth{slot, key, n})
	}
}

func (s *Said) note(e *Event) {
	for _, g := range e.growths {
		b := s.bySlot[g.slot]
		if b == nil || g.slot == AnySlot {
			b = Block{}
			s.Blocks, s.bySlot[g.slot], s.size = append(s.Blocks, b), b, s.size+blockCost
		}
		if s.size += len(g.key) + len(g.node.Raw()); g.key != "" {
			b.grow(g.key, g.node)
			continue
		}
		for key, value := range g.node.Members() {
			b[strings.Clone(key)] = []byte(value.Raw())
		}
	}
}

// blockCost is about the memory of an empty block.
const blockCost = 400

func (b Block) grow(key string, n *jsondoc.Node) {
	old, more := b[key], n.Raw()
	if !n.IsString() && !n.IsArray() {
		more = "[" + more + "]"
	}
	switch {
	case len(old) <= len(`""`) || string(old) == "null":
		b[strings.Clone(key)] = []byte(more)
	case old[0] != more[0] || n.Empty():
	case n.IsString():
		b[key] = append(old[:len(old)-1], more[1:]...)
	default:
		b[key] = append(append(old[:len(old)-1], ','), more[1:]...)
	}
}
