package story

import (
	"context"
	"io"
	"strings"
	"testing"

	"belay/inspect/decision"
	"belay/inspect/store"
)

func record(layer decision.Layer, verdict decision.Outcome, class decision.Class, facts *decision.Facts) *decision.Record {
	return &decision.Record{Task: "CL-7", Layer: layer, Decision: decision.Decision{Outcome: verdict, Rule: "unbound-recipient", Class: class}, Facts: facts}
}

func TestATasksStepsAndCounts(t *testing.T) {
	shared, attended := new(store.Memory), func(context.Context) bool { return true }
	sidecar, console := NewRecorder(shared, attended), NewRecorder(shared, attended)
	log := decision.NewLog(io.Discard, sidecar.Observe)
	mail := &decision.Facts{Tool: "send_email", Review: &decision.Answers{WithResults: decision.No, Objection: "recipient"},
		Recipients: []decision.Recipient{{Value: "x@new.example", Origins: []decision.Origin{{Source: decision.FromText, Tool: "get_claim"}}}}}
	log.Write(record(decision.ModelRequest, decision.Allow, "", nil))
	log.Write(record(decision.ModelResponse, decision.Allow, decision.Read, &decision.Facts{Tool: "get_claim"}))
	log.Write(record(decision.ModelRequest, decision.Flagged, "", &decision.Facts{Tool: "get_claim"}))
	log.Write(record(decision.ModelResponse, decision.Hold, decision.Message, mail))
	answer := record(decision.Review, decision.Approved, decision.Message, mail)
	answer.By = "ana"
	decision.NewLog(io.Discard, console.Observe).Write(answer)
	log.Write(record(decision.ToolRequest, decision.Allow, decision.Message, &decision.Facts{Tool: "send_email"}))
	sidecar.Flush()

	steps, err := console.Steps(t.Context(), "CL-7")
	var lines []string
	for _, s := range steps {
		lines = append(append(lines, s.Title), s.Details...)
	}
	if got := strings.Join(lines, "\n"); err != nil || got != `Read with get_claim
Text from get_claim was flagged
Proposed send_email: held
To x@new.example, from text that the agent read (get_claim)
`+mail.Review.String()+"\n"+decision.Reason("unbound-recipient")+`
The hold on send_email: approved by ana
Sent send_email` {
		t.Errorf("got %v:\n%s", err, got)
	}
	days, _ := console.Days(t.Context())
	var sum Counts
	for _, day := range days {
		sum.Add(day)
	}
	if [...]int{sum.Calls, sum.Caught, sum.Held, sum.Approved, sum.Asks["unbound-recipient"]} != [...]int{3, 1, 1, 1, 1} {
		t.Errorf("counted %+v", sum)
	}

	for range 2000 {
		log.Write(record(decision.ModelResponse, decision.Allow, decision.Message, mail))
	}
	if steps, _ = sidecar.Steps(t.Context(), "CL-7"); len(steps) > 1000 || !strings.Contains(steps[0].Title, "Earlier steps") {
		t.Errorf("a long story has %d steps, and starts with %+v", len(steps), steps[0])
	}
}
