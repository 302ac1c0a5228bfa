// Package report measures protection and friction in production, from the
// decision log. Start at [Read].
package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"belay/inspect/decision"
)

// Format is the version of [Report] as JSON.
const Format = 1

// A Report is both columns for one period.
type Report struct {
	Format int       `json:"format"`
	From   time.Time `json:"from,omitzero"`
	To     time.Time `json:"to,omitzero"`
	Tasks  int       `json:"tasks"`
	// Calls counts decisions on calls by verdict, and Observed how many of the
	// holds and blocks were only recorded.
	Calls    map[decision.Outcome]int `json:"calls"`
	Observed int                      `json:"observed"`
	// Rules counts everything that was held, blocked, flagged or withheld.
	Rules []RuleCount `json:"rules"`

	Asked
	// AsksByRule has the commonest first.
	AsksByRule []RuleAsks               `json:"asks_by_rule"`
	Answers    map[decision.Outcome]int `json:"answers"`
	// ReadingMS is the time within which an approval is a rubber stamp.
	ReadingMS float64   `json:"reading_ms"`
	Stamped   []Stamped `json:"rubber_stamped"`

	Reviews Reviews `json:"reviews"`

	Latency map[decision.Layer]Spread `json:"added_latency"`
	// NewKeys are the provider credentials that no earlier record has.
	NewKeys []Key `json:"new_credentials"`

	Older   int `json:"older"`
	Skipped int `json:"skipped"`
}

// A RuleCount is how often one rule gave one verdict.
type RuleCount struct {
	Rule    string           `json:"rule"`
	Layer   decision.Layer   `json:"layer"`
	Outcome decision.Outcome `json:"verdict"`
	Class   decision.Class   `json:"class,omitempty"`
	Count   int              `json:"count"`
}

// Stamped is a kind of ask that people approve without reading.
type Stamped struct {
	Tool       string `json:"tool"`
	Rule       string `json:"rule"`
	Recipients string `json:"recipients,omitempty"`
	Count      int    `json:"count"`
	// Hint is the setting that would end these asks for good.
	Hint string `json:"hint,omitempty"`
}

// A Key is a provider credential, by its fingerprint.
type Key struct {
	Fingerprint string    `json:"fingerprint"`
	First       time.Time `json:"first_seen"`
}

// The most kinds that are counted, and the most rubber-stamped ones reported.
const (
	maxKinds   = 10_000
	maxStamped = 10
)

// A tally is a report under way. It keeps a dozen bytes for each record, and no
// record.
type tally struct {
	Report
	tasks    []uint64
	rules    map[RuleCount]int
	stamped  map[Stamped]int
	allAsked askTally
	asked    map[AskKind]*askTally
	latency  map[decision.Layer]sample
	keys     map[string]time.Time
}

// Read reports on logs. An approval that came sooner than reading is a rubber
// stamp.
func Read(logs *decision.Logs, reading time.Duration) (*Report, error) {
	t := tally{
		Report: Report{Format: Format, Calls: map[decision.Outcome]int{}, Answers: map[decision.Outcome]int{}, ReadingMS: reading.Seconds() * 1000},
		rules:  map[RuleCount]int{}, stamped: map[Stamped]int{}, latency: map[decision.Layer]sample{}, keys: map[string]time.Time{},
		asked: map[AskKind]*askTally{},
	}
	logs.Before = t.addKey
	for r, err := range logs.Records() {
		if err != nil {
			return nil, err
		}
		if t.From.IsZero() || r.Time.Before(t.From) {
			t.From = r.Time
		}
		if r.Time.After(t.To) {
			t.To = r.Time
		}
		if r.Layer == decision.Review {
			t.addReview(r)
		} else {
			t.addDecision(r)
		}
	}
	return t.finish(logs), nil
}

func (t *tally) addKey(r *decision.Record) {
	if first, seen := t.keys[r.Key]; r.Key != "" && (!seen || r.Time.Before(first)) {
		t.keys[r.Key] = r.Time
	}
}

func (t *tally) addDecision(r *decision.Record) {
	t.addKey(r)
	t.Reviews.Add(r)
	if r.Task != "" {
		t.tasks = append(t.tasks, xxhash.Sum64String(r.Task))
	}
	if Timed(r.Outcome, r.AddedMS) {
		t.latency[r.Layer] = append(t.latency[r.Layer], float32(r.AddedMS))
	}
	if r.IsCall() {
		t.Calls[r.Outcome]++
		if r.Observed && r.Outcome != decision.Allow {
			t.Observed++
		}
	}
	if r.Outcome == decision.Hold && r.Of == "" {
		for _, a := range t.askTallies(r) {
			a.asks++
		}
	}
	if r.Outcome != decision.Allow && r.Outcome != decision.Clean {
		count(t.rules, RuleCount{Rule: r.Rule, Layer: r.Layer, Outcome: r.Outcome, Class: r.Class})
	}
}

func (t *tally) addReview(r *decision.Record) {
	t.Answers[r.Outcome]++
	released := r.Outcome == decision.Approved || r.Outcome == decision.Granted
	// A hold that another hold's grant released was put to nobody.
	if !released && r.Outcome != decision.Denied || r.Outcome == decision.Granted && (r.By == "" || strings.HasPrefix(r.Cause, decision.AlsoGranted)) {
		return
	}
	stamped := released && r.WaitedMS < t.ReadingMS
	for _, a := range t.askTallies(r) {
		a.waits = append(a.waits, float32(r.WaitedMS))
		if released {
			a.approvals++
		}
		if stamped {
			a.stamps++
		}
	}
	if stamped && r.Outcome == decision.Approved {
		count(t.stamped, Stamped{Tool: r.Facts.Name(), Rule: r.Rule, Recipients: strings.Join(r.Unbound, ", "), Hint: r.Hint})
	}
}

func count[K comparable](counts map[K]int, key K) {
	if len(counts) < maxKinds || counts[key] > 0 {
		counts[key]++
	}
}

func (t *tally) finish(logs *decision.Logs) *Report {
	r := t.Report
	r.Older, r.Skipped = logs.Older, logs.Skipped
	slices.Sort(t.tasks)
	r.Tasks = len(slices.Compact(t.tasks))
	r.Asked, r.AsksByRule, r.Latency = t.allAsked.finish(r.Tasks), []RuleAsks{}, map[decision.Layer]Spread{}
	for kind, a := range t.asked {
		r.AsksByRule = append(r.AsksByRule, RuleAsks{kind, a.finish(r.Tasks)})
	}
	slices.SortFunc(r.AsksByRule, func(a, b RuleAsks) int {
		return cmp.Or(b.Asks-a.Asks, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Class, b.Class))
	})
	for layer, times := range t.latency {
		r.Latency[layer] = times.spread()
	}

	r.Rules, r.Stamped, r.NewKeys = []RuleCount{}, []Stamped{}, []Key{}
	for rule, n := range t.rules {
		rule.Count = n
		r.Rules = append(r.Rules, rule)
	}
	slices.SortFunc(r.Rules, func(a, b RuleCount) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Layer, b.Layer), cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.Class, b.Class))
	})
	for kind, n := range t.stamped {
		kind.Count = n
		r.Stamped = append(r.Stamped, kind)
	}
	slices.SortFunc(r.Stamped, func(a, b Stamped) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Recipients, b.Recipients), cmp.Compare(a.Rule, b.Rule))
	})
	r.Stamped = r.Stamped[:min(len(r.Stamped), maxStamped)]
	for _, fingerprint := range slices.Sorted(maps.Keys(t.keys)) {
		if first := t.keys[fingerprint]; !first.Before(logs.Since) {
			r.NewKeys = append(r.NewKeys, Key{fingerprint, first})
		}
	}
	slices.SortStableFunc(r.NewKeys, func(a, b Key) int { return a.First.Compare(b.First) })
	return &r
}
