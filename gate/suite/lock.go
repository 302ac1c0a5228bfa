package suite

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// LockFile is the name of a suite's lock in its folder.
const LockFile = "gate.lock"

// A Lock pins a suite's limits, budgets and held-out cases, so that they
// cannot quietly move after the results are in.
type Lock struct {
	Format int `yaml:"format" json:"-"`
	// Digests is keyed by "limits", "budgets" and the id of each held-out case.
	Digests map[string]string `yaml:"digests" json:"digests"`
	Log     []Change          `yaml:"log" json:"log"`
}

// A Change is one entry of a lock's log.
type Change struct {
	Time   time.Time `yaml:"time" json:"time"`
	Owner  string    `yaml:"owner,omitempty" json:"owner,omitempty"`
	Reason string    `yaml:"reason" json:"reason"`
	What   []string  `yaml:"what" json:"what"`
	// Digest covers the digests as this change left them, and the log so far.
	Digest string `yaml:"digest" json:"digest"`
}

// seal returns what the last change's digest must be.
func (l *Lock) seal() string {
	log := slices.Clone(l.Log)
	log[len(log)-1].Digest = ""
	return digest([]any{l.Digests, log})
}

func (s *Suite) readLock(folder fs.FS) error {
	err := readDocuments(folder, LockFile, filepath.Join(s.Dir, LockFile), func() *Lock { return new(Lock) }, func(l *Lock, from source) error {
		if l.Format > Format {
			return from.errorf("format", "format %d is newer than this belay, which reads format %d", l.Format, Format)
		}
		if len(l.Log) == 0 || l.Log[len(l.Log)-1].Digest != l.seal() {
			return from.errorf("log", "the lock was edited by hand: restore it, and record the change with belay gate lock")
		}
		s.Lock = l
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *Suite) digests() map[string]string {
	digests := map[string]string{"limits": digest(s.Limits), "budgets": digest(s.Budgets)}
	for _, c := range s.Cases {
		if c.HeldOut {
			digests[c.ID] = c.Digest()
		}
	}
	return digests
}

// drift lists how the suite differs from its lock.
func (s *Suite) drift() []string {
	var locked map[string]string
	if s.Lock != nil {
		locked = s.Lock.Digests
	}
	now := s.digests()
	var what []string
	for _, name := range slices.Sorted(maps.Keys(union(locked, now))) {
		switch {
		case locked[name] == "":
			what = append(what, "added "+name)
		case now[name] == "":
			what = append(what, "removed "+name)
		case now[name] != locked[name]:
			what = append(what, "changed "+name)
		}
	}
	return what
}

// CheckLock returns an error if the suite has a lock and differs from it.
func (s *Suite) CheckLock() error {
	if what := s.drift(); s.Lock != nil && len(what) > 0 {
		return fmt.Errorf("the suite differs from its lock (%s): undo that, or log it with belay gate lock %s --reason TEXT",
			strings.Join(what, ", "), s.Dir)
	}
	return nil
}

// Relock locks the suite as it stands, and returns what that changed.
func (s *Suite) Relock(owner, reason string) ([]string, error) {
	what := s.drift()
	if len(what) == 0 {
		return nil, nil
	}
	if strings.TrimSpace(reason) == "" {
		return nil, errors.New("a change to the lock needs a reason")
	}
	lock := &Lock{Format: Format, Digests: s.digests()}
	if s.Lock != nil {
		lock.Log = s.Lock.Log
	}
	lock.Log = append(lock.Log, Change{Time: time.Now().UTC().Truncate(time.Second), Owner: owner, Reason: reason, What: what})
	lock.Log[len(lock.Log)-1].Digest = lock.seal()
	text := bytes.NewBufferString("# Written by belay gate lock. Commit it with the suite.\n")
	out := yaml.NewEncoder(text)
	out.SetIndent(2)
	if err := out.Encode(lock); err != nil {
		return nil, err
	}
	s.Lock = lock
	return what, os.WriteFile(filepath.Join(s.Dir, LockFile), text.Bytes(), 0o644)
}
