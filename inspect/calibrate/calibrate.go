// Package calibrate measures a judge, its question and its thresholds on
// labelled texts, since a decision model's scores are not probabilities that
// carry over between servers. Start at [Run].
package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/inspect/judge"
	"belay/inspect/screen"
	"belay/inspect/store"
)

// A scored text has the highest score of its passages.
type scored struct {
	Text
	score float64
}

// Run scores the texts with the decision model or classifier, or else the chat
// judge. It calls progress after each text.
func Run(c judge.Config, texts []Text, progress func()) (*Report, error) {
	if !c.Enabled() {
		return nil, errors.New("there is no judge to calibrate: set BELAY_JUDGE_URL or BELAY_CHAT_JUDGE_URL")
	}
	if c.URL != "" {
		c.ChatURL = ""
	}
	j, err := judge.New(c, &store.Memory{}) // old scores would hide a change at the server
	if err != nil {
		return nil, err
	}
	defer j.Close()

	began := time.Now()
	var results []scored
	var failures []*judge.Failure
	for _, t := range texts {
		if value, failure := score(j, t); failure != nil {
			failures = append(failures, failure)
		} else {
			results = append(results, scored{t, value})
		}
		progress()
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("%s gave no score: %w", j, failures[0])
	}
	slices.SortStableFunc(results, func(a, b scored) int { return cmp.Compare(a.score, b.score) })

	r := newReport(results, Thresholds{c.Low, c.High})
	r.Judge, r.Unscored = j.String(), len(failures)
	r.SecondsPerCall = time.Since(began).Seconds() / float64(max(j.Stats().Calls, 1))
	if len(failures) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d texts got no score and are left out. The first failure: %v", len(failures), failures[0]))
	}
	r.Warnings = append(r.Warnings, probe(j, results, r.Current.Thresholds)...)
	return r, nil
}

// score shows the judge what it would be shown in service. A text with no prose
// is never asked about, and so scores 0.
func score(j *judge.Judge, t Text) (highest float64, _ *judge.Failure) {
	ticket := j.Ask(judge.Request{Fields: screen.Examine(t.Body).Fields(), Kind: t.Kind})
	<-ticket.Done()
	for _, p := range ticket.Passages() {
		if p.Failure != nil {
			return 0, p.Failure
		}
		highest = max(highest, p.Score)
	}
	return highest, nil
}
