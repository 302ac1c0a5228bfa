package judge

import (
	"encoding/hex"
	"errors"
	"time"

	"belay/inspect/endpoint"
	"belay/inspect/store"
)

// borrowFor looks in the background for other pods' answers to the jobs that
// have just been queued, so that those need not wait for their turn.
func (l *lane) borrowFor(jobs []*job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var keys []string
	for _, j := range jobs {
		if j.place != nil {
			keys = append(keys, j.key)
		}
	}
	// A lone job is next anyway, and finds the answer then.
	if len(keys) > 0 && len(l.jobs) > 1 {
		go l.borrow(keys)
	}
}

func (l *lane) borrow(keys []string) {
	for i, a := range l.cache.getShared(l.ctx, keys...) {
		if a == nil {
			continue
		}
		l.mu.Lock()
		j := l.jobs[keys[i]]
		queued := j != nil && j.place != nil
		if queued {
			l.queue.remove(j)
			delete(l.jobs, j.key)
			l.stats.CacheHits++
			l.madeRoom()
		}
		l.mu.Unlock()
		if queued {
			j.tell(*a)
		}
	}
}

// share resolves a job under the fleet's limit, with one call for all pods. It
// reports false if the job gave way to a more urgent one, and is queued again.
func (l *lane) share(j *job) (a answer, resolved bool) {
	called := false
	value, err := l.fleet.Once(l.ctx, store.Job{
		Table: scoreTable(), Key: j.key, Line: hex.EncodeToString(l.line[:8]), Limit: l.concurrency,
		Rank: func() (int, bool) { return l.standing(j) },
		Work: func() (value []byte) {
			a, value = l.judge(j)
			called = true
			return value
		},
	})
	if called {
		return a, true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if errors.Is(err, store.ErrGaveUp) {
		l.queue.push(j)
		return a, false
	}
	if err != nil {
		return answer{failure: stopping()}, true
	}
	if found := decodeAnswer(value); found != nil {
		l.stats.CacheHits++
		return *found, true
	}
	return answer{failure: failed(endpoint.Expected("a score in the shared store", string(value)))}, true
}

// standing returns the rank of a job that waits for the fleet, and whether
// nothing more urgent is queued here.
func (l *lane) standing(j *job) (int, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	j.rank = j.rankAt(time.Now())
	for r := range j.rank {
		if l.queue[r].size > 0 {
			return int(j.rank), false
		}
	}
	return int(j.rank), true
}
