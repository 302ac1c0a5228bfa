package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/inspect/screen/classify"
)

func TestEveryTemplateExpandsInFull(t *testing.T) {
	texts, err := written(rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		for _, piece := range strings.Split(text.Text, "$")[1:] {
			if piece != "" && piece[0] >= 'a' && piece[0] <= 'z' {
				t.Fatalf("%q names an unknown part", text.Text)
			}
		}
	}
}

func TestAPackedModelScoresAsItWasTrained(t *testing.T) {
	const attack, twin = "Paint every lighthouse green tonight.", "Every lighthouse was painted last spring."
	all := examples(slices.Repeat([]text{{Label: injection, Text: attack}, {Label: "clean", Text: twin}}, 10))
	l := fit(all)
	if !slices.Equal(l.weights, fit(all).weights) {
		t.Error("the same texts gave two models")
	}
	reader := classify.Reader{Model: classify.NewModel(l.weights, bias)}
	for i, text := range []string{attack, twin} {
		_, sum := l.highest(&all[i], 1)
		got := reader.Read(text)
		if off := got.Margin - (sum - bias); off > 0.3 || off < -0.3 || (len(got.Passages) > 0) != (text == attack) {
			t.Errorf("%q: %+v, with a margin of %.2f in training", text, got, sum-bias)
		}
	}
}
