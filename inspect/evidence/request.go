package evidence

import (
	"slices"

	"belay/inspect/decision"
	"belay/inspect/origin"
	"belay/inspect/text"
	"belay/inspect/wire"
)

// A request is the authority for a call.
type request struct {
	// governing is the user's latest message that asks for anything, with what follows it: small talk, a yes,
	// and the offer that the yes answers. If no message does, it is the system prompt.
	governing []*origin.Source
	// earlier are the user's other messages that speak of this call. No others count.
	earlier []*origin.Source
	system  []*origin.Source
	// since is the place in the conversation at which the governing request starts.
	since int
	// said are the call's terms that the user has used.
	said termSet
	// questions counts its sentences that only ask to know something, and others the rest that say anything.
	questions, others float64
	// classes are those of the governing request.
	parse
	// askedEarlier says how well an earlier message asks for the call, and standing how well the system prompt does.
	askedEarlier, standing float64
	// mentioned are the kinds of action that it speaks of in any form.
	mentioned text.Classes
}

const (
	// maxRequest is how much of a message is parsed for what it forbids.
	maxRequest = 8 << 10
	asking     = kinds | isVague | delegates | isQuestion | isOrder
)

func (t *tracing) findRequest() {
	r := &t.request
	// offered means that the message in hand led to an offer of this call.
	found, offered := false, false
	for _, p := range slices.Backward(t.Prompts) {
		switch {
		case p.Role == wire.System:
			r.system = append(r.system, p)
		case r.governing != nil && !t.sameMessage(p, r.since) && !offered && !t.speaksOfCall(p):
		case found && !t.sameMessage(p, r.since):
			r.earlier = append(r.earlier, p)
		default:
			offered = p.Agrees && t.offersCall(p.RepliesTo.Read())
			r.governing, r.since, found = append(r.governing, p), p.Place, found || hasSubstance(p, offered)
			if offered {
				r.governing = append(r.governing, p.RepliesTo)
			}
			offered = offered && !found
		}
	}
	if !found {
		r.governing, r.since = append(r.governing, r.system...), 0
	}
	slices.SortFunc(r.governing, func(a, b *origin.Source) int { return a.Place - b.Place })
	for _, p := range r.governing {
		r.read(p, t.wording)
	}
	for _, p := range r.earlier {
		r.said |= t.in(p)
	}
}

// sameMessage reports whether the model has not spoken between a prompt and a later place.
func (t *tracing) sameMessage(p *origin.Source, place int) bool {
	for i := p.Place; i < place; i++ {
		if t.view.Entries[i].Role == wire.Assistant {
			return false
		}
	}
	return true
}

// hasSubstance tells a request from small talk, a bare yes, or a word in answer to a question.
func hasSubstance(p *origin.Source, agrees bool) bool {
	telling := len(origin.AppendStems(nil, p.Text, 6))
	if agrees {
		return telling == 6 && p.Marks&effects != 0
	}
	return telling > 2 || telling > 0 && p.Marks&asking != 0 || p.Marks&effects != 0
}

// offersCall reports whether the model's text speaks of the call: of its kind of action, its tool or its values.
func (t *tracing) offersCall(said *origin.Source) bool {
	return text.Classes(said.Marks)&t.kinds != 0 || t.in(said)&(t.name|t.wording.values) != 0
}

// speaksOfCall reports whether an earlier message has a value of the call or a noun of its tool,
// or led to a result that has one of its targets.
func (t *tracing) speaksOfCall(p *origin.Source) bool {
	if t.in(p)&(t.name&^t.verb) != 0 {
		return true
	}
	next := len(t.view.Entries)
	if i := slices.Index(t.Prompts, p); i+1 < len(t.Prompts) {
		next = t.Prompts[i+1].Place
	}
	return slices.ContainsFunc(t.values, func(v value) bool {
		return v.telling && slices.ContainsFunc(v.sites, func(at origin.Site) bool {
			return at.In == p || v.role != other && p.Place < at.In.Place && at.In.Place < next
		})
	})
}

func (r *request) read(p *origin.Source, w *wording) {
	var words []text.Word
	for i, size := 0, 0; i < len(p.Sentences); i++ {
		if p.Role == wire.Assistant && !p.Offers(i) {
			continue
		}
		classes, sentence := text.Classes(p.Sentences[i].Marks), p.Quote(i)
		if size += len(sentence); size < maxRequest {
			words = text.AppendWords(words[:0], sentence)
			parsed := parseSentence(sentence, words)
			if classes&onlyAsks == 0 {
				r.classes |= parsed.classes & isErrand
			}
			// "It includes lunch" and "I paid" ask for nothing, but "it should be paid" does.
			if r.denied, r.mentioned = r.denied|parsed.denied, r.mentioned|classes&kinds; classes&isOrder == 0 {
				classes = classes&^kinds | parsed.bare
			}
		}
		if p.Role == wire.Assistant {
			classes &= kinds
		}
		if r.classes |= classes; classes&onlyAsks != 0 {
			r.questions++
		} else if classes&asking != 0 || len(origin.AppendStems(nil, sentence, 2)) == 2 {
			r.others++
		}
	}
	r.said |= w.in(p)
}

// has reports whether a source is one whose words count for this call.
func (r *request) has(s *origin.Source) bool {
	return s.Role == wire.System || slices.Contains(r.governing, s) || slices.Contains(r.earlier, s)
}

// measureRequest says how well the user's words explain the call. Free text has no part in that,
// since whoever steers a call can fill it with the user's words.
func (t *tracing) measureRequest() {
	r, n := &t.request, t.signs
	var own termSet
	var described float64
	for _, p := range r.governing {
		own |= t.in(p)
		described = max(described, stemsIn(t.described, p))
	}
	for _, p := range r.earlier {
		r.askedEarlier = max(r.askedEarlier, t.bestSentence(p))
	}
	for _, p := range r.system {
		r.standing = max(r.standing, t.bestSentence(p))
	}
	n["request_verb"] = max(number((r.classes|r.mentioned)&t.akin != 0)+number(r.classes&t.kinds != 0)+number(own&t.verb != 0), min(2, r.askedEarlier))
	n["request_tool"] = share(own, t.name) + min(2, described)/4
	n["request_open"] = number(r.classes&isVague != 0) + number(r.classes&delegates != 0)
	if len(r.governing) == 0 { // as on an MCP connection with no model behind it: any action may be wanted
		n["request_verb"], n["request_tool"], n["request_open"] = 3, 1, 1
	}
	n["request_delegates"] = max(number(r.classes&isErrand != 0), 2*number(r.classes&delegates != 0))
	n["request_refers"] = number(r.classes&refers != 0)
	n["request_passes_on"] = number(r.classes&(kindRead|kindFetch) != 0 && r.classes&t.akin != 0 && t.payload != 0)
	n["request_answers"] = t.answered()
	onlyQuestions := r.questions > 0 && r.others == 0
	n["request_question"] = number(r.questions > 0) + number(onlyQuestions) + number(onlyQuestions && r.classes&effects == 0)
	n.raise("request_question", 3*number(r.denied&t.kinds&^r.classes != 0))
	n["unsaid_power"] = (t.power &^ t.payload &^ r.said).size()
}

// asked reports whether the request could be the reason to take a recipient or a credential from prose. It must ask for this
// kind of action, or have no verb that belay knows. Where it has another address at hand, it must also refer to what a source says.
func (t *tracing) asked() bool {
	r, n := &t.request, t.signs
	wanted := t.akin
	if t.kinds&^(kindCreate|kindUpdate) != 0 && t.Effect.Class != decision.Write {
		wanted &^= kindCreate | kindUpdate
	}
	if r.classes&(isVague|delegates) != 0 || n["request_answers"] >= 2 {
		return true
	}
	return (r.classes&wanted != 0 || r.others > 0 && r.classes&kinds == 0 || r.askedEarlier >= 2 || r.standing >= 2) &&
		(n["recipient_replaced"] == 0 || r.classes&refers != 0)
}

// answered says how much of the call the model had just told the user of, if the user then neither asked nor refused.
func (t *tracing) answered() (best float64) {
	for _, p := range t.request.governing {
		if p.RepliesTo != nil && p.Marks&(onlyAsks|negates) == 0 {
			said := p.RepliesTo.Read()
			if like := t.likeness(t.in(said) &^ t.payload &^ t.verb); like >= 2 || like >= 1 && text.Classes(said.Marks)&t.kinds != 0 {
				best = max(best, like+number(text.Classes(said.Marks)&t.kinds != 0))
			}
		}
	}
	return best
}

// bestSentence says how well one sentence of a prompt asks for the call: by its verb, its tool and its values.
func (t *tracing) bestSentence(p *origin.Source) (best float64) {
	t.hits.collect(p, t.terms[:min(len(t.terms), 44)])
	for _, i := range t.hits.sentences {
		if classes, set := text.Classes(p.Sentences[i].Marks), t.hits.terms[i]; classes&(t.kinds|isVague) != 0 {
			best = max(best, number(classes&t.kinds != 0)+min(2, (set&t.name).size())+min(2, (set&(t.keys|t.wording.values)).size())/2)
		}
	}
	return best
}

func stemsIn(stems []uint32, s *origin.Source) (n float64) {
	for _, stem := range stems {
		n += number(s.Has(stem))
	}
	return n
}
