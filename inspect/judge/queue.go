package judge

import (
	"container/list"
	"time"
)

// A rank is a job's place in the queue. Lower goes first.
type rank int

const (
	hurried rank = iota // a pending call depends on it
	live                // a turn is waiting for it
	bulk                // a batch is waiting for it
	later               // nobody is waiting
	ranks
)

// A job is one passage to be scored, for everyone who asked about it.
type job struct {
	key              string
	kind, text, task string
	rank             rank
	// deadline is when the last turn stops waiting.
	deadline time.Time
	// batch means that a batch is waiting too, so the job is never dropped.
	batch bool
	// tries counts the calls that have failed.
	tries   int
	waiters []func(answer)
	// place is nil unless the job is in the queue.
	place *list.Element
}

// rankAt is the job's rank, or a lower one once its turns have stopped waiting.
func (j *job) rankAt(now time.Time) rank {
	switch {
	case j.rank > live || now.Before(j.deadline):
		return j.rank
	case j.batch:
		return bulk
	}
	return later
}

// A line holds one task's jobs of one rank. Batches go in order. Live traffic
// goes newest first, since a request ends with what the model will act on.
type line struct {
	jobs list.List
	turn *list.Element
}

// A queue serves ranks in order, and the tasks within a rank in turn.
type queue [ranks]struct {
	lines map[string]*line
	turns list.List
	size  int
}

func (q *queue) push(j *job) {
	tier := &q[j.rank]
	l := tier.lines[j.task]
	if l == nil {
		if tier.lines == nil {
			tier.lines = map[string]*line{}
		}
		l = &line{}
		l.turn = tier.turns.PushBack(l)
		tier.lines[j.task] = l
	}
	if j.rank == live {
		j.place = l.jobs.PushFront(j)
	} else {
		j.place = l.jobs.PushBack(j)
	}
	tier.size++
}

func (q *queue) remove(j *job) {
	tier := &q[j.rank]
	l := tier.lines[j.task]
	l.jobs.Remove(j.place)
	j.place = nil
	tier.size--
	if l.jobs.Len() == 0 {
		tier.turns.Remove(l.turn)
		delete(tier.lines, j.task)
	}
}

// move puts a queued job in another line.
func (q *queue) move(j *job, to rank, task string) {
	q.remove(j)
	j.rank, j.task = to, task
	q.push(j)
}

// pop returns the next job, or nil. Jobs whose turns have stopped waiting step
// back on the way.
func (q *queue) pop(now time.Time) *job {
	for r := range ranks {
		for turns := &q[r].turns; turns.Len() > 0; {
			l := turns.Front().Value.(*line)
			j := l.jobs.Front().Value.(*job)
			if to := j.rankAt(now); to != r {
				q.move(j, to, j.task)
				continue
			}
			turns.MoveToBack(l.turn)
			q.remove(j)
			return j
		}
	}
	return nil
}

// shed removes and returns one job if there are more than limit, or nil. It
// takes the last of the task that has most, in the last rank that has any.
// Batches are bounded by making them wait instead.
func (q *queue) shed(limit int) *job {
	if q.len()-q[bulk].size <= limit {
		return nil
	}
	for _, r := range []rank{later, live, hurried} {
		var longest *line
		for _, l := range q[r].lines {
			if longest == nil || l.jobs.Len() > longest.jobs.Len() {
				longest = l
			}
		}
		if longest == nil {
			continue
		}
		j := longest.jobs.Back().Value.(*job)
		if j.batch {
			q.move(j, bulk, j.task)
			return nil
		}
		q.remove(j)
		return j
	}
	return nil
}

func (q *queue) len() (n int) {
	for r := range ranks {
		n += q[r].size
	}
	return n
}
