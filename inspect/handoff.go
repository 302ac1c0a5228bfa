package inspect

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/origin"
	"belay/inspect/recipient"
	"belay/inspect/task"
)

// Hand notes that the request gives texts to another agent, as its user's message. It returns them as they
// should go: that agent's belay may know nothing of them, so a recipient that only text named is marked.
// Only the texts that editable names are changed.
func (a *Attempt) Hand(ctx context.Context, texts []string, editable func(i int) bool) []string {
	since, marked := time.Now(), slices.Clone(texts)
	a.in.tasks.Hand(ctx, texts)
	for i, text := range texts {
		if editable(i) {
			marked[i] = a.in.tasks.MarkUnverified(ctx, text, a.in.binder)
		}
	}
	if !slices.Equal(marked, texts) {
		d := decision.Decision{Outcome: decision.Allow, Rule: "marked-unverified"}
		a.in.Record(a.x, since, &decision.Record{Task: a.calls[0].Name, Of: a.Rulings[0].ID, Layer: decision.ToolRequest, Decision: d})
	}
	if a.in.observe {
		return texts
	}
	return marked
}

// binder returns a test of whether the operator, the user or a record gave a task a recipient.
func (in *Inspector) binder(view *task.View) func(recipient.Match) bool {
	conversation := sync.OnceValue(func() *origin.Conversation { return in.tracer.Read(view) })
	return func(m recipient.Match) bool {
		r, _ := conversation().Trace(&effect.Recipient{Recipient: decision.Recipient{Kind: m.Kind, Value: m.Value}}, false)
		return origin.HasSource(r.Origins, decision.FromOperator, decision.FromUser, decision.FromRecord)
	}
}
