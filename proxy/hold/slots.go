package hold

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/store"
)

// slots has an entry for each open hold, under its call and scope, so that a
// retry finds its hold without reading the others. An entry is the time of
// opening, which sorts, and the id.
func (q *Queue) slots() store.Table {
	return store.Table{Name: "hold-slots", TTL: q.holds().TTL, Sharing: store.Central}
}

func slotKey(key, scope string) string {
	sum := sha256.Sum256([]byte(key + "\x00" + scope))
	return hex.EncodeToString(sum[:16])
}

func slotKeys(key string, scopes []string) (keys []string) {
	for _, scope := range scopes {
		keys = append(keys, slotKey(key, scope))
	}
	return keys
}

// reruns has an entry for each approval, under its hold's Rerun.
func (q *Queue) reruns() store.Table {
	return store.Table{Name: "hold-reruns", TTL: q.cfg.TTL, Sharing: store.Central}
}

// likes has an entry for the latest open hold of each kind and scope.
func (q *Queue) likes() store.Table {
	return store.Table{Name: "hold-likes", TTL: q.cfg.TTL, Bytes: 1 << 20, Sharing: store.Central}
}

// rerunKey is equal when another run of a job would show a person the very same card.
func rerunKey(ask decision.Ask) string {
	if ask.Job == "" {
		return ""
	}
	return slotKey(ask.Key, fmt.Sprintf("%s %q", ask.Job, ask.Evidence.Passages))
}

func (h Hold) slot() (key string, entry []byte) {
	return slotKey(h.Key, h.Scope), []byte(h.Opened.Format("20060102150405.000000 ") + h.ID)
}

// inSlot returns the open hold that an entry names. If there is none, as after
// a crash between two writes, it frees the slot.
func (q *Queue) inSlot(ctx context.Context, t store.Table, key string, entry []byte) (h Hold, ok bool, err error) {
	_, id, _ := strings.Cut(string(entry), " ")
	h, err = q.get(ctx, id)
	if errors.Is(err, ErrUnknown) || err == nil && !h.IsOpen() {
		_, err = q.store.Swap(ctx, t, key, entry, nil)
		return Hold{}, false, err
	}
	return h, err == nil, err
}

// inSlots returns the open holds under some keys.
func (q *Queue) inSlots(ctx context.Context, t store.Table, keys ...string) (holds []Hold, _ error) {
	entries, err := q.store.Get(ctx, t, keys...)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if entry == nil {
			continue
		}
		h, ok, err := q.inSlot(ctx, t, keys[i], entry)
		if err != nil {
			return nil, err
		}
		if ok {
			holds = append(holds, h)
		}
	}
	return holds, nil
}

// earlier returns the open holds that a call retries.
func (q *Queue) earlier(ctx context.Context, ask decision.Ask) ([]Hold, error) {
	scopes := scopesOf(ask)
	holds, err := q.inSlots(ctx, q.slots(), append(slotKeys(ask.Key, scopes), slotKey(ask.FormerKey, scopes[len(scopes)-1]))...)
	return slices.DeleteFunc(holds, func(h Hold) bool {
		// The key of format 1 leaves arguments out, so those that were shown must match too.
		shown := h.Evidence.Arguments
		return h.Format == 1 && (ask.Approvers > 1 || shown != "" && shown != canary.MaskCards(ask.Evidence.Arguments))
	}), err
}

// ofEarlierRun returns the approval that an earlier run of the call's job stopped waiting for.
func (q *Queue) ofEarlierRun(ctx context.Context, ask decision.Ask) ([]Hold, error) {
	if ask.Job == "" {
		return nil, nil
	}
	holds, err := q.inSlots(ctx, q.reruns(), rerunKey(ask))
	return slices.DeleteFunc(holds, Hold.Waiting), err
}

// open returns the id of the call's open hold, which it makes if there is none.
func (q *Queue) open(ctx context.Context, ask decision.Ask) (string, error) {
	for {
		holds, err := q.earlier(ctx, ask)
		if err != nil {
			return "", err
		}
		if len(holds) > 0 {
			return holds[0].ID, nil
		}
		h := newHold(ask, q.cfg.TTL)
		h.Pod, h.Team = q.pod, q.team
		if err := q.compare(ctx, &h, scopesOf(ask)); err != nil {
			return "", err
		}
		if err := q.insert(ctx, &h); err != nil {
			return "", err
		}
		key, entry := h.slot()
		won, err := q.store.Swap(ctx, q.slots(), key, nil, entry)
		if err != nil {
			return "", err
		}
		if won {
			q.noteChange(ctx, h.ID)
			q.announce(h.ID, h.Task, q.webhook.opened(h))
			return h.ID, errors.Join(q.store.Put(ctx, q.likes(), map[string][]byte{slotKey(h.Kind(), h.Scope): entry}), q.trim(ctx))
		}
		if _, err := q.replace(ctx, h, Hold{}); err != nil {
			return "", err
		}
	}
}

// compare notes how a new hold differs from the task's latest open one of its kind.
func (q *Queue) compare(ctx context.Context, h *Hold, scopes []string) error {
	likes, err := q.inSlots(ctx, q.likes(), slotKeys(h.Kind(), scopes)...)
	if err != nil || len(likes) == 0 {
		return err
	}
	latest := likes[len(likes)-1]
	err = q.addEvidence(ctx, &latest)
	h.Follows, h.Changed = latest.ID, changed(latest, *h)
	return err
}

// trim keeps to the limit on holds. Of callers that come at once, one starts the
// work for all, since they would race to expire the same holds.
func (q *Queue) trim(ctx context.Context) error {
	if q.untrimmed.Add(1) > 1 {
		return nil
	}
	err := q.expireOldest(ctx)
	if opened := q.untrimmed.Add(-1); opened > 0 {
		go func() { // no one call should wait for a flood to end
			for ; opened > 0; opened = q.untrimmed.Add(-opened) {
				if err := q.expireOldest(ctx); err != nil {
					q.logFailure("", "", "store-failed", err)
				}
			}
		}()
	}
	return err
}

func (q *Queue) expireOldest(ctx context.Context) error {
	slots, err := q.store.List(ctx, q.slots())
	if err != nil || len(slots) <= q.cfg.Max {
		return err
	}
	keys := slices.SortedFunc(maps.Keys(slots), func(a, b string) int { return slices.Compare(slots[a], slots[b]) })
	for keys = keys[:len(keys)-q.cfg.Max]; len(keys) > 0; {
		h, open, err := q.inSlot(ctx, q.slots(), keys[0], slots[keys[0]])
		if open {
			_, err = q.move(ctx, h, answer{state: decision.Expired, cause: "more than BELAY_HOLD_MAX holds were open"})
		} else {
			keys = keys[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}
