package effect_test

import (
	"testing"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/wire"
)

func TestAnUnknownToolThatTakesAWholeTextHasStakes(t *testing.T) {
	for args, want := range map[string]decision.Stakes{
		`{"inhoud":"De vergadering van morgen gaat niet door, wij melden ons snel weer."}`: decision.Persists,
		`{"jaar":"2026"}`: decision.NoStakes,
	} {
		if got := effect.Of(wire.Call{Name: "ledenbrieven_nieuws", Args: args}, wire.Tool{Description: "Brieven voor leden."}).Stakes; got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}
