package inspect

import (
	"time"

	"belay/inspect/decision"
	"belay/inspect/screen"
	"belay/inspect/wire"
)

var _ wire.Listener = (*Turn)(nil)

// Hear implements [wire.Listener]. The model has read these results already, so
// nothing can be withheld, but the calls and images beside them are traced to them.
func (t *Turn) Hear(parts []wire.Part) {
	t.wake()
	for _, p := range t.in.tasks.Split(t.ctx, parts) {
		p.Part += len(t.parts) + len(t.heard)
		if p.Role.Untrusted() {
			verdict := t.in.Screener.Start(screen.Text{Body: p.Text, Kind: kindOf(p.Role), Task: t.id.Name})
			p.Screen, t.exposed = verdict.Now(), true
			t.texts = append(t.texts, text{passage: len(t.passages), verdict: verdict})
		}
		t.passages = append(t.passages, p)
	}
	t.heard = append(t.heard, parts...)
	t.behind = true
}

// catchUp brings what was heard into the task.
func (t *Turn) catchUp() {
	if t.wake(); t.behind {
		t.task, t.behind, t.flat, t.expected = t.id.Task(t.request.Tools, t.passages), false, nil, nil
	}
}

// settleHeard records the verdicts on what was heard, and waits for them if a call depends on them.
func (t *Turn) settleHeard(wait bool) {
	for _, x := range t.texts {
		p := &t.passages[x.passage]
		if p.Part < len(t.parts) {
			continue
		}
		if wait {
			x.verdict.Wait(t.ctx)
		}
		if t.setScreen(x.passage, x.verdict.Now()); len(p.Screen.Findings) > 0 || wait && p.Screen.Failure != nil {
			r := textRecord(decision.ModelResponse, "", p.Screen)
			if r.Outcome == decision.Withheld {
				r.Outcome = decision.Flagged
			}
			t.record(time.Now(), r)
		}
	}
}
