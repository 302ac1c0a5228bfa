package judge

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"belay/inspect/store"
)

const (
	// A busy judge is tried again after firstPause, doubling, up to busyTries calls.
	busyTries  = 4
	firstPause = 100 * time.Millisecond
	// maxPause is the longest Retry-After that is waited out rather than failed.
	maxPause = 5 * time.Second
	// A failed passage is tried again in the background, up to maxTries times.
	maxTries   = 6
	retryEvery = 5 * time.Second
	// batchDepth is how many of batches' passages may be queued before they wait.
	batchDepth = 256
)

// A lane leads to one model. It makes one call for all who ask about the same
// passage, in a fair order, and keeps trying what failed.
type lane struct {
	ctx         context.Context // ends with Close
	model       model
	cache       cache
	timeout     time.Duration
	concurrency int
	limit       int
	// again asks about a failed passage once more, with nobody waiting.
	again func(*job)
	// fleet is nil for a pod on its own. Pods whose lanes have the same line share
	// one limit on concurrency.
	fleet *store.Fleet
	line  [sha256.Size]byte

	workers sync.WaitGroup
	warming atomic.Bool

	mu      sync.Mutex
	jobs    map[string]*job // queued or being called
	queue   queue
	working int
	breaker breaker
	parked  map[string]*job // failed, until the next retry
	// popped is closed when a job leaves the queue, if a batch is waiting for room.
	popped chan struct{}
	stats  Stats
}

// ask sees that each job's waiter is called once: before ask returns if the
// answer is cached or there is no hope of one.
func (l *lane) ask(jobs []*job) {
	keys := make([]string, len(jobs))
	for i, j := range jobs {
		keys[i] = j.key
	}
	for i, cached := range l.cache.get(l.ctx, keys...) {
		if told, a := l.admit(jobs[i], cached); told != nil {
			told.tell(a)
		}
	}
	if l.fleet != nil {
		l.borrowFor(jobs)
	}
}

func (j *job) tell(a answer) {
	for _, waiter := range j.waiters {
		waiter(a)
	}
}

// admit queues a job, or joins it to its twin. It returns a job that must be
// told at once, if any: this one, or one that it pushed out.
func (l *lane) admit(j *job, cached *answer) (*job, answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch twin := l.jobs[j.key]; {
	case cached != nil:
		l.stats.CacheHits++
		return j, *cached
	case l.ctx.Err() != nil:
		return j, answer{failure: stopping()}
	case j.rank != later && l.breaker.hopeless(time.Now()):
		l.park(j)
		return j, answer{failure: l.breaker.last}
	case twin != nil:
		l.stats.CacheHits++
		twin.waiters = append(twin.waiters, j.waiters...)
		// A live asker moves it up only by waiting: history is asked about
		// again on every turn, with nobody waiting for it.
		if j.batch {
			twin.batch = true
			l.promote(twin, bulk, j.task)
		}
		return nil, answer{}
	}
	l.jobs[j.key] = j
	l.queue.push(j)
	if l.working < l.concurrency {
		l.working++
		l.workers.Go(l.work)
	}
	dropped := l.queue.shed(l.limit)
	if dropped == nil {
		return nil, answer{}
	}
	l.stats.Dropped++
	delete(l.jobs, dropped.key)
	return dropped, answer{failure: &Failure{Cause: QueueFull, Detail: "more passages are waiting than BELAY_JUDGE_QUEUE allows"}}
}

func (l *lane) promote(j *job, to rank, task string) {
	switch {
	case to >= j.rank:
	case j.place != nil:
		l.queue.move(j, to, task)
	default:
		j.rank = to // it may be waiting for the fleet
	}
}

// raise keeps a job at this rank or better until the deadline.
func (l *lane) raise(key string, to rank, task string, deadline time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if j := l.jobs[key]; j != nil {
		if deadline.After(j.deadline) {
			j.deadline = deadline
		}
		l.promote(j, to, task)
	}
}

// awaitQueue waits until a batch may queue another text.
func (l *lane) awaitQueue(ctx context.Context) error {
	for {
		l.mu.Lock()
		if l.queue[bulk].size < batchDepth {
			l.mu.Unlock()
			return ctx.Err()
		}
		if l.popped == nil {
			l.popped = make(chan struct{})
		}
		popped := l.popped
		l.mu.Unlock()
		select {
		case <-popped:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *lane) work() {
	for j, failure := l.next(); j != nil; j, failure = l.next() {
		a, resolved := answer{failure: failure}, true
		if failure == nil {
			a, resolved = l.resolve(j)
		}
		if !resolved {
			continue
		}
		l.mu.Lock()
		delete(l.jobs, j.key)
		if a.failure != nil && a.failure.Cause != TooLarge {
			l.park(j)
		}
		l.mu.Unlock()
		j.tell(a)
	}
}

// next takes a job, with the reason not to call for it if there is one. Nil
// ends the worker.
func (l *lane) next() (*job, *Failure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.madeRoom()
	now := time.Now()
	j := l.queue.pop(now)
	if j == nil {
		l.working--
	}
	if l.breaker.open(now) {
		return j, l.breaker.last
	}
	return j, nil
}

// madeRoom wakes the batches that wait. The caller holds the lock.
func (l *lane) madeRoom() {
	if l.popped != nil {
		close(l.popped)
		l.popped = nil
	}
}

// resolve reports false if the job has gone back into the queue.
func (l *lane) resolve(j *job) (answer, bool) {
	// The answer may have come since the job was queued.
	if cached := l.cache.get(l.ctx, j.key)[0]; cached != nil {
		return *cached, true
	}
	if l.fleet != nil {
		return l.share(j)
	}
	a, value := l.judge(j)
	if value != nil {
		l.cache.put(l.ctx, j.key, value)
	}
	return a, true
}

// judge calls the model. It returns the value to cache, if there is one.
func (l *lane) judge(j *job) (a answer, value []byte) {
	a = l.call(newState(j.kind, j.text))
	failure := a.failure
	if failure != nil && failure.Cause == TooLarge && divisible(j.text) {
		failure = nil // the server works, and the asker will split the passage
	}
	if failure == nil {
		value = a.encode()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.breaker.record(failure, j.tries > 0, time.Now())
	if failure != nil {
		l.stats.Failures++
		j.tries++
		if failure.Cause == TimedOut {
			l.warmUp()
		}
	}
	return a, value
}

// call asks the model, with a little patience if it is busy.
func (l *lane) call(about state) (a answer) {
	for try, pause := 1, firstPause; ; try, pause = try+1, 2*pause {
		l.mu.Lock()
		l.stats.Calls++
		l.mu.Unlock()
		ctx, cancel := context.WithTimeout(l.ctx, l.timeout)
		a.score, a.failure = l.model.score(ctx, about)
		cancel()
		if a.failure == nil || a.failure.Cause != Busy || try == busyTries || a.failure.retryAfter > maxPause {
			return a
		}
		select {
		case <-time.After(max(pause, a.failure.retryAfter)):
		case <-l.ctx.Done():
			return a
		}
	}
}

// park keeps a failed job to be judged later. The caller holds the lock.
func (l *lane) park(j *job) {
	if j.tries >= maxTries || len(l.parked) >= l.limit || l.parked[j.key] != nil || l.ctx.Err() != nil {
		return
	}
	if len(l.parked) == 0 {
		l.parked = map[string]*job{}
		time.AfterFunc(retryEvery, l.unpark)
	}
	// The clone lets go of the document that the passage came from.
	l.parked[j.key] = &job{kind: j.kind, text: strings.Clone(j.text), task: j.task, tries: j.tries}
}

func (l *lane) unpark() {
	l.mu.Lock()
	parked := l.parked
	l.parked = nil
	l.mu.Unlock()
	for _, j := range parked {
		if l.ctx.Err() == nil {
			l.again(j)
		}
	}
}

// addTo adds the lane's counters to s.
func (l *lane) addTo(s *Stats) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.Calls += l.stats.Calls
	s.CacheHits += l.stats.CacheHits
	s.Failures += l.stats.Failures
	s.Dropped += l.stats.Dropped
	s.Queued += l.queue.len()
	s.BreakerOpen = s.BreakerOpen || l.breaker.tripped()
}

// wait returns once the workers have seen that ctx has ended.
func (l *lane) wait() {
	l.mu.Lock() // no worker starts after this
	working := l.working
	l.mu.Unlock()
	if working > 0 {
		l.workers.Wait()
	}
}
