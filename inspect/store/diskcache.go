package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"
)

// maxUnwritten is how many bytes of a table may wait for the file before a
// writer waits too.
const maxUnwritten = 2 << 20

// A diskCache keeps a table that has Bytes in the file, so that it takes no memory
// and needs no loading. Writes go to the younger of two generations, and the
// older goes out of use when the younger is half the table. An entry that is
// read moves to the younger.
type diskCache struct {
	db    *file
	table Table
	// flushing keeps batches in order.
	flushing sync.Mutex

	mu sync.Mutex
	// unwritten has stamped entries, of size bytes. One with no value is a deletion.
	unwritten map[string][]byte
	size      int
	timer     *time.Timer
	opening   sync.Once
	log       *writeLog
}

func (s *diskCache) open() *diskCache {
	s.opening.Do(func() {
		if s.table.Logged {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.log = openLog(s.db, s.table, s.set)
			s.log.reset(s.unwritten)
		}
	})
	return s
}

// bucket keeps the name that the first release gave it. It has a bucket for each generation.
// That is named by the time when it
// began, and its sequence is its size.
func (s *diskCache) bucket() []byte { return []byte(".shelf." + s.table.Name) }

// generations returns the two that are in use, the younger first.
func (s *diskCache) generations(tx *bbolt.Tx) (all []*bbolt.Bucket) {
	if parent := tx.Bucket(s.bucket()); parent != nil {
		cursor := parent.Cursor()
		for name, _ := cursor.Last(); name != nil && len(all) < 2; name, _ = cursor.Prev() {
			all = append(all, parent.Bucket(name))
		}
	}
	return all
}

// get, like set, is called with the lock held.
func (s *diskCache) get(keys ...string) ([][]byte, error) {
	values, now := make([][]byte, len(keys)), time.Now()
	return values, s.db.View(func(tx *bbolt.Tx) error {
		generations := s.generations(tx)
		for i, key := range keys {
			entry := s.unwritten[key]
			for age := 0; entry == nil && age < len(generations); age++ {
				if entry = bytes.Clone(generations[age].Get([]byte(key))); age > 0 && live(entry, now) != nil {
					s.set(key, entry)
				}
				s.db.mapped.Add(int64(len(entry)))
			}
			values[i] = live(entry, now)
		}
		return nil
	})
}

func (s *diskCache) set(key string, entry []byte) {
	if s.unwritten == nil {
		s.unwritten = map[string][]byte{}
	}
	s.size += len(key) + len(entry)
	s.unwritten[key] = entry
	s.log.add(key, entry)
	if s.timer == nil {
		s.timer = time.AfterFunc(flushAfter, func() { _ = s.flush() }) // the next write tries again
	}
}

func (s *diskCache) Get(_ context.Context, _ Table, keys ...string) ([][]byte, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	s.mu.Lock()
	before := s.size
	values, err := s.get(keys...)
	moved := s.size > before
	s.mu.Unlock()
	if moved {
		_ = s.makeRoom() // the values are right all the same
	}
	return values, err
}

// makeRoom writes what is waiting, if that is too much.
func (s *diskCache) makeRoom() error {
	s.mu.Lock()
	full := s.size > maxUnwritten
	s.mu.Unlock()
	if !full {
		return nil
	}
	return s.flush()
}

func (s *diskCache) Put(_ context.Context, t Table, entries map[string][]byte) error {
	if err := s.makeRoom(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, value := range entries {
		s.set(key, stamped(value, t, time.Now()))
	}
	return nil
}

func (s *diskCache) Swap(_ context.Context, t Table, key string, old, next []byte) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values, err := s.get(key)
	if err != nil || !bytes.Equal(values[0], old) {
		return false, err
	}
	s.set(key, stamped(next, t, time.Now()))
	return true, nil
}

func (s *diskCache) List(context.Context, Table) (map[string][]byte, error) {
	entries, now := map[string][]byte{}, time.Now()
	err := errors.Join(s.flush(), s.db.View(func(tx *bbolt.Tx) error {
		for _, generation := range slices.Backward(s.generations(tx)) {
			cursor := generation.Cursor()
			for key, entry := cursor.First(); key != nil; key, entry = cursor.Next() {
				entries[string(key)] = bytes.Clone(live(entry, now))
			}
		}
		return nil
	}))
	maps.DeleteFunc(entries, func(_ string, value []byte) bool { return value == nil })
	return entries, err
}

func (s *diskCache) Close() error { return errors.Join(s.flush(), s.log.Close()) }

// flush keeps what it could not write, which can thus still be read.
func (s *diskCache) flush() error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.mu.Lock()
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	batch, size := maps.Clone(s.unwritten), s.size
	s.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	if err := s.db.Update(func(tx *bbolt.Tx) error { return s.write(tx, batch) }); err != nil {
		return fmt.Errorf("write the table %s: %w", s.table.Name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size -= size
	maps.DeleteFunc(s.unwritten, func(key string, entry []byte) bool { return bytes.Equal(entry, batch[key]) })
	if s.log.reset(s.unwritten); len(s.unwritten) == 0 {
		s.unwritten = nil
	}
	return nil
}

func (s *diskCache) write(tx *bbolt.Tx, batch map[string][]byte) error {
	young, err := s.young(tx)
	if err != nil {
		return err
	}
	size := uint64(0)
	for _, key := range slices.Sorted(maps.Keys(batch)) {
		if err := young.Put([]byte(key), batch[key]); err != nil {
			return err
		}
		size += uint64(len(key) + len(batch[key]))
	}
	return errors.Join(young.SetSequence(young.Sequence()+size), s.retire(tx, int(size)+maxUnwritten))
}

// retire deletes some bytes of a generation that is out of use. To delete it whole, bbolt would read it whole.
func (s *diskCache) retire(tx *bbolt.Tx, bytes int) error {
	parent := tx.Bucket(s.bucket())
	cursor := parent.Cursor()
	oldest, _ := cursor.First()
	cursor.Next()
	if third, _ := cursor.Next(); third == nil {
		return nil
	}
	old := parent.Bucket(oldest)
	var keys [][]byte
	cursor = old.Cursor()
	key, entry := cursor.First()
	for ; key != nil && bytes > 0; key, entry = cursor.Next() {
		keys, bytes = append(keys, key), bytes-len(key)-len(entry)
	}
	if key == nil {
		return parent.DeleteBucket(oldest)
	}
	for _, key := range keys {
		if err := old.Delete(key); err != nil {
			return err
		}
	}
	return nil
}

// young returns the generation to write to. A new one also begins with each
// TTL, so that what has expired leaves the file.
func (s *diskCache) young(tx *bbolt.Tx) (*bbolt.Bucket, error) {
	parent, err := tx.CreateBucketIfNotExists(s.bucket())
	if err != nil {
		return nil, err
	}
	begins := time.Now().UnixNano()
	if last, _ := parent.Cursor().Last(); last != nil {
		began := int64(binary.BigEndian.Uint64(last))
		if b := parent.Bucket(last); b.Sequence() < uint64(s.table.Bytes/2) && (s.table.TTL == 0 || time.Duration(begins-began) < s.table.TTL) {
			return b, nil
		}
		begins = max(begins, began+1) // the clock may have been set back
	}
	return parent.CreateBucket(binary.BigEndian.AppendUint64(nil, uint64(begins)))
}
