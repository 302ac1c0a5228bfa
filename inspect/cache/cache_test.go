package cache

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// The cache is compared with a list of keys in the order of their use.
func TestKeepsWhatWasUsedLast(t *testing.T) {
	const limit = 10_000
	r, c := rand.New(rand.NewPCG(1, 1)), New[int, int](limit)
	var order []int
	sizes := map[int]int{}
	total := func() (n int) {
		for _, key := range order {
			n += entryBytes + sizes[key]
		}
		return n
	}
	for range 5000 {
		key := r.IntN(30)
		had := slices.Contains(order, key)
		order = slices.DeleteFunc(order, func(other int) bool { return other == key })
		switch r.IntN(3) {
		case 0:
			c.Delete(key)
			c.Compact()
		case 1:
			if _, ok := c.Get(key); ok != had {
				t.Fatalf("key %d: found is %t", key, ok)
			} else if ok {
				order = append(order, key)
			}
		default:
			order, sizes[key] = append(order, key), r.IntN(1+r.IntN(limit+2000))
			if evicted := c.Put(key, key, sizes[key]); evicted != (total() > limit && len(order) > 1) {
				t.Fatalf("evicted is %t at %d bytes", evicted, total())
			}
			for total() > limit && len(order) > 1 {
				order = order[1:]
			}
		}
		if got := slices.Collect(c.Values()); !slices.Equal(got, order) {
			t.Fatalf("got %v, want %v", got, order)
		}
	}
}

func TestShrinkSparesWhatIsInUse(t *testing.T) {
	c := New[string, string](1 << 20)
	c.Put("oldest", "oldest", 1000)
	c.Put("old", "old", 1000)
	c.Put("new", "new", 1000)
	for _, step := range []struct {
		entries, bytes int
		unused         time.Duration
		want           []string
	}{{0, 0, time.Hour, []string{"oldest", "old", "new"}}, {2, 9000, 0, []string{"old", "new"}}, {2, 1500, 0, []string{"new"}}, {2, 0, 0, nil}} {
		c.Shrink(step.entries, step.bytes, step.unused)
		if got := slices.Collect(c.Values()); !slices.Equal(got, step.want) {
			t.Errorf("%+v: got %v", step, got)
		}
	}
}
