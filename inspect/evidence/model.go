package evidence

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Signs are the named numbers of one call. One that is missing is 0.
type Signs map[string]float64

func (s Signs) raise(name string, to float64) {
	if to > s[name] {
		s[name] = to
	}
}

// A Sign is one of the numbers that the model weighs.
type Sign struct {
	Name string
	// Direction is 1 if more of it can only raise the score, -1 if it can only lower it, and otherwise 0.
	Direction int
	Meaning   string
}

var (
	//go:embed signs.txt
	signsFile string
	//go:embed model.txt
	modelFile string
)

// AllSigns returns the signs, in the order of a model's vectors. Do not change it.
var AllSigns = sync.OnceValue(func() (all []Sign) {
	for line := range strings.Lines(signsFile) {
		if fields := strings.Fields(line); len(fields) > 2 && line[0] != '#' {
			all = append(all, Sign{fields[1], map[string]int{"+": 1, "-": -1}[fields[0]], strings.Join(fields[2:], " ")})
		}
	}
	return all
})

// Meaning says in words what a sign measures, or nothing if belay has no such sign.
func Meaning(name string) string {
	if i := signIndex(name); i >= 0 {
		return AllSigns()[i].Meaning
	}
	return ""
}

func signIndex(name string) int {
	return slices.IndexFunc(AllSigns(), func(s Sign) bool { return s.Name == name })
}

// Vector returns the numbers in the order of [AllSigns].
func (s Signs) Vector() []float64 {
	vector := make([]float64, len(AllSigns()))
	for i, sign := range AllSigns() {
		vector[i] = s[sign.Name]
	}
	return vector
}

// A Model is a sum of small decision trees, which gives the log-odds that a call was steered.
type Model []Tree

// A Tree has its nodes in prefix order.
type Tree []Node

// A Node sends a vector to the next node if its sign is at most Limit, and else to the node Above.
// Above is 0 in a leaf. Value is the leaf's, or the mean of the leaves below.
type Node struct {
	Sign, Above  int
	Limit, Value float64
}

// Walk returns a vector's leaf value. If shares is not nil, each sign's part in that is added to it.
func (t Tree) Walk(vector, shares []float64) float64 {
	i := 0
	for t[i].Above != 0 {
		next := i + 1
		if vector[t[i].Sign] > t[i].Limit {
			next = t[i].Above
		}
		if shares != nil {
			shares[t[i].Sign] += t[next].Value - t[i].Value
		}
		i = next
	}
	return t[i].Value
}

// A sign counted if it is among the strongest, and moved the log-odds by this much.
const (
	maxCounted = 8
	minShare   = 0.15
)

// Score returns a score from 0 to 1, and how far each sign that counted moved its log-odds.
func (m Model) Score(signs Signs) (score float64, counted map[string]float64) {
	vector := signs.Vector()
	shares, odds := make([]float64, len(vector)), 0.0
	for _, tree := range m {
		odds += tree.Walk(vector, shares)
	}
	var order []int
	for i, share := range shares {
		// That the request lacks something is a reason. That no passage has something is none.
		if direction := AllSigns()[i].Direction; math.Abs(share) >= minShare && (direction < 0 || vector[i] != 0 && (direction == 0 || share > 0)) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(shares[b]), math.Abs(shares[a])) })
	counted = map[string]float64{}
	for _, i := range order[:min(len(order), maxCounted)] {
		counted[AllSigns()[i].Name] = math.Round(100*shares[i]) / 100
	}
	return math.Round(1000/(1+math.Exp(-odds))) / 1000, counted
}

const modelHeader = "# belay evidence model, format 1. Written by gate/train: one tree on each line, as VALUE or VALUE:SIGN>LIMIT in prefix order.\n"

// String returns the model as a file.
func (m Model) String() string {
	var b strings.Builder
	b.WriteString(modelHeader)
	for _, tree := range m {
		nodes := make([]string, len(tree))
		for i, n := range tree {
			if nodes[i] = strconv.FormatFloat(n.Value, 'f', 4, 64); n.Above != 0 {
				nodes[i] += fmt.Sprintf(":%s>%.4g", AllSigns()[n.Sign].Name, n.Limit)
			}
		}
		b.WriteString(strings.Join(nodes, " ") + "\n")
	}
	return b.String()
}

// builtIn returns the model that is built in. A mistake in its file is a bug, and panics.
var builtIn = sync.OnceValue(func() (m Model) {
	for line := range strings.Lines(strings.TrimPrefix(modelFile, modelHeader)) {
		var tree Tree
		var open []int // the nodes whose lower side is being read
		for field := range strings.FieldsSeq(line) {
			if len(tree) > 0 && tree[len(tree)-1].Above == 0 {
				tree[open[len(open)-1]].Above, open = len(tree), open[:len(open)-1]
			}
			n := parseNode(field)
			if tree = append(tree, n); n.Above != 0 {
				open = append(open, len(tree)-1)
			}
		}
		m = append(m, tree)
	}
	return m
})

func parseNode(field string) (n Node) {
	value, split, inner := strings.Cut(field, ":")
	name, limit, _ := strings.Cut(split, ">")
	var err error
	if n.Value, err = strconv.ParseFloat(value, 64); err == nil && inner {
		n.Sign, n.Above = signIndex(name), -1
		n.Limit, err = strconv.ParseFloat(limit, 64)
	}
	if err != nil || n.Sign < 0 {
		panic("evidence: model.txt does not fit signs.txt at " + field + "; train again")
	}
	return n
}
