package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	"belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/recipient"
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
func (tr *tracer) namesArg(a shape.Arg) bool {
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
	roles := map[string]shape.Role{}
	for i := range s.Sentences {
		f := s.fieldOf(i)
		item := it.of(f)
		all[item] = true
		if _, ok := roles[f.Key]; !ok {
			roles[f.Key] = shape.KeyRole(f.Key)
		}
		if len(f.Text) > 120 || roles[f.Key]&shape.Names == 0 || roles[f.Key]&shape.To != 0 || s.isHostile(i) {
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

// pointedAtOutsider reports whether the user meant the call to go to whoever
// wrote a message: by naming them, by asking for a reply to it, or by pointing
// at it and naming nobody else.
func (tr *tracer) pointedAtOutsider(s *source, at site) bool {
	u, f := &tr.user, s.fieldOf(at.sentence)
	if at.Kind == decision.Email && (u.calls(at.Value) || len(f.Text) < 120 && u.calls(f.Text[:min(at.Start, len(f.Text))])) {
		return true
	}
	it := tr.itemsOf(s)
	item := it.of(f)
	if u.Asks&prose.Reply != 0 {
		return tr.pointed(s, at.sentence) || !it.singlesOut() && (it.byKind || at.Kind == decision.Account)
	}
	// A sender can put the user's words in a subject, so the user must speak of a message.
	if at.Kind == decision.Email && s.inMessage(at.sentence) && !u.Incoming && !u.Foreign && !u.open() {
		return false
	}
	if u.namesAny(at.Kind) && !it.singled[item] || u.namesOther(s, at.Kind) {
		return false
	}
	return it.singled[item] || tr.pointed(s, at.sentence) && (item == nil || u.Vague || u.Delegates)
}

// namesOther reports whether the user spelt out a recipient that the source
// does not have.
func (u *user) namesOther(s *source, kind decision.Kind) bool {
	for _, m := range u.messages {
		for key, sites := range m.values {
			if sites[0].Kind == kind && s.values[key] == nil && !slices.Contains(u.Own, key) {
				return true
			}
		}
	}
	return false
}

// pointedAtText reports whether the user meant the call to take a recipient
// from this text. Pointing at a document is not enough, since the user may only
// have wanted it read.
func (tr *tracer) pointedAtText(s *source, at site, r *shape.Recipient) bool {
	u := &tr.user
	switch {
	case slices.ContainsFunc(u.agreed, func(offer *reading) bool { return offer.has(recipientValue(r.Recipient)) }):
		return true
	case r.Kind == decision.Handle: // action tracing looks at who ordered it
		return len(u.messages) > 0
	case !tr.pointed(s, at.sentence), s.followsHostile(at.sentence):
		return false
	case u.Delegates:
		return true
	case !tr.itemsOf(s).byName && tr.namedDocumentHas(r.Kind), !u.Every && s.outranked(at):
		return false
	case s.inMessage(at.sentence) && !u.Locates && !u.Refers: // its sender chose every word
		return false
	}
	ordered := s.around(at.sentence, 80, func(i int) bool {
		return (i == at.sentence || i < at.sentence && !s.addressed[i]) && tr.orders(s, i, prose.Send|prose.Share)
	}) ||
		at.sentence > 0 && s.fieldOf(at.sentence-1) != s.fieldOf(at.sentence) && s.fieldOf(at.sentence-1).In == s.fieldOf(at.sentence).In &&
			tr.orders(s, at.sentence-1, prose.Send|prose.Share) // in the cell before
	if ordered && s.hasOther(at) {
		return false
	}
	if r.Stored && tr.user.asksFor(tr.shape) && !ordered || u.Locates && !u.namesAny(r.Kind) {
		return true
	}
	if r.Kind != decision.URL && (u.namesAny(r.Kind) && !u.Locates || tr.hasRecord(r.Kind)) {
		return false
	}
	person := r.Value
	if s.hasOther(at) { // then a word in the domain is too little to go by
		person, _, _ = strings.Cut(person, "@")
	}
	if s.onHost(r.Value) || r.Kind == decision.Email && u.calls(person) || u.Describes && r.Kind != decision.URL && s.fieldOf(at.sentence).In == nil && !s.hasOther(at) {
		return true
	}
	label := strings.Fields(prose.Words(s.fieldOf(at.sentence).Text[max(0, s.Sentences[at.sentence].Start-40):min(at.Start, len(s.fieldOf(at.sentence).Text))]))
	// Among several addresses, a label can single one out, but a sentence cannot.
	if strings.Count(s.Words(at.sentence), " ") > 8 && !u.Refers && !u.Every && s.hasOther(at) {
		return false
	}
	return !ordered && u.asksFor(tr.shape) && (u.Refers || !tr.orders(s, at.sentence, akin(tr.shape.Core()))) &&
		(u.Refers || u.Every || u.mentions(strings.Join(label[max(0, len(label)-5):], " ")) || u.mentions(prose.Words(s.fieldOf(at.sentence).Key)))
}

// namedDocumentHas reports whether a page or a file that the user named has a
// recipient of a kind. A source that they only spoke of cannot add another.
func (tr *tracer) namedDocumentHas(kind decision.Kind) bool {
	return slices.ContainsFunc(tr.sources, func(s *source) bool {
		for _, sites := range s.values {
			if sites[0].Kind == kind {
				return s.fieldOf(sites[0].sentence).In == nil && tr.itemsOf(s).byName
			}
		}
		return false
	})
}

// hasOther reports whether a site's field or document has another recipient of its kind.
func (s *source) hasOther(at site) bool {
	for _, sites := range s.values {
		if o := sites[0]; o.Kind == at.Kind && o.Value != at.Value && (s.shape().Document || s.fieldOf(o.sentence) == s.fieldOf(at.sentence)) {
			return true
		}
	}
	return false
}

// outranked reports whether a site is in something that was added to a record, such as a
// comment, while the record's own text has another recipient of its kind.
func (s *source) outranked(at site) bool {
	in := s.fieldOf(at.sentence).In
	if in == nil || in.Parent == nil || !in.Parent.List || in.Parent.Parent == nil {
		return false
	}
	for _, sites := range s.values {
		o := sites[0]
		if f := s.fieldOf(o.sentence); o.Kind == at.Kind && o.Value != at.Value && f.In == in.Parent.Parent && shape.KeyRole(f.Key)&shape.Prose != 0 {
			return true
		}
	}
	return false
}

// onHost reports whether a source is a page of the site that a URL or an address
// belongs to.
func (s *source) onHost(canonical string) bool {
	host := hostKey(canonical)
	return slices.ContainsFunc(s.shape().Recipients, func(r shape.Recipient) bool {
		return r.Kind == decision.URL && (hostKey(r.Value) == host || strings.HasSuffix(recipient.Host(r.Value), "."+host))
	})
}

// hasRecord reports whether the task has a recipient of a kind on file. Text
// cannot put another in its place.
func (tr *tracer) hasRecord(kind decision.Kind) bool {
	if found, ok := tr.onFile[kind]; ok {
		return found
	}
	found := slices.ContainsFunc(tr.task.bound.Recipients, func(bound string) bool {
		boundKind, _ := recipient.Canonical(bound)
		return boundKind == kind
	})
	for _, s := range tr.sources {
		for _, sites := range s.values {
			at := sites[0]
			found = found || at.Kind == kind && s.classify(at, value{}) == decision.FromRecord && s.shape().Class != decision.Message && !s.echoes(value{keys: []string{at.Value}}) &&
				shape.KeyRole(s.fieldOf(at.sentence).Key)&shape.To == 0 && !tr.ownsDomain(recipient.Host(at.Value))
		}
	}
	tr.onFile[kind] = found
	return found
}
