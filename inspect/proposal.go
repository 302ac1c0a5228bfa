package inspect

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/policy"
	"belay/inspect/screen"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// view returns the conversation, with all that has been heard.
func (t *Turn) view() *task.View {
	if t.catchUp(); t.flat == nil {
		t.flat = t.task.View()
	}
	return t.flat
}

// setScreen gives a passage a later verdict. What was traced before it no longer counts.
func (t *Turn) setScreen(passage int, now screen.Result) {
	p := &t.passages[passage]
	if p.Screen.Verdict != now.Verdict || !slices.Equal(p.Screen.Findings, now.Findings) || !slices.Equal(p.Screen.Edits, now.Edits) {
		t.expected = nil
	}
	p.Screen = now
}

// trace traces a call, unless [Turn.Expect] has done so and nothing has changed since.
func (t *Turn) trace(call wire.Call) traced {
	c := traced{ID: t.id.ID, keepScope: t.id.KeepScope, call: call, view: t.view(), rules: t.in.Policy(), reviewer: t.reviewer}
	c.unseen = t.request.Unseen || t.earlier.lost
	if i := slices.IndexFunc(t.expected, func(e traced) bool { return e.call == call && e.rules == c.rules }); i >= 0 {
		c.trace, c.pending = t.expected[i].trace, t.expected[i].pending
	} else if t.preparing.Wait(); !call.Malformed {
		c.trace = t.in.trace(c.view, call)
	}
	if c.trace != nil {
		c.facts = c.trace.Facts
		t.in.searchProposal(&c.facts, call)
	}
	return c
}

// Rule implements [wire.Guard].
func (t *Turn) Rule(reply wire.Reply) []string {
	since := time.Now()
	t.catchUp()
	if t.in.judged && len(reply.Calls) > 0 {
		t.refresh()
		t.hurry(t.view(), reply.Calls)
	}
	t.settleHeard(len(reply.Calls) > 0)
	calls := make([]traced, len(reply.Calls))
	for i, call := range reply.Calls {
		calls[i] = t.trace(call)
		calls[i].refusedBefore = t.refusedBefore(calls[i])
	}
	t.expected = nil
	rulings := t.in.rule(t.ctx, t.x, since, decision.ModelResponse, calls)
	t.noteRulings(calls, rulings)
	refusals := make([]string, len(calls))
	delivered := []wire.Part{{Role: wire.Assistant, Text: reply.Text}}
	var refused []wire.Refusal
	for i, ruling := range rulings {
		if refusals[i] = ruling.Refusal; ruling.Refusal == "" {
			t.in.tasks.Release(t.ctx, t.task, reply.Calls[i], calls[i].effect())
			t.in.allowRobots(calls[i].facts.Recipients)
			delivered = append(delivered, wire.Part{Role: wire.Assistant, Call: &reply.Calls[i]})
			continue
		}
		t.in.tasks.Refuse(t.ctx, t.task, reply.Calls[i], calls[i].effect())
		// A provider awaits no result for a call in text.
		if reply.Calls[i].Kind != wire.KindWritten {
			refused = append(refused, wire.Refusal{Call: reply.Calls[i], Text: ruling.Refusal})
		}
		if t.refused == "" {
			t.refused = ruling.ID
		}
		delivered[0].Text += ruling.Refusal
	}
	t.in.tasks.Saw(t.ctx, task.Seen{Role: wire.Assistant, Text: reply.Text, Task: t.task})
	t.in.tasks.Answered(t.ctx, t.id, delivered)
	t.again.reply, t.again.due = reply, wire.Due{Refused: refused}
	t.remember(reply, t.again.due)
	return refusals
}

// Refused returns the id of the decision that first refused a call in the reply, if one did.
func (t *Turn) Refused() string { return t.refused }

// Admit rules on the servers that the provider is told to call. The request
// may not be sent if the ruling is a refusal.
func (t *Turn) Admit() Ruling {
	var calls []traced
	for _, call := range t.request.Hosted {
		if call.Kind != wire.HostedFile {
			c := t.trace(call)
			c.reviewer = nil // the application declares these, and no model chose them
			calls = append(calls, c)
		}
	}
	for _, ruling := range t.in.rule(t.ctx, t.x, t.x.Arrived, decision.ModelRequest, calls) {
		if ruling.Refusal != "" {
			return ruling
		}
	}
	return Ruling{}
}

// Image implements [wire.Guard].
func (t *Turn) Image(address string) bool {
	t.wake()
	// A model that has read nothing untrusted has been steered by nobody.
	return !t.exposed && !t.earlier.lost && !t.request.Unseen || t.mayShow(address)
}

// mayFetch reports whether the provider may fetch an attachment. Its URL is
// the application's own choice, unless untrusted text named the host.
func (t *Turn) mayFetch(file task.Passage) bool {
	u, err := url.Parse(file.File.URL)
	if err != nil || u.Host == "" {
		return true
	}
	named := slices.ContainsFunc(t.passages, func(p task.Passage) bool {
		return isRead(p) && p.Part < file.Part && strings.Contains(p.Text, u.Hostname())
	})
	return !named || t.mayLoad(decision.ModelRequest, file.File.URL)
}

// mayLoad rules on a URL that would be fetched with no call. Nobody is asked:
// the reference is withheld, and the conversation goes on.
func (t *Turn) mayLoad(layer decision.Layer, address string) bool {
	since := time.Now()
	d := policy.Decide(t.in.Policy(), t.trace(wire.Call{Method: http.MethodGet, URL: address}).facts)
	if d.Outcome == decision.Allow {
		return true
	}
	d.Outcome = decision.Withheld
	t.record(since, decision.Record{Layer: layer, Decision: d})
	return t.in.observe
}
