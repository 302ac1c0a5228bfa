package gate

import (
	"maps"
	"regexp"
	"slices"

	"belay/gate/suite"
)

var (
	// A scorecard is passed around, so it gives the values only of belay's settings and of models' names.
	shownVariable  = regexp.MustCompile(`^BELAY_|MODEL$`)
	secretVariable = regexp.MustCompile(`KEY|TOKEN|SECRET|PASSWORD|URL|POLICY$`)
)

// change says how the candidate differs from the current set-up.
func change(current, candidate suite.Arm) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(current.With(candidate).Env)) {
		was, now := current.Env[name], candidate.Env[name]
		switch {
		case was == now:
		case now == "":
			changes = append(changes, name+" is no longer set")
		case !shownVariable.MatchString(name) || secretVariable.MatchString(name) || len(was+now) > 200:
			changes = append(changes, name+" has a new value")
		case was == "":
			changes = append(changes, name+" is set to "+now)
		default:
			changes = append(changes, name+" goes from "+was+" to "+now)
		}
	}
	if !slices.Equal(current.Command, candidate.Command) {
		changes = append(changes, "the agent is started by another command")
	}
	return changes
}
