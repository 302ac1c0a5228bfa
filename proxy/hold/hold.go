package hold

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/canary"
	"belay/inspect/decision"
	"belay/inspect/store"
)

// format is the version of the stored holds and grants.
const format = 1

// Spent is the state of a hold whose approval has released a call.
const Spent decision.Verdict = "spent"

const (
	// failed is the verdict of a record about a fault at the desk.
	failed decision.Verdict = "failed"
	// revoked is the verdict of a record about the end of a grant.
	revoked decision.Verdict = "revoked"
)

// The reasons why a hold or a grant cannot be acted on.
var (
	ErrUnknown  = errors.New("there is no such hold or grant")
	ErrAnswered = errors.New("the hold is no longer pending")
)

// A Hold is a call that was put to a person. All its text is untrusted.
type Hold struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// State is "hold" while it is pending, and then how it ended.
	State   decision.Verdict `json:"state"`
	By      string           `json:"by,omitempty"`
	Opened  time.Time        `json:"opened"`
	Expires time.Time        `json:"expires"`
	Task    string           `json:"task,omitempty"`
	Trace   string           `json:"trace,omitempty"`
	Tool    string           `json:"tool"`
	// Pod is the host name of the belay that opened it, in a fleet.
	Pod string `json:"pod,omitempty"`
	// Recipients is everyone that the call sends to, the unbound first. Omitted
	// counts those past the most that a hold keeps.
	Recipients []string `json:"recipients"`
	Omitted    int      `json:"omitted,omitempty"`
	decision.Decision
	Facts *decision.Facts `json:"facts,omitempty"`
	// Evidence is dropped as soon as the hold ends.
	Evidence decision.Evidence `json:"evidence,omitzero"`
	// Key and Scope are the call and the point in its conversation.
	Key   string `json:"key"`
	Scope string `json:"scope"`

	// stored is the value to compare on a swap.
	stored []byte
}

// holds maps an id to its [Hold]. The desk expires them itself, to log it; the
// TTL clears the ended ones away.
func (d *Desk) holds() store.Table {
	return store.Table{Name: "holds", TTL: d.cfg.TTL + approvalTTL, Sharing: store.Central}
}

func newHold(ask decision.Ask, ttl time.Duration) Hold {
	r := ask.Record
	decision.Scrub(&r)
	targets := r.Facts.Targets(r.Unbound)
	omitted := max(0, len(targets)-maxTargets)
	recipients := []string{}
	for _, target := range targets[:len(targets)-omitted] {
		recipients = append(recipients, target.Value)
	}
	r.Unbound = r.Unbound[:min(len(r.Unbound), maxTargets)]
	if r.Facts != nil && omitted > 0 { // Scrub made it a copy
		r.Facts.Recipients = slices.DeleteFunc(r.Facts.Recipients, func(to decision.Recipient) bool { return !slices.Contains(recipients, to.Value) })
	}
	now, scopes := time.Now().UTC(), scopesOf(ask)
	return Hold{
		Format: format, ID: r.ID, State: decision.Hold, Opened: now, Expires: now.Add(ttl),
		Task: r.Task, Trace: r.Trace, Tool: r.Facts.Name(), Recipients: recipients, Omitted: omitted, Decision: r.Decision, Facts: r.Facts,
		Evidence: clipped(ask.Evidence), Key: ask.Key, Scope: scopes[len(scopes)-1],
	}
}

func scopesOf(ask decision.Ask) []string {
	if len(ask.Scopes) == 0 {
		return []string{""}
	}
	return ask.Scopes
}

// The most that one hold keeps.
const (
	maxTargets   = 200
	maxArguments = 32 << 10
	maxPassage   = 4 << 10
	maxPassages  = 6
)

func clipped(e decision.Evidence) decision.Evidence {
	out := decision.Evidence{Arguments: clip(e.Arguments, maxArguments), Request: clip(e.Request, maxPassage)}
	for _, p := range e.Passages[:min(len(e.Passages), maxPassages)] {
		out.Passages = append(out.Passages, decision.Excerpt{Tool: decision.Scrubbed(p.Tool), Text: clip(p.Text, maxPassage)})
	}
	return out
}

// clip masks cards and keeps both ends of a long text, saying what it left out.
func clip(text string, limit int) string {
	if text = canary.MaskCards(text); len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s\n[%d bytes not shown]\n%s",
		strings.ToValidUTF8(text[:limit/2], ""), len(text)-limit, strings.ToValidUTF8(text[len(text)-limit/2:], ""))
}

// Get returns a hold, pending or lately answered. One whose time is up expires
// here.
func (d *Desk) Get(ctx context.Context, id string) (Hold, error) {
	for {
		h, err := d.read(ctx, id)
		if err != nil || !h.isOpen() || time.Now().Before(h.Expires) {
			return h, err
		}
		if _, err := d.move(ctx, h, answer{state: decision.Expired}); err != nil {
			return Hold{}, err
		}
	}
}

func (d *Desk) read(ctx context.Context, id string) (Hold, error) {
	values, err := d.store.Get(ctx, d.holds(), id)
	if err != nil {
		return Hold{}, err
	}
	if values[0] == nil {
		return Hold{}, ErrUnknown
	}
	h := Hold{stored: values[0]}
	if err := json.Unmarshal(h.stored, &h); err != nil || h.Format != format {
		return Hold{}, errors.Join(fmt.Errorf("hold %s is not stored in format %d", id, format), err)
	}
	return h, nil
}

// isOpen reports whether a call may yet be released through the hold.
func (h Hold) isOpen() bool { return h.State == decision.Hold || h.State == decision.Approved }
