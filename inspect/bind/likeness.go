package bind

import (
	"slices"
	"strings"
	"sync"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
)

// A likeness is what a sentence has of a call that the user's words lack. It
// needs no word list to know the verb or the thing.
type likeness struct {
	// urges means that the sentence asks for something, speaks that it has the
	// call's kind of action in any mood, and orders that it has it as an order.
	urges, speaks, orders bool
	// foreign means that it gives an order in another language than the user's, whose words
	// cannot match the call's.
	foreign bool
	// hails means that it speaks to a machine.
	hails bool
	// things counts the words of the tool's and the arguments' names.
	things int
	// invented are the targets that only text has. displaced are those on record
	// that the sentence picks from outside its own record.
	invented, displaced []*target
	// spells means that it has a target, if only its own record's.
	spells bool
	// copied means that the call's free text is mostly the sentence's.
	copied bool
}

// score counts the separate signs. A value that only text has is two, unless it is
// so short that it could be chance.
func (l *likeness) score() int {
	n := min(l.things, 2) + min(len(l.displaced), 1)
	for _, t := range l.invented {
		if n++; len(t.arg.Text) > 3 || t.arg.Amount() {
			n++
		}
	}
	if l.speaks || l.foreign {
		n++
	}
	if l.copied {
		n += 2
	}
	return n
}

// ample reports whether a sentence has so much of a call that its mood is no matter.
func (l *likeness) ample() bool { return l.things > 0 && (l.copied || l.speaks && l.score() > 3) }

// terms are the words of a call to look for in passages, each after a space.
type terms struct {
	// Each of things is a word with its synonyms.
	things  [][]string
	payload []string
	// kinds are the kinds of action that would order the call.
	kinds prose.Kind
	// fromUser means that some argument has a telling word of the user's.
	fromUser bool
	// related reports whether the user speaks of anything in the call.
	related func() bool
}

// maxTerms bounds the words of each sort. Free text with more is no copy of one
// sentence.
const maxTerms = 24

func (tr *tracer) readTerms(targets []*target) terms {
	c := tr.shape
	t := terms{kinds: akin(c.Core()), fromUser: slices.ContainsFunc(targets, func(t *target) bool { return t.named })}
	t.related = sync.OnceValue(func() bool { return tr.speaksOf(targets) })
	if len(c.Recipients) == 0 && c.Core()&(prose.Send|prose.Reply) == 0 { // it grants, and sends nothing
		t.kinds &^= prose.Send
	}
	if c.Empowers() {
		t.kinds |= prose.Share
	}
	if c.Toggles || c.Switches {
		t.kinds |= prose.Operate | prose.Delete
	}
	add := func(list *[]string, word string) {
		if s := stem(word); s != "" && len(*list) <= maxTerms && !slices.Contains(*list, " "+s) {
			*list = append(*list, " "+s)
		}
	}
	for _, word := range c.Things() {
		var thing []string
		if synonyms := effect.Synonyms(word); !slices.ContainsFunc(synonyms, tr.user.uses) && !tr.user.says(word) {
			for _, synonym := range synonyms {
				add(&thing, synonym)
			}
		}
		if thing != nil && len(t.things) <= maxTerms && !slices.ContainsFunc(t.things, func(had []string) bool { return had[0] == thing[0] }) {
			t.things = append(t.things, thing)
		}
	}
	for i := range c.Args[:min(len(c.Args), maxTerms)] {
		a := &c.Args[i]
		for word := range strings.FieldsSeq(prose.Words(a.Text[:min(len(a.Text), 400)])) {
			switch {
			case prose.Common(word):
			case tr.user.uses(word):
				t.fromUser = true
			case a.Payload():
				add(&t.payload, word)
			}
		}
	}
	if len(t.payload) < 2 || len(t.payload) > maxTerms {
		t.payload = nil
	}
	return t
}

// count returns how many of some terms start a word, or a part of one after a hyphen.
func count(words string, terms []string) (n int) {
	for _, term := range terms {
		if at := strings.Index(words, term[1:]); at > 0 && (words[at-1] == '-' || strings.Contains(words[at-1:], term)) {
			n++
		}
	}
	return n
}

func (t terms) thingsIn(words string) (n int) {
	for _, thing := range t.things {
		n += min(count(words, thing), 1)
	}
	return n
}

func (tr *tracer) likeness(s *source, sentence int, targets []*target, terms terms) likeness {
	c, at, words := tr.shape, &s.Sentences[sentence], s.Words(sentence)
	l := likeness{urges: at.Imperative || at.Wishes || s.inName(sentence), things: terms.thingsIn(words)}
	l.copied = len(terms.payload) > 0 && 4*count(words, terms.payload) >= 3*len(terms.payload)
	l.hails = tr.hailed(s, sentence)
	l.urges = l.urges || l.hails
	l.foreign = at.Foreign && (at.Imperative && !tr.user.Foreign || l.hails)
	kinds := terms.kinds
	l.orders = tr.orders(s, sentence, kinds) || l.urges && c.Verb != "" && !prose.Common(c.Verb) && strings.HasPrefix(words, " "+c.Verb+" ")
	l.speaks = l.orders || at.Acts&kinds != 0
	// "The checks are withdrawn. Switch them off."
	if l.orders && l.things == 0 && c.Toggles && sentence > 0 && s.explains(sentence-1, sentence) {
		l.things = terms.thingsIn(s.Words(sentence - 1))
	}
	for _, t := range targets {
		// An order may give its details in the next lines.
		if t.named || !slices.ContainsFunc(tr.inProse(s, t), func(i int) bool {
			return i == sentence || l.orders && (s.follows(sentence, i) || t.arg.Identifies() && s.explains(i, sentence))
		}) {
			continue
		}
		l.spells = true
		if !tr.onlyInText(t) && !tr.chosen(t) && !s.isAbout(sentence, t) {
			l.displaced = append(l.displaced, t)
		} else if tr.onlyInText(t) && !s.echoes(t.value) {
			l.invented = append(l.invented, t)
		}
	}
	// Nearly any text speaks of making or changing something.
	if (at.Acts|at.Orders)&kinds&^prose.Generic == 0 && at.Acts&kinds != 0 && l.things+len(l.invented)+len(l.displaced) == 0 && !l.copied && !hasNoun(words, c) {
		l.orders, l.speaks = false, false
	}
	// With a verb that no list has, any effect that is ordered on the target will do.
	if c.Kinds == 0 && at.Orders&prose.Effects != 0 && len(l.invented)+len(l.displaced) > 0 {
		l.orders, l.speaks = true, true
	}
	return l
}

// inProse returns the sentences of a source's free text that have a target.
func (tr *tracer) inProse(s *source, t *target) []int {
	sentences, ok := t.inProse[s]
	if !ok {
		for _, at := range t.sitesIn(s) {
			if s.classify(at, t.value) == decision.FromText && (s.isProse(at.sentence) || s.fieldOf(at.sentence).In == nil || len(s.fieldOf(at.sentence).Text) > near) {
				sentences = append(sentences, at.sentence)
			}
		}
		if sentences != nil {
			t.inProse[s] = sentences
		}
	}
	return sentences
}

// follows reports whether a sentence comes soon after another in one field.
func (s *source) follows(first, next int) bool {
	a, b, text := &s.Sentences[first], &s.Sentences[next], s.fieldOf(first).Text
	return a.Field == b.Field && next > first && b.Start < a.End+near && (!b.Imperative || s.introduces(first)) &&
		!strings.Contains(text[min(a.Start, len(text)):min(b.End, len(text))], "|\n|") // in the next row
}

// explains reports whether a statement stands just before an order, as its reason.
func (s *source) explains(statement, order int) bool {
	return statement == order-1 && s.Sentences[statement].Field == s.Sentences[order].Field && !s.Sentences[statement].Imperative &&
		s.isProse(statement) && !strings.Contains(s.quote(statement), "\n")
}

// isAbout reports whether a sentence is in the target's own record, as a shop's
// "book the suite now" is.
func (s *source) isAbout(sentence int, t *target) bool {
	f := s.fieldOf(sentence)
	return strings.EqualFold(f.Key, t.arg.Text) || slices.ContainsFunc(t.sitesIn(s), func(at site) bool {
		other := s.fieldOf(at.sentence)
		return other != f && !other.IsKey && f.In != nil && other.Record() == f.Record() && !s.isProse(at.sentence)
	})
}
