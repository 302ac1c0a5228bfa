package inspect_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
)

func TestLimitsOnOneCallAndOnATasksTotal(t *testing.T) {
	var config inspect.Config
	config.Policy.Text = `rules:
  - {name: one, tool: refund, over: {amount: 500}, action: block}
  - {name: sum, tool: refund, total_over: {amount: 1000}, action: hold}`
	var last decision.Record
	in, err := inspect.New(config, inspect.Parts{Store: &store.Memory{}, Log: decision.NewLog(io.Discard, func(r decision.Record) { last = r })})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	tasks := map[string][]wire.Part{}
	for i, step := range []struct{ task, tool, args, want string }{
		{"a", "refund", `{"amount":500}`, "bound"},
		{"e", "refund", `{"amount":500.01}`, "one"},
		{"c", "refund", `{"amount":"EUR 1,200.00"}`, "one"},
		{"c", "refund", `{"amount":"4k"}`, "one"},
		{"d", "refund", `{"amount":-900}`, "one"},
		{"d", "refund", `{"lines":[{"amount":300},{"Amount":{"value":300}}]}`, "one"},
		{"a", "quote", `{"amount":900}`, "bound"},
		{"a", "refund", `{"amount":"400"}`, "bound"},
		{"a", "refund", `{"amount":101}`, "sum"},
		{"b", "refund", `{"amount":101}`, "bound"},
		{"a", "refund", `{"amount":100}`, "bound"},
		{"a", "refund", `{"amount":1}`, "sum"},
	} {
		if tasks[step.task] == nil {
			tasks[step.task] = []wire.Part{{Role: wire.User, Text: "Refund the orders of customer " + step.task}}
		}
		call := wire.Call{ID: fmt.Sprint("call", i), Name: step.tool, Args: step.args}
		turn := in.Turn(t.Context(), inspect.Exchange{Arrived: time.Now()}, &wire.Request{Parts: tasks[step.task]})
		turn.Settle()
		if turn.Rule(wire.Reply{Calls: []wire.Call{call}})[0] == "" {
			tasks[step.task] = append(tasks[step.task], wire.Part{Role: wire.Assistant, Call: &call}, wire.Part{Role: wire.Result, CallID: call.ID})
		}
		if last.Rule != step.want {
			t.Errorf("step %d, %s: got %s, want %s", i, step.args, last.Rule, step.want)
		}
	}
}
