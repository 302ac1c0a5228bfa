package jsondoc

import (
	"iter"
	"slices"
	"unicode/utf8"

	"belay/inspect/cache"
	"belay/inspect/digest"
)

const (
	// A list is found again by its second and third items. The first is often a prompt that
	// many conversations share, or that has a clock in it.
	keyItems = 3
	// listLevels is how deep in a document a list of messages or tools can be.
	listLevels = 3
	// maxItems bounds the items of one document that are remembered.
	maxItems = 1 << 15
	// itemBytes is what an [Item] takes.
	itemBytes = 48
)

// Lists remembers what was made of the items of lists, since agents resend their messages and
// tools on every turn. An item with the same bytes, at the same index, is hashed and not read again.
// It is safe for concurrent use, and a nil one remembers nothing.
type Lists struct {
	lists    *cache.Cache[uint64, *list]
	maxBytes int
}

// NewLists returns lists that take about maxBytes. They keep no document.
func NewLists(maxBytes int) *Lists {
	// One long conversation must not push its own tools out.
	return &Lists{cache.New[uint64, *list](maxBytes), maxBytes / 8 * 7}
}

// Clear forgets everything.
func (l *Lists) Clear() { l.lists.Clear() }

// A list never changes once it is in the cache.
type list struct {
	key    uint64
	reader [2]string
	items  []Item
}

// An Item is an element of a list, and what its reader made of it.
type Item struct {
	// Value is nil until the item is read. It takes Bytes, and shares no memory with the document.
	Value any
	Bytes int32

	// values is how many count toward [MaxValues].
	values        int32
	at, end, long int32
	sum           uint64
}

// At returns where the item starts in its document.
func (it *Item) At() int { return int(it.at) }

// recall is the state of a scan that looks for known items.
type recall struct {
	*Lists
	owner uint64
	// least is the least remaining depth at which lists are followed, and left how many more items.
	least, left int
	// checked is how much of the text is known to be UTF-8, and invalid means that some is not.
	checked int
	invalid bool
	// found has the document's lists by their starts.
	found map[int32]*list
}

// Check is [Check] that skips the known items, which [Node.Recall] then returns. Only
// documents with the same owner share them.
func (l *Lists) Check(body []byte, maxDepth int, owner string) (*Node, error) {
	if l == nil || len(body) > maxDocument {
		return Check(body, maxDepth)
	}
	depth := min(maxDepth, deepest)
	r := &recall{Lists: l, owner: digest.Quick(owner), least: depth - listLevels - 1, left: maxItems, found: map[int32]*list{}}
	root := parse(View(body), depth, r)
	if root == nil || r.invalid || !utf8.Valid(body[r.checked:]) {
		return Check(body, maxDepth)
	}
	root.doc.recall, root.doc.lists = nil, r
	return root, nil
}

// list is [scanner.container] for an array of objects, whose first is at i.
func (s *scanner) list(start, i, depth int) int {
	r, earlier := s.recall, &list{}
	l := list{items: make([]Item, 0, keyItems)}
	for {
		it := Item{at: int32(i), long: int32(len(s.long))}
		if n := len(l.items); n < len(earlier.items) && s.matches(&it, &earlier.items[n]) {
			r.invalid = r.invalid || !utf8.ValidString(s.text[r.checked:i])
			r.checked = int(it.end)
		} else {
			it.end = int32(s.value(i, depth))
		}
		if r.left--; r.left >= 0 && it.end > 0 {
			if l.items = append(l.items, it); len(l.items) == keyItems {
				earlier = s.lookUp(&l, depth)
			}
		}
		switch i = s.skip(int(it.end)); s.at(i) {
		case ']':
			if len(l.items) >= keyItems && r.left >= 0 {
				r.found[int32(start)] = new(l)
			}
			return i + 1
		case ',':
			i = s.skip(i + 1)
		default:
			return invalid
		}
	}
}

// lookUp returns the earlier list that opened as l does.
func (s *scanner) lookUp(l *list, depth int) *list {
	l.key = digest.QuickOf([...]uint64{s.recall.owner, uint64(depth), digest.Quick(s.text[l.items[1].at:l.items[2].end])})
	earlier, ok := s.recall.lists.Get(l.key)
	if !ok {
		return &list{}
	}
	for n := range l.items {
		s.matches(&l.items[n], &earlier.items[n])
	}
	l.reader, l.items = earlier.reader, slices.Grow(l.items, len(earlier.items)+8)
	return earlier
}

// matches reports whether the text has a known object where an item starts, and if so completes the item.
func (s *scanner) matches(it, known *Item) bool {
	end := int(it.at) + int(known.end-known.at)
	if known.Value == nil || s.at(end-1) != '}' || digest.Quick(s.text[it.at:end]) != known.sum {
		return false
	}
	it.Value, it.Bytes, it.values, it.sum, it.end = known.Value, known.Bytes, known.values, known.sum, int32(end)
	return true
}

// Recall is [Node.Each] for a reader whose result for an item depends on nothing but the item's bytes.
// A known item comes with its Value and no node. Any other comes with its node, and with an Item to
// fill in if it can be remembered.
func (n *Node) Recall(reader string) iter.Seq2[*Node, *Item] {
	return func(yield func(*Node, *Item) bool) {
		l := n.list()
		if l == nil {
			n.Each(func(item *Node) bool { return yield(item, nil) })
			return
		}
		d, walk := n.doc, n.newWalk()
		delete(d.lists.found, n.at)
		sameReader, changed, bytes := l.reader == [2]string{reader, n.key}, false, itemBytes*cap(l.items)
		for i := 0; i < len(l.items) && d.err == nil; i++ {
			it := &l.items[i]
			if it.Value != nil && sameReader {
				if bytes += int(it.Bytes); d.count(int(it.values)) && !yield(nil, it) {
					return
				}
				continue
			}
			it.Value, it.Bytes = nil, 0
			before, c := d.kept, cursor{doc: d, at: int(it.at), end: int(it.end), long: it.long}
			if raw := d.text[it.at:it.end]; bytes+len(raw) <= d.lists.maxBytes && raw[0] == '{' {
				it.sum, changed = digest.Quick(raw), true
			} else {
				it = nil
			}
			if !walk.visit(&c, func(item *Node) bool { return yield(item, it) }) {
				return
			}
			if it = &l.items[i]; bytes+int(it.Bytes) > d.lists.maxBytes {
				it.Value, it.Bytes = nil, 0
			}
			it.values, bytes = int32(d.kept-before), bytes+int(it.Bytes)
		}
		if changed && d.err == nil {
			l.reader = [2]string{reader, string([]byte(n.key))}
			d.lists.lists.Put(l.key, l, bytes)
		}
	}
}

func (n *Node) list() *list {
	if n == nil || n.doc.lists == nil {
		return nil
	}
	return n.doc.lists.found[n.at]
}
