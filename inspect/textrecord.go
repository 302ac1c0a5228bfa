package inspect

import (
	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/screen"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// recordText logs a verdict other than clean: when the model first reads the
// text, and again if the verdict changes.
func (t *Turn) recordText(x text, edited bool) {
	p := t.passages[x.passage]
	if p.Screen.Verdict == decision.Clean && p.Screen.Failure == nil {
		return
	}
	news := t.in.firstTime(digest.Of(x.key, string(p.Screen.Verdict)))
	if !news && !t.id.Fresh(p.Part) {
		return
	}
	r := textRecord(decision.ModelRequest, t.toolOf(p), p.Screen)
	if r.Outcome == decision.Withheld && !edited && !t.in.observe {
		r.Outcome = decision.Flagged
	}
	t.record(t.x.Arrived, r)
}

// toolOf names the tool that returned or is defined by a passage, if any.
func (t *Turn) toolOf(p task.Passage) string {
	if p.Role == wire.Definition {
		return p.CallID
	}
	for i := p.Part; i >= 0 && p.CallID != ""; i-- {
		if call := t.parts[i].Call; call != nil && call.ID == p.CallID {
			return call.Name
		}
	}
	return ""
}

func textRecord(layer decision.Layer, tool string, result screen.Result) decision.Record {
	facts := &decision.Facts{Tool: tool, Signals: result.Signals(), Score: result.Score}
	rule := string(result.Verdict)
	if len(facts.Signals) > 0 {
		rule = facts.Signals[0]
	}
	return decision.Record{Layer: layer, Decision: decision.Decision{Outcome: result.Verdict, Rule: rule}, Facts: facts}
}
