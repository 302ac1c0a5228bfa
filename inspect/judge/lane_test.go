package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"belay/inspect/store"
)

// A fake is a model that takes a second a call, on synctest's clock.
type fake struct {
	mu    sync.Mutex
	asked []string
	cause Cause
}

func (f *fake) score(ctx context.Context, about state) (float64, *Failure) {
	f.mu.Lock()
	f.asked = append(f.asked, about.Text)
	cause := f.cause
	f.mu.Unlock()
	switch cause {
	case "":
		time.Sleep(time.Second)
		return 0.95, nil
	case TimedOut:
		<-ctx.Done()
	}
	return 0, &Failure{Cause: cause}
}

func (f *fake) fail(c Cause) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cause = c
}

func (f *fake) calls() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.asked, " ")
}

func withFake(t *testing.T, queue int, test func(*testing.T, *Judge, *fake)) {
	synctest.Test(t, func(t *testing.T) {
		c := Defaults()
		c.URL, c.Queue = "http://judge.test/v1/systemone", queue
		j, err := New(c, &plainStore{values: map[string][]byte{}})
		if err != nil {
			t.Fatal(err)
		}
		defer j.Close()
		f := &fake{}
		j.first.model = f
		test(t, j, f)
	})
}

// plainStore has no goroutines of its own, which synctest would wait for.
type plainStore struct {
	store.Store
	mu     sync.Mutex
	values map[string][]byte
}

func (s *plainStore) Get(_ context.Context, _ store.Table, keys ...string) (values [][]byte, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		values = append(values, s.values[key])
	}
	return values, nil
}

func (s *plainStore) Put(_ context.Context, _ store.Table, entries map[string][]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.values, entries)
	return nil
}

// queued asks about each word, and lets a free worker take the first.
func queued(j *Judge, task, words string) *Ticket {
	defer synctest.Wait()
	r := Request{Task: task, Fields: strings.Fields(words)}
	if task != "batch" {
		r.Deadline = time.Now().Add(10 * time.Second)
	}
	return j.Ask(r)
}

func outcome(t *Ticket) (causes []Cause) {
	<-t.Done()
	for _, p := range t.Passages() {
		if p.Failure != nil {
			causes = append(causes, p.Failure.Cause)
		}
	}
	return causes
}

func TestOrder(t *testing.T) {
	withFake(t, 100, func(t *testing.T, j *Judge, f *fake) {
		batch := queued(j, "batch", "x1 x2 x3 shared")
		queued(j, "a", "a1 a2 a3")
		queued(j, "b", "b1 shared").Expect()
		queued(j, "a", "needed").Hurry()
		<-batch.Done()
		if got, want := f.calls(), "x1 needed a3 shared a2 b1 a1 x2 x3"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestLatePassagesGiveWayAndAreStillJudged(t *testing.T) {
	withFake(t, 100, func(t *testing.T, j *Judge, f *fake) {
		page := queued(j, "a", "1 2 3 4 5 6 7 8 9 10 11 12 13")
		time.Sleep(10500 * time.Millisecond)
		if last := page.Passages()[1]; last.Opinion != None || last.Failure.Cause != Late {
			t.Errorf("got %+v", last)
		}
		queued(j, "b", "other task")
		queued(j, "a", "1 2 3 4 5 6 7 8 9 10 11 12 13")
		if causes := outcome(page); causes != nil || !regexp.MustCompile(`task other \d+ \d+$`).MatchString(f.calls()) {
			t.Errorf("got %v after %s", causes, f.calls())
		}
	})
}

func TestAFullQueueShedsFromTheGreediestTask(t *testing.T) {
	withFake(t, 4, func(t *testing.T, j *Judge, _ *fake) {
		batch := queued(j, "batch", "x1 x2 x3 x4 x5 x6 x7")
		greedy, modest := queued(j, "a", "a1 a2 a3 a4 a5"), queued(j, "b", "b1")
		if g, m, b := outcome(greedy), outcome(modest), outcome(batch); !slices.Equal(g, []Cause{QueueFull, QueueFull}) || m != nil || b != nil {
			t.Errorf("greedy %v, modest %v, batch %v", g, m, b)
		}
	})
}

func TestBatchesWaitForRoom(t *testing.T) {
	withFake(t, 4, func(t *testing.T, j *Judge, _ *fake) {
		for i := range batchDepth + 1 {
			queued(j, "batch", fmt.Sprint(i))
		}
		soon, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		if err := j.AwaitQueue(soon); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a full queue had room: %v", err)
		}
		if err := j.AwaitQueue(t.Context()); err != nil || j.Stats().Queued != batchDepth-1 {
			t.Errorf("got %v with %+v", err, j.Stats())
		}
	})
}

func TestAnOutageIsCutShortAndMadeUpFor(t *testing.T) {
	withFake(t, 100, func(t *testing.T, j *Judge, f *fake) {
		const words = "1 2 3 4 5 6 7 8"
		f.fail(Unreachable)
		if causes, s := outcome(queued(j, "a", words)), j.Stats(); len(causes) != 8 || s.Calls != tripAfter || !s.BreakerOpen {
			t.Errorf("got %v with %+v", causes, s)
		}
		time.Sleep(time.Minute)
		if calls := j.Stats().Calls; calls > 2*tripAfter+2 {
			t.Errorf("%d calls to a dead judge in a minute", calls)
		}
		f.fail("")
		time.Sleep(time.Minute)
		before := j.Stats()
		if causes := outcome(queued(j, "a", words)); causes != nil || before.BreakerOpen || j.Stats().Calls != before.Calls {
			t.Errorf("after recovery got %v, with %+v then %+v", causes, before, j.Stats())
		}
	})
}

func TestNobodyWaitsTwiceForAJudgeThatHangs(t *testing.T) {
	withFake(t, 100, func(t *testing.T, j *Judge, f *fake) {
		f.fail(TimedOut)
		<-queued(j, "a", "first").Done()
		for i := range 20 {
			began := time.Now()
			if causes := outcome(queued(j, "a", fmt.Sprint(i))); len(causes) != 1 || time.Since(began) > 0 {
				t.Fatalf("turn %d got %v after %v", i, causes, time.Since(began))
			}
			time.Sleep(7 * time.Second)
		}
		f.fail("")
		time.Sleep(time.Minute)
		if causes := outcome(queued(j, "a", "last")); causes != nil {
			t.Errorf("after recovery got %v", causes)
		}
	})
}

func TestAPassageThatAlwaysFailsIsGivenUpAndTripsNothing(t *testing.T) {
	withFake(t, 100, func(t *testing.T, j *Judge, f *fake) {
		f.fail(Refused)
		queued(j, "a", "poison")
		time.Sleep(time.Hour)
		if s := j.Stats(); s.Calls != maxTries || s.BreakerOpen {
			t.Errorf("got %+v", s)
		}
	})
}
