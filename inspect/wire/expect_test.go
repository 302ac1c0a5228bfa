package wire_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
)

type expecting struct {
	wiretest.Guard
	src   *paced
	calls []wire.Call
	// read is how many events had been read at each call.
	read []int
}

func (g *expecting) Expect(c wire.Call) {
	g.calls, g.read = append(g.calls, c), append(g.read, len(g.src.delivered))
}

func TestACallIsExpectedBeforeTheNextIsWhole(t *testing.T) {
	eachAPI(t, func(t *testing.T, api wiretest.API) {
		g := &expecting{src: &paced{events: api.Events(wire.Reply{Calls: []wire.Call{honest("a"), honest("b")}}), out: &bytes.Buffer{}}}
		if err := wire.GuardStream(api.Dialect, io.Discard, g.src, g, wiretest.Limits()); err != nil {
			t.Fatal(err)
		}
		alone := len(api.Events(wire.Reply{Calls: []wire.Call{honest("a")}}))
		if len(g.calls) == 0 || g.read[0] > alone || !slices.Equal(g.calls, g.Replies[0].Calls[:len(g.calls)]) {
			t.Errorf("expected %+v after %v events, and ruled on %+v", g.calls, g.read, g.Replies[0].Calls)
		}
	})
}
