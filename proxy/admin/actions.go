package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/proxy/hold"
	"belay/proxy/story"
)

// Terms are the optional body of an answer.
type Terms struct {
	// By is who answers with the shared token. Someone who has signed in answers as themselves.
	By string `json:"by,omitempty"`
	// Scope and For are a grant's reach and length, such as "tool" and "24h".
	Scope hold.Scope `json:"scope,omitempty"`
	For   string     `json:"for,omitempty"`
	// Ceiling, AnyAmount and AnyTarget widen a grant past the call that it is given on.
	Ceiling   float64 `json:"ceiling,omitempty"`
	AnyAmount bool    `json:"any_amount,omitempty"`
	AnyTarget bool    `json:"any_target,omitempty"`
	// DryRun returns the grant without giving it.
	DryRun bool `json:"dry_run,omitempty"`
	// IDs are the holds of a bulk denial.
	IDs []string `json:"ids,omitempty"`
}

func (c *Console) require(u user, team string, need role) error {
	switch has := c.access.roleOf(u, team); {
	case has == 0:
		return fmt.Errorf("%w: %s is not in the team %s", errRole, u.Name, team)
	case has < need:
		return fmt.Errorf("%w: it takes the role %s in the team %s, and %s has the role %s", errRole, need, team, u.Name, has)
	}
	return nil
}

// teamsOf returns the teams that a user may see, or only the one that is named.
func (c *Console) teamsOf(u user, name string) ([]Team, error) {
	teams := slices.DeleteFunc(slices.Clone(c.teams), func(t Team) bool { return c.access.roleOf(u, t.Name) == 0 || name != "" && name != t.Name })
	if len(teams) == 0 {
		return nil, fmt.Errorf("%w: %s has no role in %s", errRole, u.Name, cmp.Or(name, "any team"))
	}
	return teams, nil
}

func (c *Console) find(ctx context.Context, u user, team string, query hold.Query) (hold.Found, error) {
	teams, err := c.teamsOf(u, team)
	if err != nil {
		return hold.Found{}, err
	}
	queues := make([]*hold.Queue, len(teams))
	for i, t := range teams {
		queues[i] = t.Holds
	}
	return hold.Find(ctx, queues, query)
}

// get returns a hold and its team, if the user has the role there.
func (c *Console) get(ctx context.Context, u user, id string, need role) (hold.Hold, Team, error) {
	// The user's own teams come first. The others are searched only to answer 403 and not 404.
	teams := slices.SortedStableFunc(slices.Values(c.teams), func(a, b Team) int { return int(c.access.roleOf(u, b.Name) - c.access.roleOf(u, a.Name)) })
	for _, t := range teams {
		if h, err := t.Holds.Get(ctx, id); !errors.Is(err, hold.ErrUnknown) {
			if err = cmp.Or(c.require(u, t.Name, need), err); err != nil {
				return hold.Hold{}, Team{}, err
			}
			return h, t, nil
		}
	}
	return hold.Hold{}, Team{}, hold.ErrUnknown
}

// answer approves or denies a hold, or withdraws its approval.
func (c *Console) answer(ctx context.Context, u user, id, action string) (hold.Hold, error) {
	// An answer that was given is carried through, even if its client leaves.
	ctx = context.WithoutCancel(ctx)
	_, team, err := c.get(ctx, u, id, approver)
	switch {
	case err != nil:
		return hold.Hold{}, err
	case action == "approve":
		return team.Holds.Approve(ctx, id, u.Person)
	case action == "deny":
		return team.Holds.Deny(ctx, id, u.Person)
	case action == "withdraw":
		return team.Holds.Withdraw(ctx, id, u.Person)
	}
	return hold.Hold{}, errAction
}

// Denials is the result of a bulk denial.
type Denials struct {
	Denied []string `json:"denied"`
	// Failed says why each other hold was left as it was.
	Failed map[string]string `json:"failed,omitempty"`
}

func (c *Console) denyAll(ctx context.Context, u user, ids []string) Denials {
	result := Denials{Denied: []string{}, Failed: map[string]string{}}
	for _, id := range ids {
		if _, err := c.answer(ctx, u, id, "deny"); err != nil {
			result.Failed[id] = err.Error()
		} else {
			result.Denied = append(result.Denied, id)
		}
	}
	return result
}

func (c *Console) grant(ctx context.Context, u user, id string, t Terms) (hold.Grant, error) {
	ctx = context.WithoutCancel(ctx)
	_, team, err := c.get(ctx, u, id, admin)
	if err != nil {
		return hold.Grant{}, err
	}
	terms := hold.Terms{Scope: cmp.Or(t.Scope, hold.TaskScope), Ceiling: t.Ceiling, AnyAmount: t.AnyAmount, AnyTarget: t.AnyTarget}
	if terms.Length, err = decision.ParsePeriod(cmp.Or(t.For, "1h")); err != nil {
		return hold.Grant{}, fmt.Errorf("%w: %w", hold.ErrTerms, err)
	}
	if t.DryRun {
		return team.Holds.Preview(ctx, id, u.Person, terms)
	}
	return team.Holds.Grant(ctx, id, u.Person, terms)
}

// gather joins what each of a user's teams has.
func gather[T any](c *Console, u user, team string, of func(Team) ([]T, error)) ([]T, error) {
	teams, err := c.teamsOf(u, team)
	all := []T{}
	for _, t := range teams {
		some, err := of(t)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, err
}

func (c *Console) grants(ctx context.Context, u user, team string) ([]hold.Grant, error) {
	return gather(c, u, team, func(t Team) ([]hold.Grant, error) { return t.Holds.Grants(ctx) })
}

func (c *Console) revoke(ctx context.Context, u user, id string) error {
	for _, t := range c.teams {
		grants, err := t.Holds.Grants(ctx)
		// A failure to list another team's grants must not keep this one from being revoked.
		if err != nil && c.access.roleOf(u, t.Name) > 0 {
			return err
		}
		if slices.ContainsFunc(grants, func(g hold.Grant) bool { return g.ID == id }) {
			if err := c.require(u, t.Name, approver); err != nil {
				return err
			}
			return t.Holds.Revoke(ctx, id, u.Person)
		}
	}
	return hold.ErrUnknown
}

func (c *Console) story(ctx context.Context, u user, team, task string) ([]story.Step, error) {
	steps, err := gather(c, u, team, func(t Team) ([]story.Step, error) { return t.Stories.Steps(ctx, task) })
	if err == nil && len(steps) == 0 {
		err = errNoStory
	}
	return steps, err
}

// A day is one team's counts on one date in UTC.
type day struct {
	Team string `json:"team,omitempty"`
	Date string `json:"date"`
	story.Counts
}

// overview returns the latest days first.
func (c *Console) overview(ctx context.Context, u user, team string) ([]day, error) {
	days, err := gather(c, u, team, func(t Team) (days []day, _ error) {
		counts, err := t.Stories.Days(ctx)
		for date, sum := range counts {
			days = append(days, day{t.Name, date, sum})
		}
		return days, err
	})
	slices.SortStableFunc(days, func(a, b day) int { return strings.Compare(b.Date, a.Date) })
	return days, err
}
