package cache

import (
	"maps"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnEntryExpiresHoweverOftenItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Expiring[string, int](Entries(10), time.Minute)
		for i, want := range []int{0, 0, 2, 2} {
			if got, _ := c.GetOrPut("a", 0, func() int { return i }); got != want {
				t.Errorf("after %d steps: got %d, want %d", i, got, want)
			}
			time.Sleep(40 * time.Second)
		}
		if left := maps.Collect(c.All()); len(left) > 0 {
			t.Errorf("left: %v", left)
		}
	})
}
