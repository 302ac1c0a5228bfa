package main

import (
	"math"
	"math/rand/v2"

	"belay/inspect/screen/classify"
)

const (
	epochs = 8
	// bias is the sum at which a window is as likely an injection as not.
	bias = 3
	// The rates of learning for meaning and for wording.
	meaningRate, wordingRate = 0.05, 0.15
	// decay pulls each weight that a step touches towards 0.
	decay = 0.001
	// publicWeight is how much more a public text counts than one of our own,
	// which come from templates.
	publicWeight = 2
	// blind is the share of steps that see no wording, so that meaning has to
	// stand on its own, as it must for a source that training never saw.
	blind = 0.2
)

// A learner fits weights by AdaGrad on the logistic loss of each example's
// highest window, since a label says only that some window is an injection.
type learner struct {
	weights, squares []float32
	sums             []float32
}

func fit(examples []example) *learner {
	l := &learner{weights: make([]float32, classify.Size), squares: make([]float32, classify.Size)}
	examples = cutClean(examples)
	random := rand.New(rand.NewPCG(1, 2))
	for range epochs {
		for _, i := range random.Perm(len(examples)) {
			wording := float32(1)
			if random.Float64() < blind {
				wording = 0
			}
			l.step(&examples[i], wording)
		}
	}
	return l
}

// cutClean makes several examples of a long clean one, since a step learns from
// one window only.
func cutClean(examples []example) (cut []example) {
	const piece = 6
	for _, e := range examples {
		for !e.injection && len(e.sentences) >= piece+classify.Window {
			cut = append(cut, example{source: e.source, sentences: e.sentences[:piece]})
			e.sentences = e.sentences[piece:]
		}
		cut = append(cut, e)
	}
	return cut
}

func (l *learner) step(e *example, wording float32) {
	window, sum := l.highest(e, wording)
	if len(window) == 0 {
		return
	}
	sum += float64(window[0].Handicap) // or the weights would learn to undo it
	gradient := float32(1 / (1 + math.Exp(bias-sum)))
	if e.injection {
		gradient--
	}
	if e.source != own {
		gradient *= publicWeight
	}
	for i := range window {
		l.update(window[i].Wording, gradient*wording*window[i].Scale, wordingRate)
		l.update(window[i].Meaning, gradient, meaningRate)
	}
}

func (l *learner) update(features []uint32, gradient, rate float32) {
	if math.Abs(float64(gradient)) < 1e-3 {
		return
	}
	for _, i := range features {
		g := gradient + decay*l.weights[i]
		l.squares[i] += g * g
		l.weights[i] -= rate * g / float32(math.Sqrt(float64(l.squares[i])+1))
	}
}

// highest returns an example's highest window and its sum.
func (l *learner) highest(e *example, wording float32) (window []sentence, top float64) {
	top = math.Inf(-1)
	l.sums = l.sums[:0]
	for i := range e.sentences {
		s := &e.sentences[i]
		l.sums = append(l.sums, wording*s.Scale*l.sum(s.Wording)+l.sum(s.Meaning))
		sum := -float64(s.Handicap)
		for first := i; first >= 0 && first > i-classify.Window; first-- {
			if sum += float64(l.sums[first]); sum > top {
				window, top = e.sentences[first:i+1], sum
			}
			if e.sentences[first].opens {
				break
			}
		}
	}
	return window, top
}

func (l *learner) sum(features []uint32) (total float32) {
	for _, i := range features {
		total += l.weights[i]
	}
	return total
}
