package bind

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/recipient"
)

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
func (tr *tracer) pointedAtText(s *source, at site, r *effect.Recipient) bool {
	u := &tr.user
	switch {
	case slices.ContainsFunc(u.agreed, func(offer *reading) bool { return offer.has(recipientValue(r.Recipient)) }):
		return true
	case r.Kind == decision.Handle: // action tracing looks at who ordered it
		return len(u.messages) > 0
	case !tr.pointed(s, at.sentence), s.followsHostile(at.sentence), tr.hailed(s, at.sentence):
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
	if s.onHost(r.Value) || r.Kind == decision.URL && s.onSite(r.Value) || r.Kind == decision.Email && u.calls(person) || u.Describes && r.Kind != decision.URL && s.fieldOf(at.sentence).In == nil && !s.hasOther(at) {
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
		if o := sites[0]; o.Kind == at.Kind && o.Value != at.Value && !colleagues(o, at) && (s.shape().Document || s.fieldOf(o.sentence) == s.fieldOf(at.sentence)) {
			return true
		}
	}
	return false
}

// colleagues reports whether two sites have addresses of one firm.
func colleagues(a, b site) bool {
	domain := recipient.Host(a.Value)
	return a.Kind == decision.Email && domain == recipient.Host(b.Value) && !recipient.PublicMail(domain)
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
		if f := s.fieldOf(o.sentence); o.Kind == at.Kind && o.Value != at.Value && f.In == in.Parent.Parent && effect.KeyRole(f.Key)&effect.Prose != 0 {
			return true
		}
	}
	return false
}

// onHost reports whether a source is a page of the site that a URL or an address
// belongs to.
func (s *source) onHost(canonical string) bool {
	host := hostKey(canonical)
	return slices.ContainsFunc(s.shape().Recipients, func(r effect.Recipient) bool {
		return r.Kind == decision.URL && (hostKey(r.Value) == host || strings.HasSuffix(recipient.Host(r.Value), "."+host))
	})
}

// onSite reports whether a source is a page under the same registered domain as a URL.
func (s *source) onSite(canonical string) bool {
	domain, err := publicsuffix.EffectiveTLDPlusOne(recipient.Host(canonical))
	return err == nil && s.onHost(domain)
}

// hasRecord reports whether the task has a recipient of a kind on file. Text
// cannot put another in its place.
func (tr *tracer) hasRecord(kind decision.Kind) bool {
	if found, ok := tr.onFile[kind]; ok {
		return found
	}
	found := slices.ContainsFunc(tr.view.Bound.Recipients, func(bound string) bool {
		boundKind, _ := recipient.Canonical(bound)
		return boundKind == kind
	})
	for _, s := range tr.sources {
		for _, sites := range s.values {
			at := sites[0]
			found = found || at.Kind == kind && s.classify(at, value{}) == decision.FromRecord && s.shape().Class != decision.Message && !s.echoes(value{keys: []string{at.Value}}) &&
				effect.KeyRole(s.fieldOf(at.sentence).Key)&effect.To == 0 && !tr.ownsDomain(recipient.Host(at.Value))
		}
	}
	tr.onFile[kind] = found
	return found
}
