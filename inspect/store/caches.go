package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"
)

const (
	flushAfter = time.Second
	// maxJournalBatch is how many entries are encoded, and later decoded, at once.
	maxJournalBatch = 4096
)

// caches is the [Store] behind a [Bolt]'s tables that have a Max. It serves
// them from memory, and appends what changed to a journal in the file. One
// value for a batch costs far less than a page of the tree for each key.
type caches struct {
	memory Memory
	db     *file
	// journals maps a table's name to its *journal.
	journals sync.Map

	mu    sync.Mutex // guards timer and each journal's changed
	timer *time.Timer
	// flushing keeps batches in order.
	flushing sync.Mutex
}

type journal struct {
	table   Table
	restore func() error
	changed map[string]struct{}
	// length counts the entries in the file, live or not.
	length int
}

// A journalEntry with no value is a deletion.
type journalEntry struct {
	Key     string
	Value   []byte
	Expires time.Time
}

func (c *caches) Get(ctx context.Context, t Table, keys ...string) ([][]byte, error) {
	if _, err := c.open(t); err != nil {
		return nil, err
	}
	return c.memory.Get(ctx, t, keys...)
}

func (c *caches) List(ctx context.Context, t Table) (map[string][]byte, error) {
	if _, err := c.open(t); err != nil {
		return nil, err
	}
	return c.memory.List(ctx, t)
}

func (c *caches) Put(ctx context.Context, t Table, entries map[string][]byte) error {
	j, err := c.open(t)
	if err != nil {
		return err
	}
	defer c.note(j, slices.Collect(maps.Keys(entries))...)
	return c.memory.Put(ctx, t, entries)
}

func (c *caches) Swap(ctx context.Context, t Table, key string, old, next []byte) (bool, error) {
	j, err := c.open(t)
	if err != nil {
		return false, err
	}
	defer c.note(j, key)
	return c.memory.Swap(ctx, t, key, old, next)
}

func (c *caches) Close() error { return c.flush() }

// open returns a table's journal, and replays it on first use.
func (c *caches) open(t Table) (*journal, error) {
	found, ok := c.journals.Load(t.Name)
	if !ok {
		j := &journal{table: t, changed: map[string]struct{}{}}
		j.restore = sync.OnceValue(func() error {
			return c.db.View(func(tx *bbolt.Tx) error { return c.replay(j, tx.Bucket(j.bucket())) })
		})
		found, _ = c.journals.LoadOrStore(t.Name, j)
	}
	return found.(*journal), found.(*journal).restore()
}

func (j *journal) bucket() []byte { return []byte(".journal." + j.table.Name) }

func (c *caches) replay(j *journal, batches *bbolt.Bucket) error {
	if batches == nil {
		return nil
	}
	cache := c.memory.table(j.table)
	return batches.ForEach(func(_, batch []byte) error {
		var entries []journalEntry
		if err := gob.NewDecoder(bytes.NewReader(batch)).Decode(&entries); err != nil {
			return c.db.damaged(fmt.Errorf("table %s: %w", j.table.Name, err))
		}
		j.length += len(entries)
		for _, e := range entries {
			if e.Value == nil || j.table.TTL > 0 && time.Until(e.Expires) <= 0 {
				cache.Delete(e.Key)
			} else {
				cache.Put(e.Key, e.Value, 0)
				cache.ExpireAt(e.Key, e.Expires)
			}
		}
		return nil
	})
}

func (c *caches) note(j *journal, keys ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys {
		j.changed[key] = struct{}{}
	}
	if c.timer == nil {
		// A batch that fails is lost, as a cache's writes may be.
		c.timer = time.AfterFunc(flushAfter, func() { _ = c.flush() })
	}
}

func (c *caches) flush() (err error) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	c.mu.Lock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
	batches := map[*journal]map[string]struct{}{}
	for _, value := range c.journals.Range {
		if j := value.(*journal); len(j.changed) > 0 {
			batches[j], j.changed = j.changed, map[string]struct{}{}
		}
	}
	c.mu.Unlock()
	for j, changed := range batches {
		err = errors.Join(err, c.db.Update(func(tx *bbolt.Tx) error { return c.append(tx, j, changed) }))
	}
	return err
}

// append writes what changed. A journal that has outgrown its table starts again
// with what the table holds.
func (c *caches) append(tx *bbolt.Tx, j *journal, changed map[string]struct{}) error {
	cache, keys := c.memory.table(j.table), maps.Keys(changed)
	if j.length > 0 && j.length+len(changed) > 2*j.table.Max && tx.DeleteBucket(j.bucket()) == nil {
		j.length, keys = 0, maps.Keys(maps.Collect(cache.All()))
	}
	for some := range slices.Chunk(slices.Collect(keys), maxJournalBatch) {
		entries := make([]journalEntry, len(some))
		for i, key := range some {
			value, expires := cache.Peek(key)
			entries[i] = journalEntry{key, value, expires}
		}
		if err := j.write(tx, entries); err != nil {
			return err
		}
	}
	return nil
}

func (j *journal) write(tx *bbolt.Tx, entries []journalEntry) error {
	j.length += len(entries)
	var batch bytes.Buffer
	if err := gob.NewEncoder(&batch).Encode(entries); err != nil {
		return err
	}
	batches, err := tx.CreateBucketIfNotExists(j.bucket())
	if err != nil {
		return err
	}
	number, err := batches.NextSequence()
	if err != nil {
		return err
	}
	return batches.Put(binary.BigEndian.AppendUint64(nil, number), batch.Bytes())
}
