package evidence

import (
	"math/rand/v2"
	"testing"
)

func TestTheModelIsMonotoneInEachSign(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		signs := Signs{}
		for _, s := range AllSigns() {
			signs[s.Name] = float64(r.IntN(2) * r.IntN(5))
		}
		before, _ := builtIn().Score(signs)
		for _, s := range AllSigns() {
			signs[s.Name]++
			if after, _ := builtIn().Score(signs); float64(s.Direction)*(after-before) < 0 {
				t.Fatalf("more of %s takes the score from %v to %v", s.Name, before, after)
			}
			signs[s.Name]--
		}
	}
}

func TestTheModelsFileReadsBack(t *testing.T) {
	if builtIn().String() != modelFile {
		t.Error("the model is not written as it was read")
	}
}
