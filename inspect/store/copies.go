package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	// patience is how long traffic waits for a copy that it can do without.
	patience = 100 * time.Millisecond
	// maxBacklog is how many bytes may wait to be copied, and maxBatch how many
	// go in one request.
	maxBacklog, maxBatch = 8 << 20, 256 << 10
	// copyBytes is about what a waiting copy weighs beyond its key and value.
	copyBytes = 64
)

// copyKey names an entry's copy on the server: a plain key, which expires.
func (l *link) copyKey(t Table, key string) string { return l.prefix + t.Name + ":" + key }

// getCopies adds to the pod's entries what the server has, if it says so in time.
func (f *Fleet) getCopies(ctx context.Context, t Table, keys []string) ([][]byte, error) {
	values, err := f.own.Get(ctx, t, keys...)
	if err != nil {
		return nil, err
	}
	var asked []int
	var names []any
	for i, key := range keys {
		if values[i] == nil || t.Sharing != Copied && !f.backlog.has(f.link.copyKey(t, key)) {
			asked, names = append(asked, i), append(names, f.link.copyKey(t, key))
		}
	}
	found := map[string][]byte{}
	for i, value := range f.fetch(ctx, names) {
		if len(value) > 0 {
			values[asked[i]], found[keys[asked[i]]] = value, value
		}
	}
	if len(found) > 0 {
		_ = f.own.Put(ctx, t, found) // failing that, the server is asked again
	}
	return values, nil
}

// fetch returns nothing if the server is lost or slow. Once one read is overdue
// nobody else waits, though the server is not lost until that read fails.
func (f *Fleet) fetch(ctx context.Context, names []any) [][]byte {
	if len(names) == 0 || f.link.lost() != nil || f.overdue.Load() > 0 {
		return nil
	}
	answer := make(chan [][]byte, 1)
	go func() {
		values, _ := redis.ByteSlices(f.link.do(ctx, "MGET", names...)) // the link reports its failures
		answer <- values
	}()
	select {
	case values := <-answer:
		return values
	case <-time.After(patience):
		f.overdue.Add(1)
		go func() {
			<-answer
			f.overdue.Add(-1)
		}()
		return nil
	}
}

// A backlog holds the entries that have yet to reach the server.
type backlog struct {
	added   chan struct{}
	dropped atomic.Uint64

	mu      sync.Mutex
	waiting map[string]*entryCopy
	// order has the names in waiting, oldest first. An entry is thus on the
	// server before a later one that refers to it.
	order []string
	size  int
}

type entryCopy struct {
	name  string
	value []byte
	ttl   time.Duration
}

func (c *entryCopy) size() int {
	if c == nil {
		return 0
	}
	return len(c.name) + len(c.value) + copyBytes
}

func (b *backlog) wake() { signal(b.added) }

func (b *backlog) add(l *link, t Table, entries map[string][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = map[string]*entryCopy{}
	}
	for key, value := range entries {
		c := &entryCopy{l.copyKey(t, key), value, t.TTL}
		old := b.waiting[c.name]
		if old == nil && b.size+c.size() > maxBacklog {
			b.dropped.Add(1)
			continue
		}
		if old == nil {
			b.order = append(b.order, c.name)
		}
		b.waiting[c.name], b.size = c, b.size+c.size()-old.size()
	}
	b.wake()
}

func (b *backlog) has(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.waiting[name] != nil
}

// oldest returns the next batch, which stays until it is sent.
func (b *backlog) oldest() (batch []*entryCopy) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, size := 0, 0; i < len(b.order) && size < maxBatch; i++ {
		batch = append(batch, b.waiting[b.order[i]])
		size += batch[i].size()
	}
	return batch
}

// sent removes the oldest batch, but for entries that have been written again.
func (b *backlog) sent(batch []*entryCopy) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.order = b.order[len(batch):]
	for _, c := range batch {
		if b.waiting[c.name] != c {
			b.order = append(b.order, c.name)
			continue
		}
		delete(b.waiting, c.name)
		b.size -= c.size()
	}
	if len(b.order) == 0 {
		b.waiting, b.order = nil, nil // lets go of what an outage made them grow to
	}
}

// setScript defines set, for a value with a TTL that is 0 for never.
const setScript = `
local function set(key, value, ttl)
  if ttl == '0' then redis.call('SET', key, value) else redis.call('SET', key, value, 'PX', ttl) end
end
`

// copyOut sends the backlog whenever it grows or the server is back, and once
// more when ctx ends.
func (f *Fleet) copyOut(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-f.backlog.added:
		case <-ctx.Done():
		}
		for f.link.lost() == nil {
			batch := f.backlog.oldest()
			if len(batch) == 0 {
				break
			}
			if f.send(context.WithoutCancel(ctx), batch) != nil {
				break
			}
			f.backlog.sent(batch)
		}
	}
}

func (f *Fleet) send(ctx context.Context, batch []*entryCopy) error {
	var names []string
	var args []any
	for _, c := range batch {
		names, args = append(names, c.name), append(args, c.value, c.ttl.Milliseconds())
	}
	const script = setScript + `for i, key in ipairs(KEYS) do set(key, ARGV[2 * i - 1], ARGV[2 * i]) end`
	_, err := f.link.eval(ctx, script, names, args...)
	return err
}

// sendNow reports whether the entries have reached the server.
func (f *Fleet) sendNow(ctx context.Context, t Table, entries map[string][]byte) bool {
	var batch []*entryCopy
	for key, value := range entries {
		batch = append(batch, &entryCopy{f.link.copyKey(t, key), value, t.TTL})
	}
	return len(batch) == 0 || f.link.lost() == nil && f.send(ctx, batch) == nil
}
