package hold

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// An index is a copy of a queue's holds, kept for as long as someone searches them.
type index struct {
	mu      sync.Mutex
	entries map[string]*entry
	// list has the entries, and is replaced, never changed.
	list []*entry
	// stamps are the changes that the entries reflect.
	stamps            map[string][]byte
	loaded, refreshed time.Time
	idle              *time.Timer
}

type entry struct {
	Hold
	queue      *Queue
	kind, text string
}

const (
	// reloadEvery bounds how long a change goes unseen if its writer died before noting it.
	reloadEvery = 30 * time.Second
	// maxSearched is how much of a hold's arguments a search reads.
	maxSearched = 4 << 10
)

// changes has a fresh stamp for each hold that was lately written, so that an
// index need not read the others.
func changes() store.Table {
	return store.Table{Name: "hold-changes", TTL: reloadEvery + 5*time.Second, Bytes: 8 << 20, Sharing: store.Central}
}

func (q *Queue) noteChange(ctx context.Context, id string) {
	_ = q.store.Put(ctx, changes(), map[string][]byte{id: []byte(decision.NewID())}) // the next reload makes up for a failure
}

// entries returns the holds as they stood at some time after since.
func (q *Queue) entries(ctx context.Context, since time.Time) ([]*entry, error) {
	x := &q.index
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.refreshed.After(since) {
		return x.list, nil
	}
	if x.idle == nil {
		x.idle = time.AfterFunc(reloadEvery, func() {
			x.mu.Lock()
			defer x.mu.Unlock()
			x.entries, x.list, x.stamps, x.loaded = nil, nil, nil, time.Time{}
		})
	}
	x.idle.Reset(reloadEvery)
	started := time.Now()
	stamps, err := q.store.List(ctx, changes())
	if err != nil {
		return nil, err
	}
	reload := started.Sub(x.loaded) >= reloadEvery
	values, err := q.changedHolds(ctx, stamps, reload)
	if err == nil {
		err = q.update(ctx, values)
	}
	if err != nil {
		return nil, err
	}
	if x.stamps, x.refreshed = stamps, started; reload {
		x.loaded = started
	}
	return x.list, nil
}

// changedHolds returns the stored value of each hold that may differ from the index, nil if it is gone.
func (q *Queue) changedHolds(ctx context.Context, stamps map[string][]byte, all bool) (values map[string][]byte, err error) {
	if values = map[string][]byte{}; all {
		if values, err = q.store.List(ctx, q.holds()); err != nil {
			return nil, err
		}
	}
	var ids []string
	for id, stamp := range stamps {
		if !all && !bytes.Equal(stamp, q.index.stamps[id]) {
			ids = append(ids, id)
		}
	}
	now := time.Now()
	for _, e := range q.index.list {
		if all && values[e.ID] == nil || e.IsOpen() && !now.Before(e.Expires) {
			ids = append(ids, e.ID)
		}
	}
	found, err := q.getAll(ctx, q.holds(), ids)
	for i, value := range found {
		values[ids[i]] = value
	}
	return values, err
}

func (q *Queue) update(ctx context.Context, values map[string][]byte) error {
	x := &q.index
	if len(values) == 0 {
		return nil
	}
	var holds []Hold
	var gone []string
	for id, value := range values {
		if e := x.entries[id]; e != nil && bytes.Equal(e.stored, value) && !e.overdue() {
			continue
		}
		h, err := q.decode(id, value)
		if h.overdue() {
			h, err = q.get(ctx, id)
		}
		switch {
		case errors.Is(err, ErrUnknown):
			gone = append(gone, id)
		case err != nil:
			return err
		default:
			holds = append(holds, h)
		}
	}
	shown := make([]*Hold, len(holds))
	for i, h := range holds {
		shown[i] = &h
	}
	if err := q.addEvidence(ctx, shown...); err != nil {
		return err
	}
	if x.entries == nil {
		x.entries = map[string]*entry{}
	}
	for i, h := range holds {
		x.entries[h.ID] = &entry{h, q, h.Kind(), shown[i].searchText()}
	}
	for _, id := range gone {
		delete(x.entries, id)
	}
	x.list = slices.SortedFunc(maps.Values(x.entries), inOrder)
	return nil
}

func (h Hold) searchText() string {
	words := slices.Concat([]string{h.ID, h.Team, h.Task, h.Pod, h.Tool, string(h.Class), h.Name, h.First.Name, h.Evidence.Request}, h.Rules(), h.Recipients)
	arguments := h.Arguments()
	sizes := make([]int, len(arguments))
	for i, a := range arguments {
		sizes[i] = len(a.Value)
	}
	each := share(sizes, maxSearched)
	for _, a := range arguments {
		words = append(words, a.Value[:min(len(a.Value), each)])
	}
	return strings.ToLower(strings.Join(words, "\n"))
}
