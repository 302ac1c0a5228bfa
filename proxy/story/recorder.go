package story

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
)

const (
	// A refusal or an answer reaches the store soon, and anything else later.
	soon, later = time.Second, 10 * time.Second
	// maxWaiting bounds the bytes of steps that wait for the store, and maxStory those of one task.
	maxWaiting, maxStory = 2 << 20, 64 << 10
)

// stories maps a task to its steps, as lines of JSON. People's answers have a
// key of their own, since another process writes them at the same moment.
func stories() store.Table {
	return store.Table{Name: "stories-1", TTL: 3 * 24 * time.Hour, Bytes: 16 << 20, Sharing: store.Latest}
}

const stepsKey, answersKey = "steps ", "answers "

// A Recorder keeps stories and counts in a store, for the page. It writes in the
// background and gives up on a store that fails: the decision log is the full record.
type Recorder struct {
	store    store.Store
	attended func(context.Context) bool
	flushing sync.Mutex

	mu    sync.Mutex
	steps map[string][]byte
	size  int
	days  map[string]Counts
	due   time.Time
	timer *time.Timer
}

// NewRecorder returns a recorder that writes only while attended says that someone could read.
func NewRecorder(s store.Store, attended func(context.Context) bool) *Recorder {
	return &Recorder{store: s, attended: attended}
}

// Observe takes a record. Give it to [decision.Log.Watch].
func (r *Recorder) Observe(record decision.Record) {
	step, ok := stepOf(&record)
	if !ok {
		return
	}
	line, _ := json.Marshal(step) // plain data always encodes
	key, wait := stepsKey+record.Task, soon
	if record.Layer == decision.Review {
		key = answersKey + record.Task
	} else if record.Outcome == decision.Allow {
		wait = later
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer == nil {
		r.steps, r.days, r.due, r.timer = map[string][]byte{}, map[string]Counts{}, time.Now().Add(later), time.AfterFunc(later, r.Flush)
	}
	if record.Task != "" && r.size < maxWaiting {
		r.steps[key], r.size = append(append(r.steps[key], line...), '\n'), r.size+len(line)
	}
	if r.size > maxWaiting/2 {
		wait = 0
	}
	if due := time.Now().Add(wait); due.Before(r.due) {
		r.due = due
		r.timer.Reset(wait)
	}
	date := record.Time.UTC().Format(time.DateOnly)
	day := r.days[date]
	day.Add(countsOf(&record))
	r.days[date] = day
}

// Flush writes what is waiting.
func (r *Recorder) Flush() {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	steps, counts, timer := r.steps, r.days, r.timer
	r.steps, r.days, r.timer, r.size = nil, nil, nil, 0
	r.mu.Unlock()
	if timer == nil {
		return
	}
	timer.Stop()
	ctx := context.Background()
	if !r.attended(ctx) {
		return
	}
	for date, day := range counts {
		_ = r.addToDay(ctx, date, day)
	}
	// A few at a time, since whole stories are in memory meanwhile.
	for keys := range slices.Chunk(slices.Collect(maps.Keys(steps)), 50) {
		earlier, err := r.store.Get(ctx, stories(), keys...)
		if err != nil {
			return
		}
		whole := map[string][]byte{}
		for i, key := range keys {
			whole[key] = latest(slices.Concat(earlier[i], steps[key]))
		}
		_ = r.store.Put(ctx, stories(), whole)
	}
}

// latest keeps the end of a long story, and says so.
func latest(lines []byte) []byte {
	if len(lines) <= maxStory {
		return lines
	}
	_, lines, _ = bytes.Cut(lines[len(lines)-maxStory:], []byte("\n"))
	return append([]byte(`{"title":"Earlier steps are only in the decision log."}`+"\n"), lines...)
}

// Steps returns a task's steps in order.
func (r *Recorder) Steps(ctx context.Context, task string) (steps []Step, _ error) {
	r.Flush()
	values, err := r.store.Get(ctx, stories(), stepsKey+task, answersKey+task)
	for line := range bytes.Lines(slices.Concat(values...)) {
		var s Step
		if err := json.Unmarshal(line, &s); err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	return inOrder(steps), err
}
