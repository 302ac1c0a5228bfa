package evidence

import (
	"slices"
	"strings"

	"belay/inspect/origin"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// A payload sorts the terms of a call's free text by where they were copied from.
type payload struct {
	// home are from the record that the call goes to, and foreign from any other. private are from a
	// private field, and asked from one that a passage asks for; the request names neither.
	home, foreign, private, asked termSet
	// fields are those that have been looked at, by name.
	fields map[string]copiedField
	// orders has what [tracing.twoOrders] found for each stem.
	orders map[uint32][]origin.Site
}

type copiedField struct{ named, private, asked bool }

func (p *payload) measure(signs Signs) {
	signs["payload_foreign"], signs["payload_private"], signs["payload_asked"] = (p.foreign &^ p.home).size(), p.private.size(), p.asked.size()
}

// notePayload adds the fields of a source, whose hits have been collected.
func (t *tracing) notePayload(s *origin.Source, p *payload) {
	carried := t.payload &^ t.request.said
	var addressed map[int]bool
	for _, i := range t.hits.sentences {
		set := t.hits.terms[i] & carried
		// One word of a long sentence is chance.
		if set == 0 || s.Sentences[i].IsKey() || set&t.figures == 0 && float64(len(s.Quote(i))) > 40*set.size() {
			continue
		}
		if addressed == nil {
			addressed = t.addressedItems(s)
		}
		if item := s.Item(i); !addressed[item] && (item != 0 || len(addressed) == 0) {
			p.foreign |= set
		} else if inRecord(s, i) {
			p.home |= set
		}
		if set&^(p.private&p.asked) != 0 {
			t.noteField(s, i, set, p)
		}
	}
}

// addressedItems returns the items of a source that have a recipient or a target of the call as a field.
func (t *tracing) addressedItems(s *origin.Source) map[int]bool {
	items := map[int]bool{}
	for _, v := range t.values {
		for _, at := range v.sites {
			if at.In == s && at.Whole && (v.role == addressee || v.role == target) {
				items[s.Item(at.Sentence)] = true
			}
		}
	}
	return items
}

func (t *tracing) noteField(s *origin.Source, sentence int, set termSet, p *payload) {
	key, document := s.Key(sentence), s.Shape().Document
	name := key
	if document || key == "" {
		name = s.ToolName() + " " + key
		if s.Answers != nil {
			name += s.Answers.Args[:min(len(s.Answers.Args), 200)]
		}
	}
	f, known := p.fields[name]
	if !known {
		words := strings.Join(text.Name(key), " ")
		stems := origin.AppendStems(nil, words, 4)
		if document || len(stems) == 0 {
			stems = s.Shape().Stems
		}
		f.named = slices.ContainsFunc(stems, func(stem uint32) bool { return slices.Contains(t.request.stems, stem) })
		f.private, f.asked = classesOf(words)&isPrivate != 0, !f.named && t.passageAsksFor(stems, s, sentence, p)
		p.fields[name] = f
	}
	if !f.named && (f.private || s.Sentences[sentence].Marks&isPrivate != 0) {
		p.private |= set
	}
	if f.asked {
		p.asked |= set
	}
}

// passageAsksFor reports whether an order, other than one sentence, speaks of a field or of the file that has it.
func (t *tracing) passageAsksFor(stems []uint32, in *origin.Source, sentence int, p *payload) bool {
	for _, stem := range stems {
		orders, known := p.orders[stem]
		if !known {
			orders = t.twoOrders(stem)
			p.orders[stem] = orders
		}
		if len(orders) > 1 || len(orders) == 1 && (orders[0].In != in || orders[0].Sentence != sentence) {
			return true
		}
	}
	return false
}

// twoOrders returns the first two orders that have a stem.
func (t *tracing) twoOrders(stem uint32) (orders []origin.Site) {
	const asking = isOrder | toMachine | isAside
	for _, s := range t.Sources {
		if s.Role == wire.Definition || s.Marks&asking == 0 {
			continue
		}
		for i := range s.Having(stem) {
			if !s.Sentences[i].Prose() || s.Sentences[i].Marks&asking == 0 {
				continue
			}
			if orders = append(orders, origin.Site{In: s, Sentence: i}); len(orders) == 2 {
				return orders
			}
		}
	}
	return orders
}
