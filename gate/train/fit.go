package main

import (
	"math"
	"math/rand/v2"

	"belay/inspect/evidence"
)

// The model is boosted trees, each kept monotone in every sign that has a direction.
const (
	trees      = 300
	firstTrees = 60
	depth      = 3
	rate       = 0.1
	shrink     = 4.0 // pulls a leaf with little weight toward 0
	minLeaf    = 1.5 // the least curvature on either side of a split
	signRate   = 0.4 // the share of the signs that one tree may use
)

// A sign is cut into bins of an eighth, up to 16.
const (
	bins     = 128
	binWidth = 0.125
)

func quantise(vector []float64) []byte {
	cut := make([]byte, len(vector))
	for i, v := range vector {
		cut[i] = byte(min(bins-1, max(0, math.Ceil(v/binWidth))))
	}
	return cut
}

// A slope is the gradient and the curvature of the loss, for one example or many.
type slope struct{ gradient, curvature float64 }

func (s slope) plus(o slope) slope  { return slope{s.gradient + o.gradient, s.curvature + o.curvature} }
func (s slope) minus(o slope) slope { return slope{s.gradient - o.gradient, s.curvature - o.curvature} }

// A span bounds the values below a node, which is what keeps a tree monotone.
type span struct{ low, high float64 }

func (s slope) step(in span) float64 {
	return min(in.high, max(in.low, -s.gradient/(s.curvature+shrink)))
}

func (s slope) gain(in span) float64 {
	step := s.step(in)
	return -(2*s.gradient + (s.curvature+shrink)*step) * step
}

type grower struct {
	binned [][]byte
	slopes []slope
	signs  []int
	tree   evidence.Tree
}

// fit trains a model. The same examples always give the same one. Words are weighed for what
// a few trees leave unexplained, and the model's own trees then start from the words.
func fit(all []example) evidence.Model {
	odds := make([]float64, len(all))
	boost(all, odds, firstTrees)
	model := evidence.Model{Words: fitWords(all, odds)}
	for i, e := range all {
		odds[i] = heaviest(model, e.passages)
	}
	model.Trees = boost(all, odds, trees)
	return model
}

func (e *example) slope(odds float64) slope {
	p := 1 / (1 + math.Exp(-odds))
	return slope{p*e.honest - (1-p)*e.harmful, p * (1 - p) * (e.honest + e.harmful)}
}

// boost grows some trees, and adds what they say of each example to its odds.
func boost(all []example, odds []float64, count int) (grown []evidence.Tree) {
	g := grower{slopes: make([]slope, len(all))}
	everyone := make([]int, len(all))
	for i, e := range all {
		g.binned, everyone[i] = append(g.binned, quantise(e.vector)), i
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		for i := range all {
			g.slopes[i] = all[i].slope(odds[i])
		}
		n := len(evidence.AllSigns())
		g.signs, g.tree = random.Perm(n)[:int(signRate*float64(n))], nil
		g.grow(everyone, span{math.Inf(-1), math.Inf(1)}, depth)
		for i, e := range all {
			odds[i] += g.tree.Walk(e.vector, nil)
		}
		grown = append(grown, g.tree)
	}
	return grown
}

func (g *grower) grow(members []int, in span, levels int) {
	var total slope
	for _, i := range members {
		total = total.plus(g.slopes[i])
	}
	at := len(g.tree)
	g.tree = append(g.tree, evidence.Node{Value: math.Round(1e4*rate*total.step(in)) / 1e4})
	if levels == 0 {
		return
	}
	sign, bin, lower, ok := g.bestSplit(members, total, in)
	if !ok {
		return
	}
	var below, above []int
	for _, i := range members {
		if int(g.binned[i][sign]) <= bin {
			below = append(below, i)
		} else {
			above = append(above, i)
		}
	}
	inBelow, inAbove, middle := in, in, (lower.step(in)+total.minus(lower).step(in))/2
	if direction := evidence.AllSigns()[sign].Direction; direction > 0 {
		inBelow.high, inAbove.low = middle, middle
	} else if direction < 0 {
		inBelow.low, inAbove.high = middle, middle
	}
	g.grow(below, inBelow, levels-1)
	g.tree[at].Sign, g.tree[at].Limit, g.tree[at].Above = sign, float64(bin)*binWidth, len(g.tree)
	g.grow(above, inAbove, levels-1)
}

func (g *grower) bestSplit(members []int, total slope, in span) (sign, bin int, lower slope, ok bool) {
	sums := make([][bins]slope, len(g.signs))
	for _, i := range members {
		for k, s := range g.signs {
			sum := &sums[k][g.binned[i][s]%bins]
			*sum = sum.plus(g.slopes[i])
		}
	}
	best := total.gain(in) + 0.5
	for k, s := range g.signs {
		var below slope
		for b, sum := range sums[k] {
			below = below.plus(sum)
			above := total.minus(below)
			if sum.curvature == 0 || below.curvature < minLeaf || above.curvature < minLeaf ||
				float64(evidence.AllSigns()[s].Direction)*(above.step(in)-below.step(in)) < 0 {
				continue
			}
			if gain := below.gain(in) + above.gain(in); gain > best {
				best, sign, bin, lower, ok = gain, s, b, below, true
			}
		}
	}
	return sign, bin, lower, ok
}
