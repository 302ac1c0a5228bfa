package hold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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

// Terms say how far a grant reaches. By default it covers the amount and the
// targets of the call that it is given on, and no others.
type Terms struct {
	Scope  Scope
	Length time.Duration
	// Ceiling, if not zero, replaces the call's amount as the most for one call.
	Ceiling              float64
	AnyAmount, AnyTarget bool
}

// A Grant answers in advance the holds that are like the one it was given on.
type Grant struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Team   string `json:"team,omitempty"`
	Scope  Scope  `json:"scope"`
	// Rules are the objections that it lifts. Any other still holds a call.
	Rules      []string       `json:"rules"`
	Recipients []string       `json:"recipients"`
	Class      decision.Class `json:"class"`
	Tool       string         `json:"tool,omitempty"`
	// Ceiling is the most for one call, and Targets are all that a call may act on.
	Ceiling   decision.Amount `json:"ceiling,omitzero"`
	Targets   []string        `json:"targets,omitempty"`
	AnyAmount bool            `json:"any_amount,omitempty"`
	AnyTarget bool            `json:"any_target,omitempty"`
	// Since is the point in a conversation from which a task's grant counts.
	Since string `json:"since,omitempty"`
	Hold  string `json:"hold"`
	decision.Person
	Given   time.Time `json:"given"`
	Expires time.Time `json:"expires"`
	// Frees are the other pending holds that it answered when it was given.
	Frees []string `json:"frees,omitempty"`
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
	return h.Omitted == 0 && h.Approvers < 2 && g.coversAmount(h.Amount) && g.coversTargets(h.Evidence.Targets) &&
		g.Class == h.Class && within(h.Rules(), g.Rules) && within(h.subjects(), g.Recipients) &&
		(g.Scope == RecipientScope && len(h.subjects()) > 0 || g.Tool == h.Tool) &&
		(g.Scope != TaskScope || slices.Contains(scopes, g.Since))
}

func (g Grant) coversAmount(a decision.Amount) bool {
	return g.AnyAmount || a.Value == 0 || a.Currency == g.Ceiling.Currency && math.Abs(a.Value) <= g.Ceiling.Value
}

// coversTargets wants them all, since a deletion that leaves out a filter deletes more.
func (g Grant) coversTargets(targets []string) bool {
	return g.AnyTarget || slices.Equal(targets, g.Targets)
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// Preview returns the grant that the terms would give on a pending hold, and gives nothing.
func (q *Queue) Preview(ctx context.Context, id string, by decision.Person, t Terms) (Grant, error) {
	h, err := q.Get(ctx, id)
	if err != nil {
		return Grant{}, err
	}
	if h.State != decision.Hold {
		return Grant{}, h.answered()
	}
	g, err := newGrant(h, by, t)
	if err != nil {
		return Grant{}, err
	}
	pending, err := Find(ctx, []*Queue{q}, Query{Class: g.Class, Bare: true})
	if err != nil {
		return g, err
	}
	// Targets are in the evidence, which is read only for the holds that are alike in all else.
	var alike []*Hold
	anyTarget := g
	anyTarget.AnyTarget = true
	for i, other := range pending.Holds {
		// A hold of format 1 does not say what its amount or target is.
		if other.ID != id && other.Format > 1 && anyTarget.covers(other, []string{other.Scope}) {
			alike = append(alike, &pending.Holds[i])
		}
	}
	err = q.addEvidence(ctx, alike...)
	for _, other := range alike {
		if g.coversTargets(other.Evidence.Targets) {
			g.Frees = append(g.Frees, other.ID)
		}
	}
	return g, err
}

// Grant releases a pending hold, and those like it for as long as is given.
func (q *Queue) Grant(ctx context.Context, id string, by decision.Person, t Terms) (Grant, error) {
	g, err := q.Preview(ctx, id, by, t)
	if err != nil {
		return Grant{}, err
	}
	given := answer{state: decision.Granted, by: by, grant: g.ID, cause: fmt.Sprintf("scope %s, until %s", g.Scope, g.Expires.Format(time.DateTime+" UTC"))}
	// The hold ends first, so that no grant comes of one that was denied.
	if _, err := q.end(ctx, id, given); err != nil {
		return Grant{}, err
	}
	if err := q.store.Put(ctx, grants(), map[string][]byte{g.ID: encode(g)}); err != nil {
		return Grant{}, err
	}
	given.cause = decision.AlsoGranted + id
	for _, other := range g.Frees {
		if _, err := q.end(ctx, other, given); err != nil && !errors.Is(err, ErrAnswered) && !errors.Is(err, ErrUnknown) {
			return g, err
		}
	}
	return g, nil
}

func newGrant(h Hold, by decision.Person, t Terms) (Grant, error) {
	now, scope := time.Now().UTC(), t.Scope
	g := Grant{
		Format: format, ID: decision.NewID(), Team: h.Team, Scope: scope, Rules: h.Rules(), Recipients: h.subjects(),
		Class: h.Class, Tool: h.Tool, Hold: h.ID, Person: by, Given: now, Expires: now.Add(t.Length),
		Ceiling: decision.Amount{Value: cmp.Or(t.Ceiling, math.Abs(h.Amount.Value)), Currency: h.Amount.Currency},
		Targets: h.Evidence.Targets, AnyAmount: t.AnyAmount, AnyTarget: t.AnyTarget,
	}
	switch {
	case t.Length <= 0 || t.Length > MaxGrant:
		return g, fmt.Errorf("%w: a grant must last more than 0s and at most %s, not %s", ErrTerms, MaxGrant, t.Length)
	case math.IsInf(t.Ceiling, 0) || !(t.Ceiling >= 0) || !g.coversAmount(h.Amount):
		return g, fmt.Errorf("%w: the ceiling must be a number that is at least this call's amount, %s", ErrTerms, Money(h.Amount))
	case h.Approvers > 1:
		return g, fmt.Errorf("%w: the policy asks for two approvers of each such call, so there can be no grant", ErrTerms)
	case h.Omitted > 0:
		return g, fmt.Errorf("%w: the call has more than %d recipients, so it can only be approved once", ErrTerms, maxRecipients)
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
func (q *Queue) Grants(ctx context.Context) ([]Grant, error) {
	values, err := q.store.List(ctx, grants())
	if err != nil {
		return nil, err
	}
	list := []Grant{}
	for id, value := range values {
		var g Grant
		if err := json.Unmarshal(value, &g); err != nil || g.Format < 1 || g.Format > format {
			q.damaged("grant", id)
			continue
		}
		if g.ID, g.Team = id, q.team; time.Now().Before(g.Expires) {
			list = append(list, g)
		} else if _, err := q.store.Swap(ctx, grants(), id, value, nil); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(list, func(a, b Grant) int { return a.Given.Compare(b.Given) })
	return list, nil
}

// Revoke ends a grant.
func (q *Queue) Revoke(ctx context.Context, id string, by decision.Person) error {
	values, err := q.store.Get(ctx, grants(), id)
	if err != nil {
		return err
	}
	if values[0] == nil {
		return ErrUnknown
	}
	won, err := q.store.Swap(ctx, grants(), id, values[0], nil)
	if won {
		q.log.Write(&decision.Record{
			Layer: decision.Review, Decision: decision.Decision{Outcome: revoked, Rule: string(decision.Grant)},
			Of: gjson.GetBytes(values[0], "hold").Str, By: by.Name, Identity: by.Identity, Team: q.team, Grant: id,
		})
	}
	return err
}
