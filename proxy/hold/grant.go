package hold

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// A Scope says how far a grant reaches.
type Scope string

// The scopes, from the narrowest.
const (
	TaskScope      Scope = "task"      // this tool and these recipients, in this task
	ToolScope      Scope = "tool"      // this tool and these recipients, in any task
	RecipientScope Scope = "recipient" // these recipients, by any tool of this class
)

// MaxGrant is the longest that a grant lasts. What should last longer belongs
// in the policy, where it is reviewed.
const MaxGrant = 90 * 24 * time.Hour

// ErrTerms means that a grant's scope or length cannot be given.
var ErrTerms = errors.New("the grant cannot be given")

// A Grant answers in advance the holds that are like the one it was given on.
type Grant struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Scope  Scope  `json:"scope"`
	// Rules are the objections that it lifts. Any other still holds a call.
	Rules      []string       `json:"rules"`
	Recipients []string       `json:"recipients"`
	Class      decision.Class `json:"class"`
	Tool       string         `json:"tool,omitempty"`
	// Since is the point in a conversation from which a task's grant counts.
	Since   string    `json:"since,omitempty"`
	Hold    string    `json:"hold"`
	By      string    `json:"by"`
	Given   time.Time `json:"given"`
	Expires time.Time `json:"expires"`
}

func grants() store.Table {
	return store.Table{Name: "grants", TTL: MaxGrant, Sharing: store.Central}
}

// subjects are the recipients that a hold is about: the unbound ones, unless a
// rule objects to the call as a whole.
func (h Hold) subjects() []string {
	if len(h.Unbound) == 0 || len(h.Also) > 0 {
		return h.Recipients
	}
	return h.Unbound
}

// covers reports whether the grant answers a hold in a conversation that has
// passed through the given scopes.
func (g Grant) covers(h Hold, scopes []string) bool {
	return h.Omitted == 0 && g.Class == h.Class && within(h.Rules(), g.Rules) && within(h.subjects(), g.Recipients) &&
		(g.Scope == RecipientScope && len(h.subjects()) > 0 || g.Tool == h.Tool) &&
		(g.Scope != TaskScope || slices.Contains(scopes, g.Since))
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// Grant releases a pending hold, and those like it for as long as is given.
func (d *Desk) Grant(ctx context.Context, id, by string, scope Scope, length time.Duration) (Grant, error) {
	h, err := d.Get(ctx, id)
	if err != nil {
		return Grant{}, err
	}
	g, err := newGrant(h, by, scope, length)
	if err != nil {
		return Grant{}, err
	}
	value, err := json.Marshal(g)
	if err != nil {
		return Grant{}, err
	}
	// The hold ends first, so that no grant comes of one that was denied.
	if _, err := d.end(ctx, id, g.answer(by)); err != nil {
		return Grant{}, err
	}
	if err := d.store.Put(ctx, grants(), map[string][]byte{g.ID: value}); err != nil {
		return Grant{}, err
	}
	pending, err := d.Pending(ctx)
	for _, other := range pending {
		if g.covers(other, []string{other.Scope}) {
			_, moveErr := d.move(ctx, other, g.answer(""))
			err = errors.Join(err, moveErr)
		}
	}
	return g, err
}

func newGrant(h Hold, by string, scope Scope, length time.Duration) (Grant, error) {
	now := time.Now().UTC()
	g := Grant{
		Format: format, ID: decision.NewID(), Scope: scope, Rules: h.Rules(), Recipients: h.subjects(),
		Class: h.Class, Tool: h.Tool, Hold: h.ID, By: by, Given: now, Expires: now.Add(length),
	}
	switch {
	case length <= 0 || length > MaxGrant:
		return g, fmt.Errorf("%w: it must last more than 0s and at most %s, not %s", ErrTerms, MaxGrant, length)
	case h.Omitted > 0:
		return g, fmt.Errorf("%w: the call has more than %d recipients, so it can only be approved once", ErrTerms, maxTargets)
	case scope == TaskScope:
		g.Since = h.Scope
	case scope == RecipientScope && len(g.Recipients) == 0:
		return g, fmt.Errorf("%w: the call has no recipient, so choose the scope %s or %s", ErrTerms, TaskScope, ToolScope)
	case scope == RecipientScope:
		g.Tool = ""
	case scope != ToolScope:
		return g, fmt.Errorf("%w: the scope must be %s, %s or %s, not %q", ErrTerms, TaskScope, ToolScope, RecipientScope, scope)
	}
	return g, nil
}

// Grants returns the grants in force, oldest first.
func (d *Desk) Grants(ctx context.Context) ([]Grant, error) {
	values, err := d.store.List(ctx, grants())
	if err != nil {
		return nil, err
	}
	list := []Grant{}
	for id, value := range values {
		var g Grant
		if err := json.Unmarshal(value, &g); err != nil || g.Format != format {
			return nil, errors.Join(fmt.Errorf("grant %s is not stored in format %d", id, format), err)
		}
		if time.Now().Before(g.Expires) {
			list = append(list, g)
		} else if _, err := d.store.Swap(ctx, grants(), id, value, nil); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(list, func(a, b Grant) int { return a.Given.Compare(b.Given) })
	return list, nil
}

// Revoke ends a grant.
func (d *Desk) Revoke(ctx context.Context, id, by string) error {
	values, err := d.store.Get(ctx, grants(), id)
	if err != nil {
		return err
	}
	if values[0] == nil {
		return ErrUnknown
	}
	won, err := d.store.Swap(ctx, grants(), id, values[0], nil)
	if won {
		d.log.Write(&decision.Record{
			Layer: decision.Review, Decision: decision.Decision{Verdict: revoked, Rule: string(decision.Grant)},
			Of: gjson.GetBytes(values[0], "hold").Str, By: by, Grant: id,
		})
	}
	return err
}
