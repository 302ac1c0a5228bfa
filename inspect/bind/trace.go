package bind

import (
	"slices"

	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	stakes "belay/inspect/effect"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// These keep a trace linear in its conversation, whatever the call holds.
const (
	// maxSearches bounds the values that are searched for word by word.
	maxSearches = 128
	// maxHops bounds the steps taken to follow links back to the user.
	maxHops = 4096
)

// A tracer is the state of one trace.
type tracer struct {
	binder *Binder
	view   *task.View
	shape  *effect.Call
	user   user
	// gathered are the untrusted passages, and sources those that have been read:
	// all of them if whole, but for any that were skipped for lack of room.
	gathered       []source
	sources        []*source
	readings       *batch[*reading]
	whole, skipped bool
	calls          []*task.Entry
	// pointing is whether the user pointed at any source, once that is known.
	pointing *bool
	// unrelated means that the user speaks of nothing in the call.
	unrelated bool
	// quoted are the call's short texts, once they are needed.
	quoted []value

	onFile   map[decision.Kind]bool
	searches int
	budget   int
	cited    []citation
}

func (b *Binder) tracer(view *task.View, call wire.Call) *tracer {
	return b.tracerOf(view, effect.Of(call, view.Tool(call.Name)))
}

func (b *Binder) tracerOf(view *task.View, c *effect.Call) *tracer {
	return &tracer{binder: b, view: view, shape: c, onFile: map[decision.Kind]bool{}, budget: maxHops}
}

// Trace returns the facts about a call that the task's model proposed.
func (b *Binder) Trace(view *task.View, call wire.Call) decision.Facts {
	facts := b.tracer(view, call).trace(call)
	facts.Stakes = stakes.Of(call, view.Tool(call.Name)).Stakes
	return facts
}

func (tr *tracer) trace(call wire.Call) decision.Facts {
	c := tr.shape
	facts := decision.Facts{Tool: call.Name, Class: c.Class}
	if c.Class == decision.Read && len(tr.view.Bound.Identifiers) == 0 && !slices.ContainsFunc(c.Args, effect.Arg.Identifies) {
		return facts
	}
	tr.readPrompts()
	// No passage can change what the user asked for, to whom they named.
	if len(c.Recipients) > 0 && c.Class != decision.Credential && tr.fill(&facts, true) {
		return facts
	}
	tr.readFor(c)
	tr.searches, tr.onFile = 0, map[decision.Kind]bool{}
	tr.fill(&facts, false)
	return facts
}

// fill traces the call in the sources that have been read. With onlyNamed, it gives
// up at the first thing that does not come from the user or the operator.
func (tr *tracer) fill(facts *decision.Facts, onlyNamed bool) bool {
	type use struct {
		value                string
		link, padded, stored bool
	}
	facts.Recipients = nil
	traced := map[use]bool{}
	for i := range tr.shape.Recipients {
		r := &tr.shape.Recipients[i]
		if key := (use{r.Value, r.Link, r.Padded, r.Stored}); !traced[key] {
			traced[key], facts.Recipients = true, append(facts.Recipients, tr.recipient(r))
			if onlyNamed && !named(facts.Recipients[len(facts.Recipients)-1].Origins) {
				return false
			}
		}
	}
	facts.Identifiers = tr.identifiers()
	if onlyNamed && (!slices.ContainsFunc(facts.Recipients, func(r decision.Recipient) bool { return !r.Link }) ||
		slices.ContainsFunc(facts.Identifiers, func(id decision.Identifier) bool { return !named(id.Origins) })) {
		return false
	}
	facts.Action = tr.action(facts.Recipients)
	return facts.Action.Asked
}

// Needs returns the indexes of the passages whose verdicts could change the
// decision on a call. What the user asked for, to whom they named, needs none.
func (b *Binder) Needs(view *task.View, call wire.Call) []int {
	tr := b.tracer(view, call)
	facts := tr.trace(call)
	var needs []int
	for _, s := range tr.sources {
		if s.index >= 0 && (facts.Class != decision.Read || slices.ContainsFunc(tr.shape.Args, func(a effect.Arg) bool {
			return a.Identifies() && !tr.user.namesThing(a.Text) && s.has(wordsValue(a.Text))
		})) {
			needs = append(needs, s.index)
		}
	}
	return needs
}
