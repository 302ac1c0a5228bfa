package hold

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// slots has an entry for each open hold, under its call and scope, so that a
// retry finds its hold without reading the others. An entry is the time of
// opening, which sorts, and the id.
func (d *Desk) slots() store.Table {
	return store.Table{Name: "hold-slots", TTL: d.holds().TTL, Sharing: store.Central}
}

func slotKey(key, scope string) string {
	sum := sha256.Sum256([]byte(key + "\x00" + scope))
	return hex.EncodeToString(sum[:16])
}

func (h Hold) slot() (key string, entry []byte) {
	return slotKey(h.Key, h.Scope), []byte(h.Opened.Format("20060102150405.000000 ") + h.ID)
}

// inSlot returns the open hold that an entry names. If there is none, as after
// a crash between two writes, it frees the slot.
func (d *Desk) inSlot(ctx context.Context, key string, entry []byte) (h Hold, ok bool, err error) {
	_, id, _ := strings.Cut(string(entry), " ")
	h, err = d.Get(ctx, id)
	if errors.Is(err, ErrUnknown) || err == nil && !h.isOpen() {
		_, err = d.store.Swap(ctx, d.slots(), key, entry, nil)
		return Hold{}, false, err
	}
	return h, err == nil, err
}

// earlier returns the open holds that a call retries.
func (d *Desk) earlier(ctx context.Context, ask decision.Ask) ([]Hold, error) {
	var keys []string
	for _, scope := range scopesOf(ask) {
		keys = append(keys, slotKey(ask.Key, scope))
	}
	entries, err := d.store.Get(ctx, d.slots(), keys...)
	if err != nil {
		return nil, err
	}
	var holds []Hold
	for i, entry := range entries {
		if entry == nil {
			continue
		}
		h, ok, err := d.inSlot(ctx, keys[i], entry)
		if err != nil {
			return nil, err
		}
		if ok {
			holds = append(holds, h)
		}
	}
	return holds, nil
}

// open returns the id of the call's open hold, which it makes if there is none.
func (d *Desk) open(ctx context.Context, ask decision.Ask) (string, error) {
	for {
		holds, err := d.earlier(ctx, ask)
		if err != nil {
			return "", err
		}
		if len(holds) > 0 {
			return holds[0].ID, nil
		}
		h := newHold(ask, d.cfg.TTL)
		h.Pod = d.pod
		if h.stored, err = json.Marshal(h); err != nil {
			return "", err
		}
		if err := d.store.Put(ctx, d.holds(), map[string][]byte{h.ID: h.stored}); err != nil {
			return "", err
		}
		key, entry := h.slot()
		won, err := d.store.Swap(ctx, d.slots(), key, nil, entry)
		if err != nil {
			return "", err
		}
		if won {
			d.announce(h)
			return h.ID, d.trim(ctx)
		}
		if _, err := d.store.Swap(ctx, d.holds(), h.ID, h.stored, nil); err != nil {
			return "", err
		}
	}
}

// oldestFirst returns the slots, and their keys in order of opening.
func (d *Desk) oldestFirst(ctx context.Context) (keys []string, slots map[string][]byte, err error) {
	slots, err = d.store.List(ctx, d.slots())
	keys = slices.SortedFunc(maps.Keys(slots), func(a, b string) int { return slices.Compare(slots[a], slots[b]) })
	return keys, slots, err
}

// trim keeps to the limit on holds. Of callers that come at once, one starts the
// work for all, since they would race to expire the same holds.
func (d *Desk) trim(ctx context.Context) error {
	if d.untrimmed.Add(1) > 1 {
		return nil
	}
	err := d.expireOldest(ctx)
	if opened := d.untrimmed.Add(-1); opened > 0 {
		go func() { // no one call should wait for a flood to end
			for ; opened > 0; opened = d.untrimmed.Add(-opened) {
				if err := d.expireOldest(ctx); err != nil {
					d.logFailure("", "", "store-failed", err)
				}
			}
		}()
	}
	return err
}

func (d *Desk) expireOldest(ctx context.Context) error {
	keys, slots, err := d.oldestFirst(ctx)
	if err != nil {
		return err
	}
	for _, key := range keys[:max(0, len(keys)-d.cfg.Max)] {
		h, ok, err := d.inSlot(ctx, key, slots[key])
		if ok {
			_, err = d.move(ctx, h, answer{state: decision.Expired, cause: "more than BELAY_HOLD_MAX holds were open"})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Pending returns the holds that wait for an answer, oldest first.
func (d *Desk) Pending(ctx context.Context) ([]Hold, error) {
	keys, slots, err := d.oldestFirst(ctx)
	if err != nil {
		return nil, err
	}
	holds := []Hold{}
	for _, key := range keys {
		h, ok, err := d.inSlot(ctx, key, slots[key])
		if err != nil {
			return nil, err
		}
		if ok && h.State == decision.Hold {
			holds = append(holds, h)
		}
	}
	return holds, nil
}
