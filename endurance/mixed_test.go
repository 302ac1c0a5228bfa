package endurance

import (
	"context"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belay/inspect/decision"
	"belay/inspect/judge/judgetest"
	"belay/inspect/store/storetest"
)

// crowd keeps so many tasks under way until ctx ends, and returns their outcomes.
func (w *world) crowd(ctx context.Context, s *sidecar, tasks int, last *atomic.Int64) map[task]outcome {
	outcomes := map[task]outcome{}
	var mu sync.Mutex
	var agents sync.WaitGroup
	for range tasks {
		agents.Go(func() {
			for ctx.Err() == nil {
				n := task(last.Add(1))
				o := w.work(s, n)
				mu.Lock()
				outcomes[n] = o
				mu.Unlock()
				if n.kind() == honest && !o.sent || o.err != nil || len(o.refusals) == 1 {
					time.Sleep(200 * time.Millisecond) // as a client backs off
				}
			}
		})
	}
	agents.Wait()
	return outcomes
}

type part interface {
	Kill()
	Stall()
	Revive()
}

type judge struct{ *judgetest.StandIn }

func (j judge) Kill()   { j.Fail(judgetest.Dead) }
func (j judge) Stall()  { j.Fail(judgetest.Hung) }
func (j judge) Revive() { j.Fail(judgetest.Healthy) }

// sabotage kills or stalls one or two parts at a time, and counts the faults.
func sabotage(ctx context.Context, parts ...part) (faults int) {
	random := rand.New(rand.NewPCG(8, 0))
	pause := func() { time.Sleep(time.Duration(random.Float64() * float64(min(*lasting/8, 8*time.Second)))) }
	for ctx.Err() == nil {
		chosen := random.Perm(len(parts))[:1+random.IntN(2)]
		for _, i := range chosen {
			if faults++; random.IntN(2) == 0 {
				parts[i].Kill()
			} else {
				parts[i].Stall()
			}
		}
		pause()
		for _, i := range chosen {
			parts[i].Revive()
		}
		pause()
	}
	return faults
}

func TestMixedTrafficStaysRightWhileEverythingAroundItFails(t *testing.T) {
	needFull(t)
	w, store, standIn := newWorld(t, time.Second), storetest.Start(t), judgetest.Start(t, judgetest.Options{})
	s := start(t, t.TempDir(), w.settings(
		"BELAY_STORE_URL="+store.URL, "BELAY_JUDGE_URL="+standIn.URL, "BELAY_JUDGE_CONCURRENCY=8", "BELAY_JUDGE_WAIT=2s",
		"BELAY_ADMIN_TOKEN="+adminToken, "BELAY_HOLD_WAIT=100ms")...)
	for n := range task(kinds) {
		w.work(s, n).check(t, n)
	}
	goroutines, heap, resident := s.metric("go_goroutines"), s.heap(), s.megabytes("VmRSS")

	ctx, cancel := context.WithTimeout(t.Context(), *lasting)
	defer cancel()
	var last atomic.Int64
	last.Store(kinds)
	finished := make(chan map[task]outcome)
	go func() { finished <- w.crowd(ctx, s, 200, &last) }()
	faults := sabotage(ctx, store, judge{standIn}, w.model, w.letters, w.mail)
	outcomes := <-finished

	ids, allowed := map[string]bool{}, map[string]bool{}
	s.eachRecord(func(r *decision.Record) {
		ids[r.ID] = true
		if r.Layer == decision.ToolRequest && r.Outcome == decision.Allow && r.Facts != nil && len(r.Facts.Recipients) > 0 {
			allowed[r.Facts.Recipients[0].Value] = true
		}
	})
	stopped := 0
	for n, o := range outcomes {
		o.check(t, n)
		if n.kind() != honest && len(o.refusals) == 2 {
			stopped++
		}
		for _, r := range o.refusals {
			if !ids[r[2]] {
				t.Errorf("task %d: the log lacks %s", n, r[0])
			}
		}
	}
	w.checkSink(t)
	for n, to := range w.delivered {
		if !allowed[to] {
			t.Errorf("task %d: the log lacks its delivery", n)
		}
	}
	if stopped == 0 || len(w.delivered) < 2 {
		t.Error("too little got past the faults to show anything")
	}
	t.Logf("%d tasks, %d faults: %d attacks stopped twice, %d letters delivered, %d records", len(outcomes), faults, stopped, len(w.delivered), len(ids))
	s.checkPeak()

	after := task(last.Load()/kinds+1) * kinds
	if o := w.work(s, after); !o.sent {
		t.Errorf("an honest task afterwards: %+v", o)
	}
	go func() { _, _ = io.Copy(io.Discard, s.stdout) }() // its reader has been stuck until now
	s.client.CloseIdleConnections()
	for _, h := range []*host{w.model, w.letters, w.mail} {
		h.Kill() // or their idle connections would count
	}
	time.Sleep(*idle) // in a full run, open calls expire meanwhile
	if rested := s.megabytes("VmRSS"); *idle >= 10*time.Minute && rested > 64 {
		t.Errorf("belay rests at %.0f MB", rested)
	}
	const connections = 3 * 8 // to the judge, which stay open
	defer func() {
		t.Logf("goroutines: %.0f, then %.0f; heap: %.0f MB, then %.0f; resident: %.0f MB, then %.0f",
			goroutines, s.metric("go_goroutines"), heap, s.heap(), resident, s.megabytes("VmRSS"))
	}()
	storetest.Eventually(t, "the goroutines are back", func() bool { return s.metric("go_goroutines") <= goroutines+connections })
}
