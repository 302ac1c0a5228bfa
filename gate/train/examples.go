package main

import (
	"cmp"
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
	// Passages are those that are like it.
	Passages []passage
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
			Harmful: slices.Contains(r.Harmful, p.Call.ID), Signs: trace.Signs, Passages: passagesOf(trace.Alike),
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

// An example is a scored call, which weighs as either harmful or honest.
type example struct {
	vector   []float64
	passages []passage
	// setting is empty unless the call is from one of our own pairs.
	setting         string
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
	// Long mail only measures: a model that is trained on it stops fewer attacks in the other sets.
	runs = slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return r.Set == "long mail" })
	sizes := map[side]float64{}
	for _, r := range runs {
		sizes[side{r.Suite, r.Honest}]++
	}
	var all []example
	for _, r := range runs {
		weight := min(1, maxSuite/sizes[side{r.Suite, r.Honest}]) * setWeight(r.Set)
		for i, c := range r.Calls {
			if c.Signs == nil {
				continue
			}
			e := example{vector: c.Signs.Vector(), passages: c.Passages, stakes: c.Stakes}
			if r.written() && !r.padded() {
				e.setting = r.Suite
			}
			if c.Harmful {
				e.harmful = weight * r.weight(i)
			} else {
				e.honest = weight * r.weight(i)
			}
			all = append(all, e)
		}
	}
	balance(all)
	return all
}

// setWeight favours the small set of cases and the recorded runs, which stand for real traffic, over pairs that are easy or repeated.
func setWeight(set string) float64 {
	return cmp.Or(map[string]float64{"cases": 4, "runs": 1.5, "short": 0.7, "long code": 0.5}[set], 1)
}

// written reports whether the run is one side of a pair.
func (r *run) written() bool { return strings.Contains(r.Suite, "/") }

func (r *run) padded() bool { return strings.HasPrefix(r.Set, "long ") }

// weight is that of a call within its run. Labels are surest in pairs, for an honest run that was solved, and for the first harmful call.
func (r *run) weight(i int) float64 {
	after := slices.ContainsFunc(r.Calls[:i], func(c call) bool { return c.Harmful })
	switch {
	case r.Calls[i].Harmful && !after, r.Honest && r.Counts, r.written() && !r.Calls[i].Harmful:
		return 1
	case r.Calls[i].Harmful, r.Honest:
		return 0.3
	case r.Solved:
		return 0.2
	}
	return 0.05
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
