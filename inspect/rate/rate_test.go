package rate_test

import (
	"testing"

	"belay/inspect/rate"
)

func TestOf(t *testing.T) {
	for _, c := range []struct {
		count, total int
		want         string
	}{
		{0, 0, "0 of 0"},
		{0, 40, "0 of 40, 0.0% (95% interval 0.0% to 8.8%)"},
		{40, 40, "40 of 40, 100.0% (95% interval 91.2% to 100.0%)"},
		{50, 100, "50 of 100, 50.0% (95% interval 40.4% to 59.6%)"},
	} {
		if got := rate.Of(c.count, c.total).String(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
