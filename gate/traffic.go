package gate

import (
	"errors"
	"slices"
	"time"

	"belay/gate/replay"
	"belay/gate/report"
	"belay/gate/scorecard"
	"belay/inspect/decision"
	"belay/inspect/policy"
)

// maxChanges is how many changed decisions a scorecard lists.
const maxChanges = 200

// traffic replays logs under the candidate's policy, and reads from them the
// metrics that only people's answers can give.
func traffic(cfg policy.Config, logs decision.Logs) (*scorecard.Traffic, error) {
	if slices.Contains(logs.Paths, "-") {
		return nil, errors.New("the gate reads its logs twice, so it needs files and not standard input")
	}
	candidate, err := policy.New(cfg)
	if err != nil {
		return nil, err
	}
	t := new(scorecard.Traffic)
	t.Replay, err = replay.Run(candidate, new(logs), func(change replay.Change) {
		if len(t.Changes) < maxChanges {
			t.Changes = append(t.Changes, change)
		}
	})
	if err != nil {
		return nil, err
	}
	t.Report, err = report.Read(new(logs), 5*time.Second)
	return t, err
}
