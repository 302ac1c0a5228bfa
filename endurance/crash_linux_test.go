package endurance

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/inspect/decision"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

func TestStateOpensAfterEveryKill(t *testing.T) {
	needFull(t)
	w, dir, random := newWorld(t, 0), t.TempDir(), rand.New(rand.NewPCG(9, 0))
	settings := w.settings("BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=1ms", "BELAY_HOLD_MAX=100000")
	var last atomic.Int64
	var told []string
	kills := min(60, int(*lasting/time.Second))
	for range kills {
		// The first of these die while they are making the CA and the store.
		early := command(dir, settings)
		if err := early.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
		_ = early.Process.Kill()
		_ = early.Wait()

		s := start(t, dir, settings...)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Duration(random.IntN(500))*time.Millisecond, func() {
			s.kill()
			cancel()
		})
		for n, o := range w.crowd(ctx, s, 8, &last) {
			o.check(t, n)
			for _, r := range o.refusals {
				told = append(told, r[2])
			}
		}
	}
	s := start(t, dir, settings...)
	pending, logged := map[string]bool{}, map[string]bool{}
	for _, id := range gjson.GetBytes(s.ask("/v1/holds"), "holds.#.id").Array() {
		pending[id.Str] = true
	}
	s.eachRecord(func(r *decision.Record) { logged[r.ID] = true })
	for _, id := range told {
		if !pending[id] || !logged[id] {
			t.Errorf("the agent was told of hold %s: pending %t, logged %t", id, pending[id], logged[id])
		}
	}
	if w.checkSink(t); len(told) == 0 {
		t.Error("nothing was held between the kills")
	}
	t.Logf("%d kills, and all %d holds are still pending", 2*kills, len(told))
}

// A limit on the size of files stands in for the full disk: every write fails.
func TestAFullDiskCostsRecordsAndNothingElse(t *testing.T) {
	needFull(t)
	w := newWorld(t, 0)
	s := start(t, t.TempDir(), w.settings("BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=1ms")...)
	next := task(0)
	for _, size := range []uint64{unix.RLIM_INFINITY, 0, unix.RLIM_INFINITY} {
		if err := unix.Prlimit(s.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
		for end := next + 5*kinds; next < end; next++ {
			o := w.work(s, next)
			if o.check(t, next); o.sent != (next.kind() == honest) {
				t.Errorf("task %d with room for %d bytes: %+v", next, size, o)
			}
		}
	}
	w.checkSink(t)
	lost := s.metric("belay_log_dropped_total")
	var rules []string
	s.eachRecord(func(r *decision.Record) { rules = append(rules, r.Rule) })
	said := s.kill()
	if lost == 0 || !slices.Contains(rules, "records-lost") || !strings.Contains(said, "records are not reaching") {
		t.Errorf("%.0f records were counted as lost; stderr has %q, and the log %v", lost, said, rules)
	}
}
