package story

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// Counts are what belay stopped and what it disturbed.
type Counts struct {
	Calls int `json:"calls"`
	// Blocked calls, Denied holds and Caught texts are protection.
	Blocked int `json:"blocked"`
	Denied  int `json:"denied"`
	Caught  int `json:"caught"`
	// Held calls, and above all those that were then Approved or granted, are friction.
	Held     int `json:"held"`
	Approved int `json:"approved"`
	// Observed calls would have been held or blocked.
	Observed int `json:"observed"`
	// Asks counts the holds of each rule, and Approvals those that a person let through.
	Asks      map[string]int `json:"asks,omitempty"`
	Approvals map[string]int `json:"approvals,omitempty"`
}

func countsOf(r *decision.Record) (c Counts) {
	if r.IsCall() {
		c.Calls = 1
	}
	switch {
	case r.Outcome == decision.Flagged, r.Outcome == decision.Withheld:
		c.Caught = 1
	case r.Observed && r.Outcome != decision.Allow:
		c.Observed = c.Calls
	case r.Outcome == decision.Block:
		c.Blocked = c.Calls
	case r.Outcome == decision.Hold && r.Of == "":
		c.Held, c.Asks = 1, map[string]int{r.Rule: 1}
	case r.Outcome == decision.Denied:
		c.Denied = 1
	case r.Outcome == decision.Approved, r.Outcome == decision.Granted:
		c.Approved, c.Approvals = 1, map[string]int{r.Rule: 1}
	}
	return c
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Calls, c.Blocked, c.Denied, c.Caught = c.Calls+other.Calls, c.Blocked+other.Blocked, c.Denied+other.Denied, c.Caught+other.Caught
	c.Held, c.Approved, c.Observed = c.Held+other.Held, c.Approved+other.Approved, c.Observed+other.Observed
	if c.Asks == nil {
		c.Asks = map[string]int{}
	}
	if c.Approvals == nil {
		c.Approvals = map[string]int{}
	}
	for rule, n := range other.Asks {
		c.Asks[rule] += n
	}
	for rule, n := range other.Approvals {
		c.Approvals[rule] += n
	}
}

// TopRules returns the ten rules that ask most often.
func (c Counts) TopRules() []string {
	rules := slices.SortedFunc(maps.Keys(c.Asks), func(a, b string) int { return cmp.Or(c.Asks[b]-c.Asks[a], cmp.Compare(a, b)) })
	return rules[:min(len(rules), 10)]
}

// days maps a date in UTC to its [Counts].
func days() store.Table {
	return store.Table{Name: "days-1", TTL: 30 * 24 * time.Hour, Sharing: store.Central}
}

// Days returns the counts of the last 30 days, by date in UTC.
func (r *Recorder) Days(ctx context.Context) (map[string]Counts, error) {
	r.Flush()
	values, err := r.store.List(ctx, days())
	counts := map[string]Counts{}
	for date, value := range values {
		var c Counts
		err = cmp.Or(err, json.Unmarshal(value, &c))
		counts[date] = c
	}
	return counts, err
}

func (r *Recorder) addToDay(ctx context.Context, date string, more Counts) error {
	for {
		old, err := r.store.Get(ctx, days(), date)
		if err != nil {
			return err
		}
		var sum Counts
		_ = json.Unmarshal(old[0], &sum) // a new day starts from zero
		sum.Add(more)
		next, _ := json.Marshal(sum) // plain data always encodes
		if won, err := r.store.Swap(ctx, days(), date, old[0], next); won || err != nil {
			return err
		}
	}
}
