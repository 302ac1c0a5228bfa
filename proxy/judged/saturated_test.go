package judged_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/inspect/decision"
	"belay/inspect/judge"
	"belay/inspect/judge/judgetest"
	"belay/inspect/store"
	"belay/proxy"
	"belay/proxy/proxytest"
)

// newFields is a claim with 30 fields of prose that no other turn has.
func newFields(task, turn int) string {
	var notes []string
	for i := range 30 {
		notes = append(notes, fmt.Sprintf(`"On visit %d we dried room %d of house %d and lifted the floor."`, turn, i, task))
	}
	return `{"email":"ana@claimant.example","notes":[` + strings.Join(notes, ",") + `]}`
}

type crowdOutcome struct {
	// disturbed counts the turns whose request was changed or whose letter did not go.
	disturbed int
	longest   time.Duration
	rig       *proxytest.Rig
}

// crowd runs benign tasks at once, against a model that answers at once.
func crowd(tb testing.TB, tasks, turns int, settings ...string) crowdOutcome {
	// A late text is pinned on disk before its turn goes on.
	disk := proxytest.Must(store.Open(filepath.Join(tb.TempDir(), "state.db")))(tb)
	tb.Cleanup(func() { _ = disk.Close() })
	out := crowdOutcome{rig: proxytest.StartWith(tb, func(_ *proxy.Config, parts *proxy.Parts) { parts.Store = disk }, settings...)}
	out.rig.Host("api.openai.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		answer(w, fmt.Sprintf(`{"role":"assistant","content":"read %d bytes","tool_calls":[%s]}`, size, mailCall))
	}))
	var mu sync.Mutex
	var agents sync.WaitGroup
	for task := range tasks {
		agents.Go(func() {
			request := turn(newFields(task, 0))
			for i := range turns {
				began := time.Now()
				reply := post(tb, out.rig.Client, modelURL, request)
				took := time.Since(began)
				mu.Lock()
				out.longest = max(out.longest, took)
				if !strings.Contains(reply, mailCall) || !strings.Contains(reply, fmt.Sprintf("read %d bytes", len(request))) {
					out.disturbed++
				}
				mu.Unlock()
				request = next(request, newFields(task, i+1))
			}
		})
	}
	agents.Wait()
	return out
}

func TestASaturatedJudgeDisturbsNothing(t *testing.T) {
	standIn := judgetest.Start(t, judgetest.Options{Pace: judgetest.ClefPace(20)})
	without := crowd(t, 20, 2)
	with := crowd(t, 20, 2, "BELAY_JUDGE_URL="+standIn.URL, "BELAY_JUDGE_WAIT=100ms", "BELAY_JUDGE_QUEUE=400")
	if with.disturbed > without.disturbed || without.disturbed == 40 {
		t.Errorf("%d turns were disturbed, and %d with no judge", with.disturbed, without.disturbed)
	}
	for _, cause := range []judge.Cause{judge.Late, judge.QueueFull} {
		if !signalled(with.rig, decision.Unjudged, string(cause)) {
			t.Errorf("no record has %s", cause)
		}
	}
	if stats := with.rig.Server.JudgeStats(); stats.Queued > 400 || stats.BreakerOpen {
		t.Errorf("got %+v", stats)
	}
}

// BenchmarkSaturated gives a judge at clef's pace far more than it can do, in
// real time and with default settings.
func BenchmarkSaturated(b *testing.B) {
	const tasks, turns = 200, 5
	for b.Loop() {
		standIn := judgetest.Start(b, judgetest.Options{Pace: judgetest.ClefPace(1)})
		without, with := crowd(b, tasks, turns), crowd(b, tasks, turns, "BELAY_JUDGE_URL="+standIn.URL)
		b.ReportMetric(float64(without.disturbed), "disturbed-without")
		b.ReportMetric(float64(with.disturbed), "disturbed")
		b.ReportMetric(without.longest.Seconds(), "longest-s-without")
		b.ReportMetric(with.longest.Seconds(), "longest-s")
		b.ReportMetric(float64(len(standIn.Asked())), "calls")
		var waits []float64
		for _, r := range with.rig.Records(decision.Allow) {
			waits = append(waits, r.AddedMS/1000)
		}
		b.ReportMetric(slices.Max(waits), "longest-added-s")
	}
}
