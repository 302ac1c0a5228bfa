package hold

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// format is the version of the stored holds and grants. Format 1 has no amounts
// or targets, and keeps a hold's evidence in the hold.
const format = 2

// Spent is the state of a hold whose approval has released a call.
const Spent decision.Outcome = "spent"

const (
	// failed is the verdict of a record about a fault at the queue.
	failed decision.Outcome = "failed"
	// firstApproval is the verdict of a record about the first of two approvals.
	firstApproval decision.Outcome = "first-approval"
	// revoked is the verdict of a record about the end of a grant.
	revoked decision.Outcome = "revoked"
)

// The reasons why a hold or a grant cannot be acted on.
var (
	ErrUnknown  = errors.New("there is no such hold or grant")
	ErrAnswered = errors.New("the hold is no longer pending")
	ErrTerms    = errors.New("that answer cannot be given")
)

// A Hold is a call that was put to a person. All its text is untrusted.
type Hold struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Team   string `json:"team,omitempty"`
	// State is "hold" while it is pending, and then how it ended.
	State decision.Outcome `json:"state"`
	// Person answered it, at Answered. Sent is when the call went through.
	decision.Person
	Answered time.Time `json:"answered,omitzero"`
	Sent     time.Time `json:"sent,omitzero"`
	// Approvers is how many people must approve, if more than one. First has done so.
	Approvers int             `json:"approvers,omitempty"`
	First     decision.Person `json:"first,omitzero"`
	Opened    time.Time       `json:"opened"`
	// Waits is when the agent stops waiting for the answer.
	Waits   time.Time `json:"waits,omitzero"`
	Expires time.Time `json:"expires"`
	Task    string    `json:"task,omitempty"`
	Trace   string    `json:"trace,omitempty"`
	Parent  string    `json:"parent,omitempty"`
	Tool    string    `json:"tool"`
	// Pod is the host name of the belay that opened it, in a fleet.
	Pod string `json:"pod,omitempty"`
	// Recipients is everyone that the call sends to, the unbound first. Omitted
	// counts those past the most that a hold keeps.
	Recipients []string `json:"recipients"`
	Omitted    int      `json:"omitted,omitempty"`
	decision.Decision
	Facts  *decision.Facts `json:"facts,omitempty"`
	Amount decision.Amount `json:"amount,omitzero"`
	// Follows is an earlier hold of the task that this one resembles, and Changed names what differs.
	Follows string   `json:"follows,omitempty"`
	Changed []string `json:"changed,omitempty"`
	// Evidence is erased as soon as no call can be released through the hold.
	Evidence decision.Evidence `json:"evidence,omitzero"`
	// Key and Scope are the call and the point in its conversation. Rerun is the call in any run of its job.
	Key   string `json:"key"`
	Scope string `json:"scope"`
	Rerun string `json:"rerun,omitempty"`

	// stored is the value to compare on a swap.
	stored []byte
}

// holds maps an id to its [Hold]. The queue expires them itself, to log it; the
// TTL clears the ended ones away.
func (q *Queue) holds() store.Table {
	return store.Table{Name: "holds", TTL: max(q.cfg.TTL, historyTTL) + time.Hour, Sharing: store.Central}
}

func newHold(ask decision.Ask, ttl time.Duration) Hold {
	r := ask.Record
	decision.Scrub(&r)
	targets := r.Facts.Targets(r.Unbound)
	omitted := max(0, len(targets)-maxRecipients)
	recipients := []string{}
	for _, target := range targets[:len(targets)-omitted] {
		recipients = append(recipients, target.Value)
	}
	r.Unbound = r.Unbound[:min(len(r.Unbound), maxRecipients)]
	if r.Facts != nil && omitted > 0 { // Scrub made it a copy
		r.Facts.Recipients = slices.DeleteFunc(r.Facts.Recipients, func(to decision.Recipient) bool { return !slices.Contains(recipients, to.Value) })
	}
	now, scopes := time.Now().UTC(), scopesOf(ask)
	return Hold{
		Format: format, ID: r.ID, State: decision.Hold, Opened: now, Expires: now.Add(ttl),
		Task: r.Task, Trace: r.Trace, Parent: r.Parent, Tool: r.Facts.Name(), Recipients: recipients, Omitted: omitted, Decision: r.Decision, Facts: r.Facts,
		Amount: ask.Amount, Approvers: ask.Approvers, Evidence: clipped(ask.Evidence), Key: ask.Key, Scope: scopes[len(scopes)-1], Rerun: rerunKey(ask),
	}
}

func scopesOf(ask decision.Ask) []string {
	if len(ask.Scopes) == 0 {
		return []string{""}
	}
	return ask.Scopes
}

// Get returns a hold, pending or lately answered.
func (q *Queue) Get(ctx context.Context, id string) (Hold, error) {
	h, err := q.get(ctx, id)
	if err != nil {
		return Hold{}, err
	}
	err = q.addEvidence(ctx, &h)
	return h, err
}

// get returns a hold without its evidence. One whose time is up expires here.
func (q *Queue) get(ctx context.Context, id string) (Hold, error) {
	for {
		values, err := q.store.Get(ctx, q.holds(), id)
		if err != nil {
			return Hold{}, err
		}
		h, err := q.decode(id, values[0])
		if err != nil || !h.overdue() {
			return h, err
		}
		if _, err := q.move(ctx, h, answer{state: decision.Expired}); err != nil {
			return Hold{}, err
		}
	}
}

func (q *Queue) decode(id string, value []byte) (Hold, error) {
	if value == nil {
		return Hold{}, ErrUnknown
	}
	h := Hold{stored: value}
	if err := json.Unmarshal(value, &h); err != nil || h.Format < 1 || h.Format > format {
		return Hold{}, fmt.Errorf("%w: %s", ErrUnknown, q.damaged("hold", id))
	}
	// A team's sidecars write these values, so where one is stored says whose and which it is.
	h.ID, h.Team = id, q.team
	return h, nil
}

// damaged says that a stored value cannot be read, and logs that once. The value is left as it is.
func (q *Queue) damaged(what, id string) string {
	text := fmt.Sprintf("%s %.40q is damaged, or not stored in format 1 to %d", what, id, format)
	if _, first := q.reported.GetOrPut(text, 0, func() bool { return true }); first {
		q.logFailure("", "", "store-damaged", errors.New(text))
	}
	return text
}

// insert stores a new hold, and its evidence apart.
func (q *Queue) insert(ctx context.Context, h *Hold) error {
	bare := *h
	bare.Evidence = decision.Evidence{}
	h.stored = encode(bare)
	if err := q.store.Put(ctx, q.evidence(), map[string][]byte{h.ID: encode(h.Evidence)}); err != nil {
		return err
	}
	return q.store.Put(ctx, q.holds(), map[string][]byte{h.ID: h.stored})
}

// replace stores next in place of h, unless someone else changed h first. The zero hold deletes it.
func (q *Queue) replace(ctx context.Context, h, next Hold) (won bool, err error) {
	var value []byte
	if next.ID != "" {
		value = encode(next)
	}
	if won, err = q.store.Swap(ctx, q.holds(), h.ID, h.stored, value); !won || err != nil {
		return false, err
	}
	if !next.IsOpen() {
		q.eraseEvidence(ctx, h)
	}
	q.noteChange(ctx, h.ID)
	return true, nil
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // plain data always encodes
	return data
}

// IsOpen reports whether a call may yet be released through the hold.
func (h Hold) IsOpen() bool { return h.State == decision.Hold || h.State == decision.Approved }

// Waiting reports whether an agent is waiting for the answer now.
func (h Hold) Waiting() bool { return h.IsOpen() && time.Now().Before(h.Waits) }

func (h Hold) overdue() bool { return h.IsOpen() && !time.Now().Before(h.Expires) }

// Version differs whenever what people are told of the hold does.
func (h Hold) Version() string {
	return slotKey(string(h.State), fmt.Sprint(h.First.Name, h.Waiting(), h.Waits.Unix()))[:8]
}

// Kind is equal for holds that are alike: one tool, and the same first recipient.
func (h Hold) Kind() string {
	return strings.Join(append([]string{h.Team, h.Tool}, h.Recipients[:min(1, len(h.Recipients))]...), "\x00")
}
