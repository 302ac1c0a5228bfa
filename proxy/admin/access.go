package admin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/inspect/decision"
	"belay/inspect/store"
)

// A role is what a person may do in a team. Each may do all that the one before may.
type role int

const (
	viewer   role = iota + 1 // sees holds, grants and stories
	approver                 // approves, denies, withdraws and revokes
	admin                    // gives grants
)

func (r role) String() string { return [...]string{"", "viewer", "approver", "admin"}[r] }

// A user is a person, and the groups that the identity provider puts them in.
type user struct {
	decision.Person
	Groups []string `json:"groups,omitempty"`
}

const maxName = 200

// unproved is someone who has the shared token, under the name that they gave.
func unproved(name string) user {
	name = fmt.Sprintf("%.*s", maxName, cmp.Or(strings.TrimSpace(name), "admin"))
	return user{Person: decision.Person{Name: name, Identity: decision.Unproved}}
}

// access is BELAY_CONSOLE_ACCESS.
type access struct {
	// The groups at the top have their role in every team.
	groups `yaml:",inline"`
	Teams  map[string]teamAccess `yaml:"teams"`
	// SlackUsers maps a member id to who that is.
	SlackUsers map[string]slackUser `yaml:"slack_users"`
}

type groups struct {
	Viewers   list `yaml:"viewers"`
	Approvers list `yaml:"approvers"`
	Admins    list `yaml:"admins"`
}

type teamAccess struct {
	groups  `yaml:",inline"`
	Channel string `yaml:"slack_channel"`
}

type slackUser struct {
	Name   string `yaml:"name"`
	Groups list   `yaml:"groups"`
}

// A list may be written as its one item.
type list []string

func (l *list) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*l = list{n.Value}
		return nil
	}
	return n.Decode((*[]string)(l))
}

var goTypeName = regexp.MustCompile(`(?m) (in type|into) \S+$`)

func readAccess(text string) (a access, _ error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&a); err != nil && !errors.Is(err, io.EOF) {
		return a, fmt.Errorf("%s (the keys are viewers, approvers, admins, teams and slack_users, and in a team the first three and slack_channel)",
			goTypeName.ReplaceAllString(err.Error(), ""))
	}
	if len(a.Teams) == 0 {
		return a, errors.New(`name at least one team, as in "teams: {claims: {approvers: [claims-leads]}}"`)
	}
	for id, u := range a.SlackUsers {
		if u.Name == "" {
			return a, fmt.Errorf("the Slack user %s needs the name under which they sign in", id)
		}
	}
	for name := range a.Teams {
		if err := store.CheckTeam(name); err != nil {
			return a, err
		}
	}
	return a, nil
}

func (a access) teamNames() []string { return slices.Sorted(maps.Keys(a.Teams)) }

// roleOf returns zero for a team that the user is not in.
func (a access) roleOf(u user, team string) role {
	if a.Teams == nil { // a sidecar, whose token may do anything
		return admin
	}
	return max(a.of(u), a.Teams[team].of(u))
}

func (g groups) of(u user) (r role) {
	for i, names := range []list{g.Viewers, g.Approvers, g.Admins} {
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(u.Groups, name) }) {
			r = viewer + role(i)
		}
	}
	return r
}
