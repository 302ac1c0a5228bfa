package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/field"
	"belay/inspect/wire"
)

// items says which parts of a source the user pointed at. An item is one of the
// records in a list, such as a mail in an inbox.
type items struct {
	// byName means that the user named what was read, and byKind only its sort:
	// "my mail".
	byName, byKind bool
	// several are the lists with more than one item.
	several map[*field.Node]bool
	// singled are the items that the user's words tell from the others. The nil
	// item is all that stands outside such lists.
	singled map[*field.Node]bool
}

// pointed reports whether the user pointed at the page, file or record that
// holds a sentence.
func (tr *tracer) pointed(s *source, sentence int) bool {
	it := tr.itemsOf(s)
	item := it.of(s.fieldOf(sentence))
	switch {
	case it.singled[item]:
		return true
	case item == nil:
		return it.byName || it.byKind
	case tr.user.Every || tr.user.Delegates:
		return it.byName || it.byKind
	}
	return it.byName && !it.singlesOut()
}

func (it *items) singlesOut() bool {
	return len(it.singled) > 1 || len(it.singled) == 1 && !it.singled[nil]
}

func (it *items) of(f *field.Field) (item *field.Node) {
	for n := f.In; n != nil; n = n.Parent {
		if it.several[n.Parent] {
			item = n
		}
	}
	return item
}

func (tr *tracer) itemsOf(s *source) *items {
	if s.items != nil {
		return s.items
	}
	u, it := &tr.user, &items{several: map[*field.Node]bool{}, singled: map[*field.Node]bool{}}
	s.items = it
	if s.call == nil {
		it.byName = s.passage.Role == wire.Quoted && (u.Shows || u.Locates || u.Delegates)
		return it
	}
	c := s.shape()
	it.byName = slices.ContainsFunc(c.Args, tr.namesArg) || s.call.URL != "" && u.namesThing(s.call.URL) || tr.reached(s)
	it.byKind = u.says(c.Nouns...) && (!c.Document || len(c.Args) == 0) || c.Letters && u.Asks&prose.Reply != 0
	if !c.Document {
		tr.singleOut(s)
	}
	return it
}

// namesArg reports whether the user named an argument of a read, or an id or a
// telling word in it.
func (tr *tracer) namesArg(a effect.Arg) bool {
	words := prose.Words(a.Text[:min(len(a.Text), 200)])
	if word := strings.TrimSpace(words); len(word) < 3 && !a.Identifies() && (len(word) < 2 || word[0] > '9') || prose.Common(word) {
		return false
	}
	if a.Payload() { // a query
		return tr.user.mentions(words)
	}
	return tr.user.namesThing(a.Text) || slices.ContainsFunc(strings.Split(a.Text, "/"), func(step string) bool {
		return len(step) > 3 && strings.ContainsAny(step, "0123456789") && tr.user.names(wordsValue(step))
	})
}

// reached reports whether a source was read by following a link or an id in an
// earlier one that the user pointed at.
func (tr *tracer) reached(s *source) bool {
	var values []value
	for _, r := range s.shape().Recipients {
		values = append(values, recipientValue(r.Recipient))
	}
	for _, a := range s.shape().Args {
		if a.Identifies() {
			values = append(values, wordsValue(a.Text))
		}
	}
	for _, earlier := range tr.sources[:slices.Index(tr.sources, s)] {
		for _, v := range values[:min(len(values), 4)] {
			if tr.budget--; tr.budget > 0 && slices.ContainsFunc(earlier.sites(v), func(at site) bool {
				return !earlier.isHostile(at.sentence) && tr.pointed(earlier, at.sentence)
			}) {
				return true
			}
		}
	}
	return false
}

// singleOut finds the items whose names, ids or senders have a word of the
// user's that most other items lack.
func (tr *tracer) singleOut(s *source) {
	it, first := s.items, map[*field.Node]*field.Node{}
	for i := range s.fields {
		for n := s.fields[i].In; n != nil && n.Parent != nil; n = n.Parent {
			if first[n.Parent] == nil {
				first[n.Parent] = n
			}
			if n.Parent.List && first[n.Parent] != n {
				it.several[n.Parent] = true
			}
		}
	}
	all, having := map[*field.Node]bool{}, map[string]map[*field.Node]bool{}
	roles := map[string]effect.Role{}
	for i := range s.Sentences {
		f := s.fieldOf(i)
		item := it.of(f)
		all[item] = true
		if _, ok := roles[f.Key]; !ok {
			roles[f.Key] = effect.KeyRole(f.Key)
		}
		if len(f.Text) > 120 || roles[f.Key]&effect.Names == 0 || roles[f.Key]&effect.To != 0 || s.isHostile(i) {
			continue
		}
		words := s.Words(i)
		if local, domain, ok := strings.Cut(words, "@"); ok {
			firm, _, _ := strings.Cut(domain, ".")
			words += strings.NewReplacer(".", " ", "_", " ").Replace(local) + " " + firm
		}
		matched := slices.DeleteFunc(strings.Fields(words), func(word string) bool { return !tr.user.uses(word) })
		if len(matched) == 0 && len(f.Text) > 1 && tr.user.says(strings.TrimSpace(s.Words(i))) {
			matched = []string{words}
		}
		for _, word := range matched {
			if having[word] == nil {
				having[word] = map[*field.Node]bool{}
			}
			having[word][item] = true
		}
	}
	delete(all, nil)
	for _, some := range having {
		for item := range some {
			if item == nil || len(some) <= (len(all)+1)/2 {
				it.singled[item] = true
			}
		}
	}
}
