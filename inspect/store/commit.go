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
func (c *committer) update(db *bbolt.DB, change func(*bbolt.Tx) error) error {
	c.mu.Lock()
	if c.next == nil {
		c.next = &commit{run: sync.OnceValue(func() error { return c.commit(db) })}
	}
	joined := c.next
	joined.changes = append(joined.changes, change)
	c.mu.Unlock()
	return joined.run()
}

func (c *committer) commit(db *bbolt.DB) error {
	tx, err := db.Begin(true)
	c.mu.Lock()
	changes := c.next.changes
	c.next = nil
	c.mu.Unlock()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // fails after a commit
	for _, change := range changes {
		if err := change(tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}
