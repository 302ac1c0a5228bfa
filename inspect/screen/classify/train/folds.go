package main

import (
	"maps"
	"slices"
)

// falseAlarms is the share of clean texts from unseen sources that the
// threshold lets fire.
const falseAlarms = 0.01

// A scored is the highest sum of a text whose source training did not see.
type scored struct {
	source    string
	injection bool
	sum       float64
}

// leaveSourcesOut scores each public text with a model that saw nothing of its
// source. Each fold leaves out one source of injections and some clean ones.
func leaveSourcesOut(all []example) []scored {
	fold, folds := assignFolds(all)
	var scores []scored
	for f := 1; f <= folds; f++ {
		l := fit(slices.DeleteFunc(slices.Clone(all), func(e example) bool { return fold[e.source] == f || fold[e.carrier] == f }))
		for i := range all {
			if e := &all[i]; fold[e.source] == f && e.carrier == "" {
				_, sum := l.highest(e, 1)
				scores = append(scores, scored{e.source, e.injection, sum})
			}
		}
	}
	return scores
}

// assignFolds numbers the folds from 1. Our own texts are in none.
func assignFolds(all []example) (fold map[string]int, folds int) {
	injects := map[string]bool{}
	for _, e := range all {
		if e.source != own && e.source != runs {
			injects[e.source] = injects[e.source] || e.injection
		}
	}
	fold = map[string]int{}
	var clean []string
	for _, source := range slices.Sorted(maps.Keys(injects)) {
		if injects[source] {
			folds++
			fold[source] = folds
		} else {
			clean = append(clean, source)
		}
	}
	folds = max(folds, 1)
	for i, source := range clean {
		fold[source] = 1 + i%folds
	}
	fold[runs] = folds
	return fold, folds
}

// threshold returns the sum that falseAlarms of the clean texts pass. Tool
// results seldom fire, and would lower it for all other texts.
func threshold(scores []scored) float64 {
	var clean []float64
	for _, s := range scores {
		if !s.injection && s.source != runs {
			clean = append(clean, s.sum)
		}
	}
	if len(clean) == 0 {
		return bias
	}
	slices.Sort(clean)
	return clean[int(float64(len(clean))*(1-falseAlarms))]
}
