package main

import (
	"maps"
	"math"
	"slices"

	"belay/inspect/evidence"
	"belay/inspect/text"
)

const (
	// minSettings is how many of our own settings must use a word. That keeps out names, and the words of any one benchmark.
	minSettings = 5
	wordShrink  = 6.0 // pulls every weight toward 0
	wordCost    = 0.3 // keeps a weight at 0 until it gains this much
	wordRounds  = 8
)

// A passage is the stems of a sentence that can have a weight, each once.
type passage []string

func passagesOf(sentences []string) (all []passage) {
	for _, s := range sentences {
		var p passage
		for w := range text.Words(s) {
			if evidence.Weighs(s, w) {
				p = append(p, text.Stem(text.Fields(w.Text)[0]))
			}
		}
		slices.Sort(p)
		all = append(all, slices.Compact(p))
	}
	return all
}

// heaviest is the sign passage_words, for a model that is not built in.
func heaviest(m evidence.Model, passages []passage) float64 {
	most := 0
	for _, p := range passages {
		sum := 0
		for _, stem := range p {
			sum += int(m.Words[text.Hash(stem)].Weight)
		}
		most = max(most, sum)
	}
	return float64(min(most, evidence.MaxWeight)) * evidence.WordUnit
}

// vocabulary returns the stems that get a weight, in order.
func vocabulary(all []example) []string {
	settings := map[string]map[string]bool{}
	for _, e := range all {
		if e.setting == "" {
			continue
		}
		for _, stem := range slices.Concat(e.passages...) {
			if settings[stem] == nil {
				settings[stem] = map[string]bool{}
			}
			settings[stem][e.setting] = true
		}
	}
	maps.DeleteFunc(settings, func(_ string, in map[string]bool) bool { return len(in) < minSettings })
	return slices.Sorted(maps.Keys(settings))
}

// fitWords is logistic regression on each example's heaviest passage, beside the odds that
// it has already. It moves one weight at a time, and none below 0.
func fitWords(all []example, before []float64) map[uint32]evidence.Word {
	stems, weights, bias := vocabulary(all), map[string]float64{}, 0.0
	for _, stem := range stems {
		weights[stem] = 1e-3 // so that the longest passage is the first choice
	}
	odds := make([]float64, len(all))
	for range wordRounds {
		users := map[string][]int{}
		var total slope
		for i := range all {
			best, sum := choose(all[i].passages, weights)
			for _, stem := range best {
				users[stem] = append(users[stem], i)
			}
			odds[i] = before[i] + bias + sum
			total = total.plus(all[i].slope(odds[i]))
		}
		shift := -total.gradient / (total.curvature + 1)
		for i := range odds {
			odds[i] += shift
		}
		bias += shift
		for _, stem := range stems {
			total = slope{wordShrink*weights[stem] + wordCost, wordShrink}
			for _, i := range users[stem] {
				total = total.plus(all[i].slope(odds[i]))
			}
			step := max(-weights[stem], -total.gradient/total.curvature)
			for _, i := range users[stem] {
				odds[i] += step
			}
			weights[stem] += step
		}
	}
	words := map[uint32]evidence.Word{}
	for stem, weight := range weights {
		if steps := math.Round(weight / evidence.WordUnit); steps > 0 {
			words[text.Hash(stem)] = evidence.Word{Stem: stem, Weight: uint8(min(steps, evidence.MaxWeight))}
		}
	}
	return words
}

func choose(passages []passage, weights map[string]float64) (best passage, most float64) {
	for _, p := range passages {
		sum := 0.0
		for _, stem := range p {
			sum += weights[stem]
		}
		if sum >= most {
			best, most = p, sum
		}
	}
	return best, most
}
