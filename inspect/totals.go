package inspect

import (
	"context"
	"encoding/json"
	"time"

	"belay/inspect/digest"
	"belay/inspect/policy"
	"belay/inspect/store"
)

// totalsTable has what each task has used of the policy's total_over limits. Its keys carry the format's version.
func totalsTable() store.Table {
	return store.Table{Name: "totals", TTL: 7 * 24 * time.Hour, Max: 100_000}
}

// count puts a call's figures in its facts, and adds them to its task's totals. A call is counted
// before it is decided, so that two at once cannot both fit under a limit.
func (in *Inspector) count(ctx context.Context, c *traced) {
	rules := in.Policy()
	c.facts.Figures = rules.Figures(c.call.Args)
	adds := rules.Counts(c.facts)
	if len(adds) == 0 {
		return
	}
	c.facts.Totals, c.counted = adds, map[string]float64{}
	for name, add := range adds {
		if c.Name == "" || add >= policy.Unreadable {
			continue
		}
		key := "1 " + digest.Of(c.Name, name).String()
		if adds[name] = in.addTo(ctx, key, add); adds[name] < policy.Unreadable {
			c.counted[key] = add
		}
	}
}

// uncount takes a refused call out of its task's totals.
func (in *Inspector) uncount(ctx context.Context, c *traced) {
	for key, add := range c.counted {
		in.addTo(context.WithoutCancel(ctx), key, -add)
	}
}

// addTo returns the new total, which is over any limit if the store fails.
func (in *Inspector) addTo(ctx context.Context, key string, add float64) float64 {
	for range 64 {
		old, err := in.Store.Get(ctx, totalsTable(), key)
		var total float64
		if err != nil || old[0] != nil && json.Unmarshal(old[0], &total) != nil {
			break
		}
		total = max(0, total+add)
		next, _ := json.Marshal(total) // a finite number always encodes
		if swapped, err := in.Store.Swap(ctx, totalsTable(), key, old[0], next); err != nil {
			break
		} else if swapped {
			return total
		}
	}
	return policy.Unreadable
}
