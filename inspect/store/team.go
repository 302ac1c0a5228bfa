package store

import (
	"context"
	"fmt"
	"regexp"
)

var teamName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)

// CheckTeam refuses a name that could reach into another team's keys, or past an ACL's pattern.
func CheckTeam(name string) error {
	if !teamName.MatchString(name) {
		return fmt.Errorf("%q is not a team's name: use up to 63 lower-case letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// teamPrefix follows keyPrefix in each of a team's keys, so that one ACL pattern confines its sidecars.
func teamPrefix(name string) string {
	if name == "" {
		return ""
	}
	return "team:" + name + ":"
}

// Team names the team whose keys the fleet uses, if any.
func (f *Fleet) Team() string { return f.team }

// OfTeam returns one team's part of a store that belongs to no team. Closing it does nothing.
func OfTeam(s Store, name string) Store { return teamStore{s, name} }

type teamStore struct {
	all  Store
	name string
}

func (s teamStore) Team() string { return s.name }

func (s teamStore) own(t Table) Table {
	t.Name = teamPrefix(s.name) + t.Name
	return t
}

func (s teamStore) Get(ctx context.Context, t Table, keys ...string) ([][]byte, error) {
	return s.all.Get(ctx, s.own(t), keys...)
}

func (s teamStore) Put(ctx context.Context, t Table, entries map[string][]byte) error {
	return s.all.Put(ctx, s.own(t), entries)
}

func (s teamStore) Swap(ctx context.Context, t Table, key string, old, next []byte) (bool, error) {
	return s.all.Swap(ctx, s.own(t), key, old, next)
}

func (s teamStore) List(ctx context.Context, t Table) (map[string][]byte, error) {
	return s.all.List(ctx, s.own(t))
}

func (teamStore) Close() error { return nil }
