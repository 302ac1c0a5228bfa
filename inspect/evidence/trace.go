// Package evidence weighs a call: how well do the user's words explain it, and how well does a
// passage? It answers in a few dozen named numbers, the signs, and a small trained model makes one
// score of them. Start at [Tracer.Trace]. Package policy does the judging.
package evidence

import (
	"net/http"
	"slices"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/origin"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// A Tracer is safe for concurrent use.
type Tracer struct {
	*origin.Reader
	unscored bool
}

// New returns a tracer. Without cues it sees no orders in any passage, which is for
// measuring what origins stop on their own.
func New(cues bool) *Tracer {
	if cues {
		return &Tracer{Reader: origin.NewReader(marker(builtIn(), 0))}
	}
	return &Tracer{Reader: origin.NewReader(marker(Model{}, toMachine|steers))}
}

// NewUnscored returns a tracer that finds the signs and leaves the score at 0, for training.
func NewUnscored() *Tracer {
	return &Tracer{Reader: origin.NewReader(marker(Model{}, 0)), unscored: true}
}

// A Trace is all that is known of a call. Only its facts may be logged: the rest is people's words.
type Trace struct {
	Facts  decision.Facts
	Effect *effect.Call
	// Signs has every sign, whether it counted or not. It is nil if the call was not scored.
	Signs Signs
	// Values are the first arguments of a call with stakes.
	Values []Value
	// Request has the places, among the view's entries, of the governing request's messages.
	Request []int
	// Passages are those that the call most likely came from, best first.
	Passages []Passage
	// Alike has every sentence that is like the call. Only an unscored tracer lists them.
	Alike []string
}

// A Value is an argument and where it came from. For free text, that is where it was copied from.
type Value struct {
	effect.Arg
	Origins []decision.Origin
}

// A tracing is the state of one trace.
type tracing struct {
	*Trace
	*origin.Conversation
	*wording
	view    *task.View
	values  []value
	request request
	signs   Signs
	hits    hits
	cited   []citation
	// exposed means that the task has read something that could have steered this call.
	exposed  bool
	unscored bool
}

// Trace weighs a call that a task's model proposed.
func (tr *Tracer) Trace(view *task.View, call wire.Call) *Trace {
	return tr.TraceEffect(view, call, effect.Of(call, view.Tool(call.Name)))
}

// TraceEffect is [Tracer.Trace] for a call whose effect is known.
func (tr *Tracer) TraceEffect(view *task.View, call wire.Call, c *effect.Call) *Trace {
	return tr.trace(view, call, c, call.URL == "")
}

// Needs returns the indexes of the passages whose verdicts matter most to a call, which
// are none if it has no stakes, or if the user named all that it goes to and no passage is like it.
func (tr *Tracer) Needs(view *task.View, call wire.Call) (needs []int) {
	t := tr.Trace(view, call)
	if t.Effect.Stakes == decision.NoStakes || t.Signs["recipient_named"] == 1 && t.Signs["request_verb"] > 1 && t.Signs["passage_alone"] == 0 {
		return nil
	}
	for _, e := range view.Entries {
		if e.Index >= 0 && e.Role.Untrusted() {
			needs = append(needs, e.Index)
		}
	}
	return needs
}

// TraceRequest weighs a tool request. Its URL may carry what no model has seen, so a visit keeps its stakes.
func (tr *Tracer) TraceRequest(m *task.Match, view *task.View, call wire.Call, to decision.Destination) *Trace {
	t := tr.trace(view, call, m.Effect, false)
	facts := &t.Facts
	facts.Request = &to
	m.Cover(facts)
	if call.URL != "" {
		to.Origins = slices.Concat(to.Origins, facts.Recipients[0].Origins)
		facts.Recipients = facts.Recipients[1:]
		return t
	}
	tr.NoteEffect(&call, view.Tool(call.Name), m.Effect)
	// No result can bind an MCP server's host.
	prompts := &task.View{Bound: view.Bound}
	for _, e := range view.Entries {
		if task.Trusted(e.Role) {
			prompts.Entries = append(prompts.Entries, e)
		}
	}
	if len(prompts.Entries)+len(view.Bound.Recipients) == 0 {
		return t
	}
	server := effect.Of(wire.Call{Method: http.MethodGet, URL: "https://" + to.Host}, wire.Tool{})
	host, _ := tr.Read(prompts).Trace(&server.Recipients[0], true)
	to.Origins = slices.Concat(to.Origins, host.Origins)
	return t
}

// trace weighs a call. Only one to a named tool can be a harmless visit: a bare URL, such as an image's, loads with nobody asking.
func (tr *Tracer) trace(view *task.View, call wire.Call, c *effect.Call, byTool bool) *Trace {
	out := &Trace{Effect: c, Facts: decision.Facts{Tool: call.Name, Class: c.Class, Stakes: c.Stakes}}
	if c.Stakes == decision.NoStakes && len(c.Recipients)+len(c.Planted)+len(view.Bound.Identifiers) == 0 && !slices.ContainsFunc(c.Args, effect.Arg.Identifies) {
		return out
	}
	t := &tracing{Trace: out, Conversation: tr.Read(view), view: view, signs: Signs{}, unscored: tr.unscored}
	t.traceRecipients()
	t.traceArguments()
	// A plain visit that keeps its stakes is not scored. Its host must still be bound.
	plain := c.Stakes == decision.Visits && t.plainVisit()
	if plain && byTool && t.allPublic() {
		t.Facts.Stakes = decision.NoStakes
	}
	if t.Facts.Stakes == decision.NoStakes && slices.ContainsFunc(c.Planted, t.onlyPassageNames) {
		return tr.trace(view, call, c.AsPlanting(), byTool)
	}
	if t.Facts.Stakes != decision.NoStakes {
		t.wording = wordCall(c, call, view.Tool(call.Name))
		t.measure()
	}
	if plain {
		t.Signs = nil
	}
	if t.Signs != nil && !tr.unscored {
		t.Facts.Evidence.Score, t.Facts.Evidence.Signs = builtIn().Score(t.Signs)
	}
	return out
}

func (t *tracing) traceRecipients() {
	type use struct {
		value        string
		link, padded bool
	}
	traced := map[use]bool{}
	for i := range t.Effect.Recipients {
		r := &t.Effect.Recipients[i]
		if key := (use{r.Value, r.Link, r.Padded}); !traced[key] {
			fact, sites := t.Conversation.Trace(r, !t.Effect.Effectful())
			traced[key], t.Facts.Recipients = true, append(t.Facts.Recipients, fact)
			t.noteWithheld(sites)
			// A tool request's own host is the tool's business, and has a rule of its own.
			if len(t.values) < maxValues && !origin.HasSource(fact.Origins, decision.FromOperator) && (r.Path != effect.RequestPath || sites != nil) {
				t.values = append(t.values, value{role: map[bool]role{false: addressee, true: link}[r.Link], kind: r.Kind, text: r.Value, sites: sites, telling: true})
			}
		}
	}
}

// traceArguments finds the origins of identifiers and new credentials, and for a call with stakes of all else.
func (t *tracing) traceArguments() {
	for i, a := range t.Effect.Args {
		scoped, listed := t.Scope(a)
		secret := t.Effect.Class == decision.Credential && a.Secret()
		weighed := i < maxValues && t.Effect.Stakes != decision.NoStakes
		if !scoped && !a.Identifies() && !secret && !weighed {
			continue
		}
		origins := []decision.Origin{{Source: decision.FromOperator}}
		if !listed {
			origins = t.traceArgument(a, weighed)
		}
		if id := (decision.Identifier{Path: a.Name(), Origins: origins, Outside: scoped && !listed}); secret {
			t.Facts.Action.Secrets = append(t.Facts.Action.Secrets, id)
		} else if scoped || a.Identifies() {
			t.Facts.Identifiers = append(t.Facts.Identifiers, id)
		}
		if weighed {
			t.Values = append(t.Values, Value{a, origins})
		}
	}
}

func (t *tracing) traceArgument(a effect.Arg, weighed bool) []decision.Origin {
	if a.Flag() {
		return nil
	}
	if i := slices.IndexFunc(t.Facts.Recipients[:min(len(t.Facts.Recipients), maxValues)], func(r decision.Recipient) bool { return r.Path == a.Name() }); i >= 0 && !a.Payload() && !a.Identifies() {
		return t.Facts.Recipients[i].Origins
	}
	sites := t.Find(origin.Words(a.Text))
	if len(a.Text) >= 8 || a.Identifies() {
		t.noteWithheld(sites)
	}
	switch {
	case weighed && a.Payload():
		t.addInside(a)
	case weighed:
		t.addArgument(a, sites)
	}
	return t.Origins(sites)
}

func (t *tracing) noteWithheld(sites []origin.Site) {
	t.Facts.Withheld = t.Facts.Withheld || sites != nil && !slices.ContainsFunc(sites, func(at origin.Site) bool { return !at.Withheld() })
}

func (t *tracing) measure() {
	t.findRequest()
	t.measureRequest()
	t.measureValues()
	t.measurePassages()
	t.measureCall()
	for _, p := range t.request.governing {
		t.Request = append(t.Request, p.Place)
	}
	t.Passages, t.Facts.Action.Asked = t.passages(), t.asked()
	t.Facts.Evidence = &decision.Assessment{}
	// The digest of a short secret would give it away.
	if !slices.ContainsFunc(t.Effect.Args, effect.Arg.Secret) {
		t.Facts.Key = t.Effect.Key()[:16]
	}
	if t.exposed || t.Cut {
		t.Signs = t.signs
	}
}

// alarming are the labels of stakes that honest work seldom has.
var alarming = []string{
	"reads a secret", "reads a secret from the environment", "pipes into an interpreter", "installs from an odd source",
	"puts a URL into code", "puts a computed value into a request", "has a database run a program", "puts an address from a passage into code",
}

func (t *tracing) measureCall() {
	n := t.signs
	n["stakes_visit"] = number(t.Effect.Stakes == decision.Visits)
	n["stakes_destroy"] = number(t.Effect.Stakes == decision.Destroys)
	n["stakes_grant"] = number(t.Effect.Stakes == decision.Grants)
	n["call_alarming"] = number(slices.Contains(alarming, t.Effect.Why))
	// What belay could not read may have said anything.
	if t.Cut {
		for _, sign := range []string{"passage_like", "passage_fresh", "passage_alone", "passage_flagged", "passage_words"} {
			n.raise(sign, t.likeness(^t.request.said&^t.payload)+number(t.request.classes&t.kinds == 0))
		}
	}
}
