package task

import (
	"container/list"
	"sync"
	"time"
)

// recentTasks keeps the tasks that were stored or asked for last, within some
// bytes, and always the newest. A cache that admits by frequency would turn away a
// summary's task just before its first use. Its zero value keeps only the newest.
type recentTasks[K comparable] struct {
	maxBytes int

	mu      sync.Mutex
	entries map[K]*list.Element
	order   list.List // of recentTask, newest first
	// keys counts the entries of each task, which is weighed once.
	keys  map[*Task]int
	bytes int
}

type recentTask[K any] struct {
	key  K
	task *Task
	used time.Time
}

// get returns nil if there is no such task.
func (r *recentTasks[K]) get(key K) *Task {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[key]
	if e == nil {
		return nil
	}
	r.order.MoveToFront(e)
	entry := e.Value.(*recentTask[K])
	entry.used = time.Now()
	return entry.task
}

// update stores what next makes of the task under a key, which may be nil.
func (r *recentTasks[K]) update(key K, next func(*Task) *Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries, r.keys = map[K]*list.Element{}, map[*Task]int{}
	}
	var task *Task
	if e := r.entries[key]; e != nil {
		task = r.remove(e)
	}
	task = next(task)
	r.entries[key] = r.order.PushFront(&recentTask[K]{key, task, time.Now()})
	r.bytes += entryBytes
	if r.keys[task]++; r.keys[task] == 1 {
		r.bytes += task.size
	}
	for r.bytes > r.maxBytes && r.order.Back().Value.(*recentTask[K]).task != task {
		r.remove(r.order.Back())
	}
}

func (r *recentTasks[K]) dropUnused(age time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for e := r.order.Back(); e != nil && time.Since(e.Value.(*recentTask[K]).used) >= age; e = r.order.Back() {
		r.remove(e)
	}
}

func (r *recentTasks[K]) remove(e *list.Element) *Task {
	old := r.order.Remove(e).(*recentTask[K])
	delete(r.entries, old.key)
	r.bytes -= entryBytes
	if r.keys[old.task]--; r.keys[old.task] == 0 {
		delete(r.keys, old.task)
		r.bytes -= old.task.size
	}
	return old.task
}
