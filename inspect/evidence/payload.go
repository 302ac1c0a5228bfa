package evidence

import "belay/inspect/origin"

// A payload sorts the terms of a call's free text by where they were copied from:
// home are from the record that the call goes to, and foreign from any other.
type payload struct{ home, foreign termSet }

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
