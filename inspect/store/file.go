package store

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrDamaged means that a store's file does not hold what was written to it.
var ErrDamaged = errors.New("is damaged")

// A file is a bbolt database whose damage is an error. bbolt itself panics at a bad
// page, and faults at one that is missing. Once damage is found the file is left alone.
type file struct {
	path   string
	db     *bbolt.DB
	damage atomic.Pointer[error]
	// failing means that the last write failed.
	failing atomic.Bool
	report  atomic.Pointer[func(error)]
	// mapped is about how much of the file was touched since its pages were last released.
	mapped atomic.Int64
}

// Each search of the file may add some of it to the resident set, beside the value that it finds, and
// the system would leave that there until memory ran out. So the pages of a large file are released.
const largeFile, searchBytes = 10 << 20, 64 << 10

func openFile(path string) (*file, error) {
	f := &file{path: path}
	err := f.guard(func() (err error) {
		f.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait})
		return err
	})
	_, system := errors.AsType[*os.PathError](err)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("the store %s is in use by another process: stop it, or set BELAY_STATE_DIR to another folder", path)
	case errors.Is(err, ErrDamaged):
		return nil, err
	case system:
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	case err != nil:
		return nil, f.damaged(err)
	}
	if err := f.View(f.check); err != nil {
		return nil, errors.Join(err, f.db.Close())
	}
	f.shed()
	return f, nil
}

// check visits every page of the tree.
func (f *file) check(tx *bbolt.Tx) error {
	if info, err := os.Stat(f.path); err == nil && info.Size() < tx.Size() {
		return f.damaged(fmt.Errorf("it is cut short, at %d bytes of %d", info.Size(), tx.Size()))
	}
	var visit func([]byte, *bbolt.Bucket) error
	visit = func(_ []byte, b *bbolt.Bucket) error {
		defer releasePages(tx)
		return b.ForEachBucket(func(name []byte) error { return visit(name, b.Bucket(name)) })
	}
	return tx.ForEach(visit)
}

func (f *file) View(read func(*bbolt.Tx) error) error {
	return f.guard(func() error {
		return f.db.View(func(tx *bbolt.Tx) error {
			defer f.countSearches(tx)
			return read(tx)
		})
	})
}

func (f *file) countSearches(tx *bbolt.Tx) {
	if stats := tx.Stats(); tx.Size() > largeFile && f.mapped.Add(stats.GetCursorCount()*searchBytes) > largeFile {
		f.mapped.Store(0)
		releasePages(tx)
	}
}

// shed takes all of the file out of the resident set.
func (f *file) shed() {
	_ = f.View(func(tx *bbolt.Tx) error {
		releasePages(tx)
		return nil
	})
}

// Update reports a failure to write when it is the first in a row.
func (f *file) Update(change func(*bbolt.Tx) error) error {
	large := false
	err := f.guard(func() error {
		return f.db.Update(func(tx *bbolt.Tx) error {
			large = tx.Size() > largeFile
			return change(tx)
		})
	})
	if large {
		f.shed() // which costs little beside the wait for the disk
	}
	if !errors.Is(err, errStale) && !errors.Is(err, ErrDamaged) && f.failing.Swap(err != nil) != (err != nil) && err != nil {
		f.say(fmt.Errorf("the store %s cannot be written: %w", f.path, err))
	}
	return err
}

func (f *file) Close() error {
	if f.damage.Load() != nil {
		return nil // a panic may have left bbolt's locks taken
	}
	return f.db.Close()
}

func (f *file) guard(use func() error) (err error) {
	if damage := f.damage.Load(); damage != nil {
		return *damage
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = f.damaged(cause)
		}
	}()
	return use()
}

func (f *file) damaged(cause any) error {
	if _, fault := cause.(interface{ Addr() uintptr }); fault {
		cause = "it is cut short"
	}
	err := fmt.Errorf("the store %s %w (%v): put back a copy, or move it away to start without its holds and grants", f.path, ErrDamaged, cause)
	if f.damage.CompareAndSwap(nil, &err) {
		f.say(err)
	}
	return *f.damage.Load()
}

func (f *file) say(err error) {
	if report := f.report.Load(); report != nil {
		(*report)(err)
	}
}
