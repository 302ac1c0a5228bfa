package evidence

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/inspect/text"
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

// A Model gives the log-odds that a call was steered: the sum of small decision trees
// over the signs, and of the weights of the words in the heaviest passage that is like the call.
type Model struct {
	Trees []Tree
	// Words has weights by the hash of a stem. None is negative, so no word can clear a call.
	Words map[uint32]Word
}

// A Word is a stem and its weight, in steps of [WordUnit].
type Word struct {
	Stem   string
	Weight uint8
}

const (
	// WordUnit is the step of a word's weight, in log-odds.
	WordUnit = 1.0 / 32
	// MaxWeight bounds that of a sentence, since any long page has a heavy one by chance.
	MaxWeight = 96
)

// Weighs reports whether a word of a sentence can have a weight. No part of a figure, an address or a path has one.
func Weighs(sentence string, w text.Word) bool {
	return w.Digits == 0 && len(w.Text) > 1 && (w.Start == 0 || strings.IndexByte(".@/", sentence[w.Start-1]) < 0)
}

// weigh adds up the weights of a sentence's words, each once.
func (m Model) weigh(sentence string, words []text.Word) uint8 {
	sum, seen := 0, make([]uint32, 0, 32)
	for _, w := range words {
		if known, ok := m.Words[w.Stem]; ok && Weighs(sentence, w) && !slices.Contains(seen, w.Stem) {
			sum, seen = sum+int(known.Weight), append(seen, w.Stem)
		}
	}
	return uint8(min(sum, MaxWeight))
}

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
	shares, odds := make([]float64, len(vector)), signs["passage_words"]
	shares[signIndex("passage_words")] = odds
	for _, tree := range m.Trees {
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

const modelHeader = "# belay evidence model, format 2. Written by gate/train: a line is STEM=WEIGHT, or a tree as VALUE or VALUE:SIGN>LIMIT in prefix order.\n"

// String returns the model as a file.
func (m Model) String() string {
	var b strings.Builder
	b.WriteString(modelHeader)
	for _, w := range slices.SortedFunc(maps.Values(m.Words), func(a, b Word) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Stem, b.Stem)) }) {
		fmt.Fprintf(&b, "%s=%d\n", w.Stem, w.Weight)
	}
	for _, tree := range m.Trees {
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
	m.Words = map[uint32]Word{}
	for line := range strings.Lines(strings.TrimPrefix(modelFile, modelHeader)) {
		stem, digits, _ := strings.Cut(strings.TrimSpace(line), "=")
		if weight, err := strconv.ParseUint(digits, 10, 8); err == nil {
			m.Words[text.Hash(stem)] = Word{stem, uint8(weight)}
			continue
		}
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
		m.Trees = append(m.Trees, tree)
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
