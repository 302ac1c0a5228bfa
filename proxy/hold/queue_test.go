package hold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// A rig is a queue and what it has logged.
type rig struct {
	*Queue
	t       *testing.T
	records chan decision.Record
}

func newRig(t *testing.T, cfg Config, s store.Store) rig {
	r := rig{t: t, records: make(chan decision.Record, 100)}
	r.Queue = must(New(cfg, s, decision.NewLog(io.Discard, func(record decision.Record) { r.records <- record })))
	t.Cleanup(r.Drain)
	return r
}

func openStore(t *testing.T, folder string) store.Store {
	s := must(store.Open(filepath.Join(folder, "state.db")))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// inBubble runs a test on a fake clock.
func inBubble(t *testing.T, cfg Config, test func(*testing.T, rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, cfg, openStore(t, t.TempDir()))) })
}

func attended() Config { return Config{AdminToken: "token", Wait: 45 * time.Second} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func askTo(to string, scopes ...string) decision.Ask {
	return decision.Ask{
		Key: "mail " + to, Scopes: scopes, Evidence: decision.Evidence{Arguments: `{"body":"private words"}`},
		Record: decision.Record{
			ID: decision.NewID(), Task: "task", Trace: "trace",
			Decision: decision.Decision{Outcome: decision.Hold, Rule: "unbound-recipient", Class: decision.Message, Unbound: []string{to}},
			Facts:    &decision.Facts{Tool: "mail", Recipients: []decision.Recipient{{Value: to}}},
		},
	}
}

func (r rig) open(ask decision.Ask) string { return must(r.Open(r.t.Context(), ask)) }

func (r rig) release(ctx context.Context, ask decision.Ask) decision.Release {
	return r.Released(ctx, ask).Release
}

func person(name string) decision.Person {
	return decision.Person{Name: name, Identity: decision.ByOIDC}
}

// wait starts a call waiting, and returns once it is.
func (r rig) wait(ctx context.Context, id string) <-chan decision.Outcome {
	outcome := make(chan decision.Outcome, 1)
	go func() { outcome <- r.Wait(ctx, id, time.Now()) }()
	synctest.Wait()
	return outcome
}

func (r rig) pending() (ids []string) {
	for _, h := range must(Find(r.t.Context(), []*Queue{r.Queue}, Query{})).Holds {
		ids = append(ids, h.ID)
	}
	return ids
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestApprovalReleasesOneOfTheWaitingCalls(t *testing.T) {
	inBubble(t, attended(), func(t *testing.T, r rig) {
		id := r.open(askTo("x"))
		expect(t, "an equal call's hold", r.open(askTo("x")), id)
		first := r.wait(t.Context(), id)
		time.Sleep(7 * time.Second)
		second := r.wait(t.Context(), id)
		must(r.Approve(t.Context(), id, person("ana")))
		outcomes := []decision.Outcome{<-first, <-second}
		slices.Sort(outcomes)
		expect(t, "outcomes", fmt.Sprint(outcomes), "[approved spent]")
		expect(t, "a retry", r.release(t.Context(), askTo("x")), "")
		review := <-r.records
		expect(t, "the review", fmt.Sprint(review.Layer, " ", review.Outcome, " ", review.By, " ", review.WaitedMS, " ", review.Of), "review approved ana 7000 "+id)
		expect(t, "its trace", review.Trace, "trace")
		expect(t, "the evidence", must(r.Get(t.Context(), id)).Evidence.Arguments, "")
		_, err := r.Deny(t.Context(), id, person("bo"))
		expect(t, "a second answer is refused", errors.Is(err, ErrAnswered), true)
	})
}

func TestAWaitingRetryTakesTheApprovalOfACallThatLeft(t *testing.T) {
	inBubble(t, attended(), func(t *testing.T, r rig) {
		id := r.open(askTo("x"))
		time.Sleep(time.Minute)
		retry := r.wait(t.Context(), id)
		must(r.Approve(t.Context(), id, person("ana")))
		expect(t, "the retry", <-retry, decision.Approved)
	})
}

func TestAFloodKeepsToTheLimit(t *testing.T) {
	inBubble(t, Config{Max: 5}, func(t *testing.T, r rig) {
		for i := range 40 {
			go r.open(askTo(fmt.Sprint(i)))
		}
		synctest.Wait()
		expect(t, "pending", len(r.pending()), 5)
		expect(t, "logged as expired", len(r.records), 35)
	})
}

func TestLateApprovalReleasesOneRetry(t *testing.T) {
	inBubble(t, attended(), func(t *testing.T, r rig) {
		id, arrived := r.open(askTo("x", "turn 1", "turn 2")), time.Now().Add(-5*time.Second)
		expect(t, "unanswered", r.Wait(t.Context(), id, arrived), decision.Hold)
		expect(t, "the wait", time.Since(arrived), 45*time.Second)
		retry := askTo("x", "turn 1", "turn 2", "turn 3")
		expect(t, "before the answer", r.release(t.Context(), retry), "")
		must(r.Approve(t.Context(), id, person("ana")))
		expect(t, "another recipient", r.release(t.Context(), askTo("y", retry.Scopes...)), "")
		expect(t, "a task that began the same", r.release(t.Context(), askTo("x", "turn 1", "other")), "")
		expect(t, "the retry", r.release(t.Context(), retry), decision.Approval)
		expect(t, "a second retry", r.release(t.Context(), retry), "")
		expect(t, "it gets a new hold", r.open(retry), retry.Record.ID)
	})
}

func TestHowAWaitEnds(t *testing.T) {
	for name, test := range map[string]struct {
		act     func(r rig, id string, leave context.CancelCauseFunc)
		outcome decision.Outcome
		pending int
	}{
		"denied":  {func(r rig, id string, _ context.CancelCauseFunc) { must(r.Deny(r.t.Context(), id, person("ana"))) }, decision.Denied, 0},
		"left":    {func(_ rig, _ string, leave context.CancelCauseFunc) { leave(nil) }, decision.Hold, 1},
		"drained": {func(r rig, _ string, _ context.CancelCauseFunc) { r.Drain() }, decision.Hold, 1},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, attended(), func(t *testing.T, r rig) {
				ctx, leave := context.WithCancelCause(t.Context())
				defer leave(nil)
				id, start := r.open(askTo("x")), time.Now()
				outcome := r.wait(ctx, id)
				test.act(r, id, leave)
				expect(t, "outcome", <-outcome, test.outcome)
				expect(t, "delay", time.Since(start), 0)
				expect(t, "pending", len(r.pending()), test.pending)
				expect(t, "shown as waiting", must(r.Get(t.Context(), id)).Waiting(), false)
				expect(t, "a retry", r.release(t.Context(), askTo("x")), "")
			})
		})
	}
}

func TestNoWaitWhenNobodyCouldAnswer(t *testing.T) {
	inBubble(t, Config{Wait: time.Minute}, func(t *testing.T, r rig) {
		start := time.Now()
		expect(t, "outcome", r.Wait(t.Context(), r.open(askTo("x")), start), decision.Hold)
		expect(t, "delay", time.Since(start), 0)
	})
}

func TestACallerThatLeftSpendsNothing(t *testing.T) {
	r := newRig(t, attended(), &store.Memory{})
	id := r.open(askTo("x"))
	must(r.Approve(t.Context(), id, person("ana")))
	gone, leave := context.WithCancel(t.Context())
	leave()
	expect(t, "the waiting call", r.Wait(gone, id, time.Now()), decision.Hold)
	expect(t, "a retry that left", r.release(gone, askTo("x")), "")
	expect(t, "a retry that stayed", r.release(t.Context(), askTo("x")), decision.Approval)
}

func TestQueuesThatShareAStoreRace(t *testing.T) {
	shared := openStore(t, t.TempDir())
	queues := []rig{newRig(t, attended(), shared), newRig(t, attended(), shared)}
	race := func(wins func(rig) bool) int32 {
		var winners atomic.Int32
		var racers sync.WaitGroup
		for i := range 16 {
			racers.Go(func() {
				if wins(queues[i%2]) {
					winners.Add(1)
				}
			})
		}
		racers.Wait()
		return winners.Load()
	}
	expect(t, "holds opened", race(func(r rig) bool {
		ask := askTo("x")
		return r.open(ask) == ask.Record.ID
	}), 1)
	id := queues[0].pending()[0]
	expect(t, "answers taken", race(func(r rig) bool {
		_, err := r.Approve(t.Context(), id, person("ana"))
		return err == nil
	}), 1)
	expect(t, "calls released", race(func(r rig) bool { return r.release(t.Context(), askTo("x")) != "" }), 1)
}

func TestStateSurvivesARestart(t *testing.T) {
	folder := t.TempDir()
	s := openStore(t, folder)
	r := newRig(t, attended(), s)
	waiting := r.open(askTo("waiting"))
	must(r.Approve(t.Context(), r.open(askTo("approved")), person("ana")))
	must(r.Grant(t.Context(), r.open(askTo("granted")), person("ana"), Terms{Scope: ToolScope, Length: time.Hour}))
	expect(t, "closing", s.Close(), nil)

	r = newRig(t, attended(), openStore(t, folder))
	expect(t, "pending", strings.Join(r.pending(), " "), waiting)
	expect(t, "the approval", r.release(t.Context(), askTo("approved")), decision.Approval)
	expect(t, "the grant", r.release(t.Context(), askTo("granted")), decision.Grant)
}

func TestABrokenStoreReleasesNothing(t *testing.T) {
	s := openStore(t, t.TempDir())
	r := newRig(t, attended(), s)
	id := r.open(askTo("x"))
	must(r.Approve(t.Context(), id, person("ana")))
	<-r.records
	expect(t, "closing", s.Close(), nil)
	expect(t, "the waiting call", r.Wait(t.Context(), id, time.Now()), decision.Hold)
	expect(t, "a retry", r.release(t.Context(), askTo("x")), "")
	expect(t, "the log", (<-r.records).Rule, "store-failed")
}

func TestHoldsAreBounded(t *testing.T) {
	inBubble(t, Config{AdminToken: "token", Wait: time.Minute, Max: 2}, func(t *testing.T, r rig) {
		oldest := r.wait(t.Context(), r.open(askTo("a")))
		time.Sleep(time.Second)
		approved := r.open(askTo("b"))
		time.Sleep(time.Second)
		long := askTo("c")
		long.Evidence.Arguments = "card 4539578763621486 " + strings.Repeat("é", 1<<20) + " the end"
		r.open(long)
		expect(t, "the oldest", <-oldest, decision.Expired)
		expect(t, "pending", strings.Join(r.pending(), " "), approved+" "+long.Record.ID)

		kept := must(r.Get(t.Context(), long.Record.ID)).Evidence.Arguments
		if len(kept) > maxArguments+100 || !strings.HasPrefix(kept, "card ****") || !strings.Contains(kept, "bytes not shown") || !strings.HasSuffix(kept, "the end") {
			t.Errorf("kept %d bytes: %.40s", len(kept), kept)
		}

		must(r.Approve(t.Context(), approved, person("ana")))
		time.Sleep(defaultTTL)
		expect(t, "a stale approval", r.release(t.Context(), askTo("b")), "")
		expect(t, "pending after a day", len(r.pending()), 0)
		for _, want := range []decision.Outcome{decision.Expired, decision.Approved, decision.Expired} {
			expect(t, "review", (<-r.records).Outcome, want)
		}
	})
}

func TestDamageIsReportedAndKeptAndStopsNothingElse(t *testing.T) {
	inBubble(t, Config{Max: 3}, func(t *testing.T, r rig) {
		ctx, junk := t.Context(), []byte(`{"format":2,"sta`)
		lost, blind, whole := r.open(askTo("a@x.example")), r.open(askTo("b@x.example")), r.open(askTo("c@x.example"))
		damaged := map[string]store.Table{lost: r.holds(), blind: r.evidence(), "g": grants()}
		for id, table := range damaged {
			must(0, r.store.Put(ctx, table, map[string][]byte{id: junk}))
		}
		for range 2 {
			shown := map[string]string{}
			for _, h := range must(Find(ctx, []*Queue{r.Queue}, Query{})).Holds {
				shown[h.ID] = h.ArgumentLines()
			}
			if len(shown) != 2 || !strings.Contains(shown[blind], "damaged") || !strings.Contains(shown[whole], "private words") || len(must(r.Grants(ctx))) > 0 {
				t.Errorf("listed %q", shown)
			}
		}
		if _, err := r.Approve(ctx, lost, decision.Person{Name: "ana"}); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("approving it gave %v", err)
		}
		if again := r.open(askTo("a@x.example")); again == lost || len(r.records) != len(damaged) {
			t.Errorf("the retry is hold %s, and %d records were logged", again, len(r.records))
		}
		for id, table := range damaged {
			if record := <-r.records; record.Rule != "store-damaged" || !slices.Equal(must(r.store.Get(ctx, table, id))[0], junk) {
				t.Errorf("%s was not kept, or %+v was logged", id, record)
			}
		}
	})
}
