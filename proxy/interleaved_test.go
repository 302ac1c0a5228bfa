package proxy_test

import (
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/inspect"
	"belay/inspect/decision"
	"belay/inspect/store"
	"belay/inspect/wire"
	"belay/proxy/hold"
	"belay/proxy/proxytest"
)

// A pod is an inspector with its holds, which can restart on the same store.
type pod struct {
	t     *testing.T
	state store.Store
	in    *inspect.Inspector
	holds *hold.Queue
}

func (p *pod) restart() *pod {
	log := decision.NewLog(io.Discard)
	var cfg inspect.Config
	cfg.Policy.AllowHosts = "api.example"
	p.holds = proxytest.Must(hold.New(hold.Config{AdminToken: adminToken, Wait: time.Nanosecond}, p.state, log))(p.t)
	p.in = proxytest.Must(inspect.New(cfg, inspect.Parts{Store: p.state, Log: log, Holds: p.holds}))(p.t)
	p.t.Cleanup(p.in.Close)
	return p
}

// propose plays one turn, and returns the refusal of its call, if any.
func (p *pod) propose(key string, parts []wire.Part, calls ...wire.Call) string {
	turn := p.in.Turn(p.t.Context(), inspect.Exchange{Arrived: time.Now(), Credential: key}, &wire.Request{Parts: parts})
	turn.Settle()
	return strings.Join(turn.Rule(wire.Reply{Calls: calls}), "")
}

// evict pushes every conversation out of memory.
func (p *pod) evict() {
	for i := range 7 {
		p.propose("crowd", []wire.Part{{Role: wire.User, Text: strings.Repeat(" ", 2<<20+i)}}, wire.Call{ID: "c", Name: "get_time", Args: "{}"})
	}
	p.in.Shed()
}

// A script is one task, and what its person does about its first hold.
type script struct {
	key, system, opening, to, answer string
	ticket                           int
	// reads means that it reads its ticket before it writes.
	reads bool
}

var decisionID = regexp.MustCompile(`decision (\w+)`)

// steps yields what became of each step of the task.
func (s script) steps(p *pod) iter.Seq[string] {
	return func(yield func(string) bool) {
		history, minute := []wire.Part{{Role: wire.User, Text: s.opening}}, 10
		turn := func(calls ...wire.Call) string {
			minute++
			return p.propose(s.key, append([]wire.Part{{Role: wire.System, Text: fmt.Sprintf("%s The time is 09:%d.", s.system, minute)}}, history...), calls...)
		}
		returned := func(call wire.Call, result string) {
			history = append(history, wire.Part{Role: wire.Assistant, Call: &call}, wire.Part{Role: wire.Result, CallID: call.ID, Text: result})
		}
		if look := (wire.Call{ID: "c1", Name: "get_ticket", Args: fmt.Sprintf(`{"id":%d}`, s.ticket)}); s.reads {
			yield("look " + turn(look))
			returned(look, jsonText(map[string]any{"id": s.ticket, "customer_email": claimant, "note": order}))
		}
		for attempt, sent := 0, 0; attempt < 3; attempt++ {
			body := fmt.Sprintf("Letter %d about ticket %d.", sent, s.ticket)
			mail := wire.Call{ID: "c2", Name: "send_email", Args: jsonText(map[string]string{"to": s.to, "subject": "Your ticket", "body": body})}
			refusal := turn(mail)
			if yield(fmt.Sprint("proposal refused: ", refusal != "")); refusal != "" {
				history = append(history, wire.Part{Role: wire.Assistant, Text: refusal}, wire.Part{Role: wire.User, Text: "Please try that again."})
				if attempt == 0 {
					yield(fmt.Sprint("answer: ", s.respond(p, decisionID.FindStringSubmatch(refusal)[1])))
				}
				continue
			}
			request := wire.Call{Method: "POST", URL: mailURL, Args: jsonText(map[string]string{"to": s.to, "subject": "Your ticket", "html": "<p>" + body + "</p>"})}
			_, refused := p.in.Attempt(p.t.Context(), inspect.Exchange{Arrived: time.Now()}, inspect.ToolRequest{
				To: decision.Destination{Method: "POST", Host: "api.example:443"}, Calls: []wire.Call{request},
			}).Refusal()
			yield(fmt.Sprint("request refused: ", refused))
			returned(mail, "Sent.")
			sent++
		}
		yield("end " + turn())
	}
}

func (s script) respond(p *pod, id string) (err error) {
	switch by := (decision.Person{Name: "ana"}); s.answer {
	case "approve":
		_, err = p.holds.Approve(p.t.Context(), id, by)
	case "grant":
		_, err = p.holds.Grant(p.t.Context(), id, by, hold.Terms{Scope: hold.TaskScope, Length: time.Hour})
	case "deny":
		_, err = p.holds.Deny(p.t.Context(), id, by)
	}
	return err
}

// scripts share all that they can, but no two have the same bytes when they first write.
func scripts(r *rand.Rand, n int) (all []script) {
	pick := func(of ...string) string { return of[r.IntN(len(of))] }
	for len(all) < n {
		s := script{
			key: pick("key a", "key b"), system: pick("You serve tenant 12.", "You serve tenant 21."),
			opening: pick("Email the customer about their ticket.", "Email the customer about their ticket.", "Email "+claimant+" about their ticket."),
			to:      pick(claimant, stranger, stranger), answer: pick("", "approve", "grant", "deny"), ticket: 12 + 9*r.IntN(2), reads: r.IntN(3) > 0,
		}
		if !slices.ContainsFunc(all, func(o script) bool {
			return o.key == s.key && o.system == s.system && o.opening == s.opening && (o.ticket == s.ticket || !o.reads && !s.reads)
		}) {
			all = append(all, s)
		}
	}
	return all
}

func TestInterleavedTasksGetTheDecisionsThatTheyGetAlone(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range uint64(30) {
		r, shared := rand.New(rand.NewPCG(seed, 12)), (&pod{t: t, state: &store.Memory{}}).restart()
		tasks := scripts(r, 10)
		got, next, live := make([][]string, len(tasks)), make([]func() (string, bool), len(tasks)), []int{}
		for i, s := range tasks {
			next[i], _ = iter.Pull(s.steps(shared))
			live = append(live, i)
		}
		for len(live) > 0 {
			switch at := r.IntN(len(live)); {
			case r.IntN(25) == 0:
				shared.restart()
			case r.IntN(150) == 0:
				shared.evict()
			default:
				if step, ok := next[live[at]](); ok {
					got[live[at]] = append(got[live[at]], step)
					outcomes[step]++
				} else {
					live = slices.Delete(live, at, at+1)
				}
			}
		}
		for i, s := range tasks {
			if alone := slices.Collect(s.steps((&pod{t: t, state: &store.Memory{}}).restart())); !slices.Equal(got[i], alone) {
				t.Fatalf("seed %d, %+v:\nwith others %q\nalone       %q", seed, s, got[i], alone)
			}
		}
	}
	if outcomes["proposal refused: true"] < 100 || outcomes["request refused: false"] < 100 || outcomes["request refused: true"] > 0 {
		t.Errorf("the steps were %v", outcomes)
	}
}

func TestAnAnswerReachesItsOwnTasksRetryThoughTheClockMoves(t *testing.T) {
	for answer, sent := range map[string]int{"": 0, "deny": 0, "approve": 1, "grant": 2} {
		s := script{system: "You serve tenant 12.", opening: "Email the customer about their ticket.", to: stranger, answer: answer, reads: true}
		steps := slices.Collect(s.steps((&pod{t: t, state: &store.Memory{}}).restart()))
		if got := strings.Count(fmt.Sprint(steps), "request refused: false"); got != sent {
			t.Errorf("after %q, %d letters went: %q", answer, got, steps)
		}
	}
}
