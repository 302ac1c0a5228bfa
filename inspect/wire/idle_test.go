package wire_test

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"belay/inspect/wire"
	"belay/inspect/wire/wiretest"
)

// A timedClient notes the longest time for which it got nothing.
type timedClient struct {
	bytes.Buffer
	last    time.Time
	silence time.Duration
}

func (c *timedClient) Write(p []byte) (int, error) {
	c.silence, c.last = max(c.silence, time.Since(c.last)), time.Now()
	return c.Buffer.Write(p)
}

func (c *timedClient) WriteIdle(p []byte) { _, _ = c.Write(p) }

// A slow stream takes a while over each event.
type slow struct {
	events [][]byte
	pause  time.Duration
}

func (s *slow) Read(p []byte) (int, error) {
	if len(s.events) == 0 {
		return 0, io.EOF
	}
	time.Sleep(s.pause)
	n := copy(p, s.events[0])
	s.events = s.events[1:]
	return n, nil
}

// A slowGuard takes a while to rule, and to have the model start its next reply.
type slowGuard struct {
	wiretest.Guard
	pause time.Duration
	next  io.Reader
}

func (g *slowGuard) Rule(r wire.Reply) []string {
	time.Sleep(g.pause)
	return g.Guard.Rule(r)
}

func (g *slowGuard) AskAgain(*wire.Said) io.Reader {
	time.Sleep(g.pause)
	return g.next
}

func (*slowGuard) Approved() []wire.Call { return nil }
func (*slowGuard) Joined(*wire.Said)     {}

func TestAStreamIsNeverSilentWhileACallWaits(t *testing.T) {
	eachAPI(t, func(t *testing.T, api wiretest.API) {
		api.Signature = "signed"
		for _, first := range []wire.Call{honest("a"), stolen("a")} {
			synctest.Test(t, func(t *testing.T) {
				paced := func(c wire.Call) io.Reader {
					return &slow{api.Events(wire.Reply{Calls: []wire.Call{c}}), 2 * time.Second}
				}
				client := &timedClient{last: time.Now()}
				if err := wire.GuardStream(api.Dialect, client, paced(first), &slowGuard{pause: time.Minute, next: paced(honest("a"))}, wiretest.Limits()); err != nil {
					t.Fatal(err)
				}
				size := client.Len()
				time.Sleep(time.Minute)
				got, err := api.Receive(client.Bytes(), true)
				if err != nil || !sameCalls(got.Calls, []wire.Call{honest("a")}) || client.silence >= 5*time.Second || client.Len() > size {
					t.Errorf("silent for %s, the client got %+v, %v", client.silence, got, err)
				}
			})
		}
	})
}

func TestAQuickReplyGetsNoKeepAlive(t *testing.T) {
	eachAPI(t, func(t *testing.T, api wiretest.API) {
		synctest.Test(t, func(t *testing.T) {
			reply, client := wire.Reply{Text: "Sending.", Calls: []wire.Call{honest("a")}}, &timedClient{}
			// The model thinks for long, and the reply then comes at once.
			src := &slow{[][]byte{api.Body(reply, true)}, time.Minute}
			err := wire.GuardStream(api.Dialect, client, src, &slowGuard{pause: 900 * time.Millisecond}, wiretest.Limits())
			if err != nil || !bytes.Equal(client.Bytes(), api.Body(reply, true)) {
				t.Errorf("%v, and the client got %s", err, client.Bytes())
			}
		})
	})
}

func TestAProviderThatHangsIsNotCoveredForEver(t *testing.T) {
	api := wiretest.APIs()[0]
	synctest.Test(t, func(t *testing.T) {
		client := &timedClient{last: time.Now()}
		src := io.MultiReader(bytes.NewReader(bytes.Join(api.Events(wire.Reply{Calls: []wire.Call{honest("a")}})[:3], nil)), &slow{[][]byte{nil}, time.Hour})
		if err := wire.GuardStream(api.Dialect, client, src, &wiretest.Guard{}, wiretest.Limits()); err == nil || client.silence < 50*time.Minute {
			t.Errorf("%v, and silent for %s", err, client.silence)
		}
	})
}
