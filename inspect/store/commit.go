package store

import (
	"sync"

	"go.etcd.io/bbolt"
)

// A committer puts the changes that come while the file is busy into one
// transaction, so that many turns at once wait for the disk once and not in a
// line. bbolt's own Batch would delay a change that comes alone.
type committer struct {
	mu   sync.Mutex
	next *commit
}

type commit struct {
	changes []func(*bbolt.Tx) error
	run     func() error
}

// update returns once the change is on disk. One that fails takes the others with it.
func (c *committer) update(db *file, change func(*bbolt.Tx) error) error {
	c.mu.Lock()
	if c.next == nil {
		c.next = &commit{run: sync.OnceValue(func() error { return c.commit(db) })}
	}
	joined := c.next
	joined.changes = append(joined.changes, change)
	c.mu.Unlock()
	return joined.run()
}

func (c *committer) commit(db *file) error {
	take := sync.OnceValue(func() []func(*bbolt.Tx) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		changes := c.next.changes
		c.next = nil
		return changes
	})
	defer take() // also if the transaction never begins
	return db.Update(func(tx *bbolt.Tx) error {
		for _, change := range take() {
			if err := change(tx); err != nil {
				return err
			}
		}
		return nil
	})
}
