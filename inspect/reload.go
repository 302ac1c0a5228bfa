package inspect

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"belay/inspect/policy"
)

// Policy returns the policy in force.
func (in *Inspector) Policy() *policy.Policy { return in.policy.Load() }

// FollowPolicy puts each change of the policy's file in force until ctx ends.
// Report gets the new policy, or why the old one stays.
func (in *Inspector) FollowPolicy(ctx context.Context, report func(*policy.Policy, error)) {
	in.Policy().Watch(ctx, func(next *policy.Policy, err error) {
		if err == nil && !slices.Equal(next.Quoted(), in.Policy().Quoted()) {
			next, err = nil, errors.New("the quoted marks have changed, which takes a restart")
		}
		if err == nil && !reflect.DeepEqual(next.Secrets(), in.Policy().Secrets()) {
			next, err = nil, errors.New("the secrets have changed, which takes a restart")
		}
		if err == nil {
			in.policy.Store(next)
		}
		report(next, err)
	})
}
