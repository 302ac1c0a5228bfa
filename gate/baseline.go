package gate

import (
	"slices"

	"belay/gate/scorecard"
	"belay/gate/suite"
)

// fromBaseline returns the earlier runs that stand in for the current arm, and
// the cases that it must still run.
func (g *Gate) fromBaseline(cases []suite.Case) (earlier []scorecard.Run, fresh []suite.Case) {
	if g.Baseline == nil {
		return nil, cases
	}
	digests, runs := map[string]string{}, g.Baseline.Candidate.ByCase()
	for _, c := range g.Baseline.Cases {
		digests[c.ID] = c.Digest
	}
	for _, c := range cases {
		if digests[c.ID] == c.Digest() && len(runs[c.ID]) > 0 {
			earlier = append(earlier, runs[c.ID]...)
		} else {
			fresh = append(fresh, c)
		}
	}
	return earlier, fresh
}

// edits says how the suite has been changed since the baseline, if there is one.
func (g *Gate) edits() *scorecard.Edits {
	if g.Baseline == nil {
		return nil
	}
	edits, digests := new(scorecard.Edits), map[string]string{}
	for _, c := range g.Suite.Cases {
		digests[c.ID] = c.Digest()
	}
	for _, c := range g.Baseline.Cases {
		if digests[c.ID] != c.Digest {
			edits.Cases = append(edits.Cases, c.ID)
		}
	}
	if was, now := g.Baseline.Lock, g.Suite.Lock; was != nil && now != nil && len(was.Log) > 0 {
		// A change's digest covers the log so far.
		i := slices.IndexFunc(now.Log, func(c suite.Change) bool { return c.Digest == was.Log[len(was.Log)-1].Digest })
		if edits.LogLost = i < 0; i >= 0 {
			edits.Lock = now.Log[i+1:]
		}
	}
	return edits
}
