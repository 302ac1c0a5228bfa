package main

import (
	"math"
	"math/rand/v2"

	"belay/inspect/screen/classify"
)

const (
	epochs = 3
	rate   = 0.1
	// bias is the sum at which a window is as likely an injection as not.
	bias = 3.5
	// decay pulls each weight that a step touches towards 0.
	decay = 0.02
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

func (l *learner) step(e *example, wording float32) {
	window, sum := l.highest(e, wording)
	gradient := float32(1 / (1 + math.Exp(bias-sum)))
	if e.injection {
		gradient--
	}
	for i := range window {
		l.update(window[i].Wording, gradient*wording*window[i].Scale)
		l.update(window[i].Meaning, gradient)
	}
}

func (l *learner) update(features []uint32, gradient float32) {
	if gradient == 0 {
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
		var sum float64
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
