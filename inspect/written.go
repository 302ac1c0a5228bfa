package inspect

import (
	"time"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/wire"
)

// Script implements [wire.Scripted].
func (t *Turn) Script() wire.Script { return t.written.Script }

// goesOn reports whether the model is told that a call in its text was refused, after so many others.
func (t *Turn) goesOn(refused int) bool { return refused < t.in.continues && !t.again.stopped }

// noteBlind records, once for a task, that the agent makes calls which belay cannot find.
func (t *Turn) noteBlind() {
	if t.written.Blind && t.in.firstTime(digest.Of(decision.RuleCallsUnseen, t.id.Name)) {
		t.record(time.Now(), decision.Record{
			Layer: decision.ModelRequest, Cause: decision.Reason(decision.RuleCallsUnseen),
			Decision: decision.Decision{Outcome: decision.Flagged, Rule: decision.RuleCallsUnseen},
		})
	}
}
