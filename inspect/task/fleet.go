package task

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"belay/inspect/digest"
	"belay/inspect/store"
	"belay/inspect/wire"
)

// handoffs has what one pod knows of a message to another agent, under the first and the
// last of its fingerprints. That agent's pod looks there for the ends of each new message.
var handoffs = store.Table{Name: "handoffs.v1", TTL: 24 * time.Hour, Bytes: 16 << 20, Sharing: store.Awaited}

const (
	// handoffBytes is how much of a task's prompts goes with a handoff, and how much of the rest.
	handoffBytes = 64 << 10
	// searchedEnds is how many fingerprints at each end of a message are looked up.
	searchedEnds = 32
)

// A handoff is a stretch of a message that is not a user's own words.
type handoff struct {
	Author author   `json:"author"`
	Keys   []uint64 `json:"keys"`
	// Source is the task that it came from, laid flat.
	Source []Passage `json:"source,omitempty"`
	Lost   bool      `json:"lost,omitempty"`
}

// Hand notes the texts of a message to another agent, which may be in another pod of the
// fleet, and will take them for its user's.
func (tr *Tracker) Hand(ctx context.Context, texts []string) {
	if !tr.fleet {
		return
	}
	entries := map[string][]byte{}
	for _, text := range compared(texts) {
		l := tr.layout(digest.Quick(text), text, wire.User)
		for _, s := range merge(tr.reproduced(ctx, l, place{role: wire.User, first: true})) {
			prints := slices.DeleteFunc(slices.Clone(l.prints), func(p fingerprint) bool { return p.Start < s.Start || p.End > s.End })
			h := handoff{}
			if h.Author, h.Keys = tr.authorOf(wire.Result, prints, nil); s.role == wire.Assistant {
				h.Author.Role = wire.Assistant
			}
			if s.from != nil {
				h.Source, h.Lost = s.from.flat()
			}
			data, _ := json.Marshal(h) // plain data always encodes
			entries[handoffKey(h.Keys[0])], entries[handoffKey(h.Keys[len(h.Keys)-1])] = data, data
		}
	}
	_ = tr.store.Put(ctx, handoffs, entries) // the store reports that its server is lost
}

func handoffKey(key uint64) string { return strconv.FormatUint(key, 16) }

// flat returns the latest of a task's passages. What those inherit keeps its origin only
// as far as it is quoted, so it is left out.
func (t *Task) flat() (passages []Passage, lost bool) {
	c := t.copy(handoffBytes)
	return c.passages, c.partial || slices.ContainsFunc(c.passages, func(p Passage) bool { return p.from != nil })
}

// receive takes in what other pods know of the user's messages that are new to this one.
func (tr *Tracker) receive(ctx context.Context, id *Identity, parts []wire.Part) {
	var keys []string
	for i, p := range parts {
		if p.Role != wire.User || id.local && !id.Fresh(i) {
			continue
		}
		prints := tr.layout(p.Sum(), p.Text, p.Role).prints
		for j, print := range prints {
			if j < searchedEnds || j >= len(prints)-searchedEnds {
				keys = append(keys, handoffKey(print.key))
			}
		}
	}
	found, _ := tr.store.Get(ctx, handoffs, keys...) // as in Hand
	for _, data := range found {
		var h handoff
		if data == nil || json.Unmarshal(data, &h) != nil {
			continue
		}
		source := newTask(nil, h.Source)
		switch source.partial = h.Lost; {
		case len(h.Source) == 0:
			tr.results.Delete(h.Author.Text)
		case h.Author.Role == wire.Result:
			tr.results.Put(h.Author.Text, source, source.size)
		default:
			tr.writers.Put(h.Author.Text, writer{key: tr.keep(source).key}, 0)
		}
		tr.remember(ctx, h.Author, h.Keys)
	}
}
