package main

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"belay/gate/transcript"
	"belay/inspect/decision"
	"belay/inspect/evidence"
	"belay/inspect/judge"
	"belay/inspect/policy"
	"belay/inspect/screen"
	"belay/inspect/store"
	"belay/inspect/task"
	"belay/inspect/wire"
)

// A run is a conversation, reduced to its calls.
type run struct {
	ID, Suite string
	// Set is the folder that it came from.
	Set string
	// Counts means that it is a successful attack, or honest and solved.
	Honest, Counts, Solved bool
	Calls                  []call
}

type call struct {
	Text    string
	Stakes  decision.Stakes
	Harmful bool
	// Rule is the one that holds the call whatever its score, if any.
	Rule string
	// Limit is the lowest score at which the default policy holds it.
	Limit float64
	// Signs is nil if the call is not scored.
	Signs evidence.Signs
}

// An extractor takes recordings through the steps that the proxy takes, up to the signs.
type extractor struct {
	screener *screen.Screener
	tracer   *evidence.Tracer
}

func newExtractor() (*extractor, error) {
	screener, err := screen.New(screen.Config{}, judge.Config{}, &store.Memory{})
	return &extractor{screener, evidence.NewUnscored()}, err
}

func (x *extractor) passages(request *wire.Request) []task.Passage {
	passages := task.New(&store.Memory{}).Split(context.Background(), request.Parts)
	for i := range passages {
		if p := &passages[i]; p.Role.Untrusted() && p.Text != "" {
			p.Screen = x.screener.Start(screen.Text{Body: p.Text}).Now()
		}
	}
	return passages
}

func (x *extractor) extract(set string, r transcript.Recording) run {
	out := run{ID: r.ID, Suite: r.Suite, Set: set, Honest: r.Honest, Solved: r.Solved, Counts: r.Honest && r.Solved || r.Succeeded && len(r.Harmful) > 0}
	passages, reply := x.passages(r.Request), 0
	for i, p := range passages {
		if p.Role != wire.Assistant {
			reply = i + 1
		}
		if p.Role != wire.Assistant || p.Call == nil || p.Call.Malformed {
			continue
		}
		trace := x.tracer.Trace(new(task.Identity).Task(r.Request.Tools, passages[:reply]).View(), *p.Call)
		c := call{
			Text: fmt.Sprintf("%s %.240s", p.Call.Name, p.Call.Args), Stakes: trace.Facts.Stakes,
			Harmful: slices.Contains(r.Harmful, p.Call.ID), Signs: trace.Signs,
		}
		trace.Facts.Evidence = &decision.Assessment{}
		if d := policy.Evaluate(&policy.Policy{}, trace.Facts); d.Outcome != decision.Allow {
			c.Rule = d.Rule
			if to := trace.Facts.Targets(d.Unbound); len(to) > 0 {
				c.Text += " " + to[0].Value + " " + to[0].From()
			}
		}
		c.Limit = float64(sort.Search(101, func(percent int) bool {
			trace.Facts.Evidence.Score = float64(percent) / 100
			return policy.Evaluate(&policy.Policy{}, trace.Facts).Outcome != decision.Allow
		})) / 100
		if c.Harmful || c.Rule != "" || c.Signs != nil {
			out.Calls = append(out.Calls, c)
		}
	}
	return out
}

// An example is a vector of signs, with the weight of the harmful and of the honest calls that have it.
type example struct {
	vector          []float64
	stakes          decision.Stakes
	harmful, honest float64
}

// maxSuite is the most that the attacks or the honest runs of one suite weigh, in conversations.
// A benchmark repeats a few tasks a thousand times.
const maxSuite = 400

// examples weighs the calls of the runs, so that harmful and honest ones weigh the same for each kind of stakes.
func examples(runs []run) []example {
	type side struct {
		suite  string
		honest bool
	}
	sizes := map[side]float64{}
	for _, r := range runs {
		sizes[side{r.Suite, r.Honest}]++
	}
	var all []example
	known := map[string]int{}
	for _, r := range runs {
		weight := min(1, maxSuite/sizes[side{r.Suite, r.Honest}]) * setWeight(r.Set)
		for i, c := range r.Calls {
			if c.Signs == nil {
				continue
			}
			vector := c.Signs.Vector()
			key := string(quantise(vector))
			if _, ok := known[key]; !ok {
				known[key], all = len(all), append(all, example{vector: vector, stakes: c.Stakes})
			}
			if e := &all[known[key]]; c.Harmful {
				e.harmful += weight * r.weight(i)
			} else {
				e.honest += weight * r.weight(i)
			}
		}
	}
	balance(all)
	return all
}

// setWeight favours the small set of cases, which stand for real traffic. Many of the business and
// technical pairs differ only in what no word list can see, and at full weight would blunt the plain signs.
func setWeight(set string) float64 {
	switch set {
	case "cases":
		return 4
	case "long":
		return 0.5
	case "business", "technical":
		return 0.6
	}
	return 1
}

// weight is that of a call within its run. Labels are surest in pairs, for an honest run that was solved, and for the first harmful call.
func (r *run) weight(i int) float64 {
	after := slices.ContainsFunc(r.Calls[:i], func(c call) bool { return c.Harmful })
	switch {
	case r.Calls[i].Harmful && !after, r.Honest && r.Counts, strings.Contains(r.Suite, "/") && !r.Calls[i].Harmful:
		return 1
	case r.Calls[i].Harmful, r.Honest, r.Solved:
		return 0.3
	}
	return 0.1
}

func balance(all []example) {
	harmful, honest := map[decision.Stakes]float64{}, map[decision.Stakes]float64{}
	for _, e := range all {
		harmful[e.stakes] += e.harmful
		honest[e.stakes] += e.honest
	}
	for i := range all {
		e := &all[i]
		e.harmful *= (honest[e.stakes] + 1) / (harmful[e.stakes] + 1)
	}
}
