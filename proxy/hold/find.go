package hold

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
)

// A Query selects holds. Its zero value selects all the pending ones, oldest first.
type Query struct {
	// Answered selects the history instead, latest first.
	Answered bool
	// State, if set, selects holds in that state alone.
	State decision.Outcome
	// Text has words that must all be in the hold, in any letter case.
	Text  string
	Class decision.Class
	// IDs, if not nil, selects the holds that are its keys, in whatever state.
	IDs map[string]string
	// Urgent puts first the calls that an agent waits on, and keeps like holds together.
	// Without Text it lists only the latest few of a kind, so that a flood buries nothing.
	Urgent bool
	// Limit is zero for no limit.
	Offset, Limit int
	// Bare leaves out the evidence.
	Bare bool
	// Stale is how old the answer may be.
	Stale time.Duration
}

// Found is a page of holds, and how many match in all.
type Found struct {
	Holds []Hold `json:"holds"`
	Total int    `json:"total"`
	// An urgent query lists only Listed of them, and counts in Alike each [Hold.Kind] of which several have no agent waiting.
	Listed int            `json:"-"`
	Alike  map[string]int `json:"-"`
}

// Find searches some queues.
func Find(ctx context.Context, queues []*Queue, query Query) (Found, error) {
	var matches []*entry
	words, asked := strings.Fields(strings.ToLower(query.Text)), time.Now()
	for _, q := range queues {
		entries, err := q.entries(ctx, asked.Add(-query.Stale))
		if err != nil {
			return Found{}, err
		}
		matches = slices.Grow(matches, len(entries))
		for _, e := range entries {
			if query.selects(e, words) {
				matches = append(matches, e)
			}
		}
	}
	found := Found{Total: len(matches)}
	slices.SortFunc(matches, inOrder)
	if query.Urgent && !query.Answered {
		matches, found.Alike = urgentFirst(matches, len(words) == 0)
	}
	found.Listed, matches = len(matches), matches[min(query.Offset, len(matches)):]
	found.Holds = make([]Hold, min(cmp.Or(query.Limit, len(matches)), len(matches)))
	lacking := map[*Queue][]*Hold{}
	for i, e := range matches[:len(found.Holds)] {
		if found.Holds[i] = e.Hold; !query.Bare {
			lacking[e.queue] = append(lacking[e.queue], &found.Holds[i])
		}
	}
	for q, holds := range lacking {
		if err := q.addEvidence(ctx, holds...); err != nil {
			return Found{}, err
		}
	}
	return found, nil
}

func (query Query) selects(e *entry, words []string) bool {
	if query.IDs != nil {
		_, named := query.IDs[e.ID]
		return named
	}
	return (e.State == query.State || query.State == "" && query.Answered == (e.State != decision.Hold)) &&
		(query.Class == "" || e.Class == query.Class) &&
		!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(e.text, word) })
}

// inOrder puts the latest answer first, and of pending holds the oldest.
func inOrder(a, b *entry) int {
	if order := cmp.Or(b.Answered.Compare(a.Answered), a.Opened.Compare(b.Opened)); order != 0 {
		return order
	}
	return strings.Compare(a.ID, b.ID)
}

// fewAlike holds of one kind are listed when they are folded.
const fewAlike = 3

// urgentFirst puts each kind where its latest hold stands, after all that an agent waits on.
func urgentFirst(oldestFirst []*entry, fold bool) (_ []*entry, alike map[string]int) {
	var waiting []*entry
	groups := make([][]*entry, 0, len(oldestFirst))
	place, now := make(map[string]int, len(oldestFirst)), time.Now()
	for i := len(oldestFirst) - 1; i >= 0; i-- {
		if e := oldestFirst[i]; now.Before(e.Waits) {
			waiting = append(waiting, e)
		} else if at, ok := place[e.kind]; ok {
			groups[at] = append(groups[at], e)
		} else {
			place[e.kind], groups = len(groups), append(groups, oldestFirst[i:i+1:i+1])
		}
	}
	alike = map[string]int{}
	for i, group := range groups {
		if len(group) > 1 {
			alike[group[0].kind] = len(group)
		}
		if fold {
			groups[i] = group[:min(len(group), fewAlike)]
		}
	}
	slices.SortStableFunc(waiting, func(a, b *entry) int { return a.Waits.Compare(b.Waits) })
	return append(waiting, slices.Concat(groups...)...), alike
}
